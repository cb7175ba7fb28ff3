// flags: -Xmx512m
// reference: no
// stress: no
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** The process's resident memory follows the live data down. */
public class MemoryIsReturned {
    static byte[] hoard;

    static long residentMegabytes() throws IOException {
        return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]) / 256;
    }

    public static void main(String[] args) throws IOException {
        long before = residentMegabytes();
        hoard = new byte[150 << 20];
        Check.that(residentMegabytes() < before + 30, "an array takes memory only when it is written");
        Arrays.fill(hoard, (byte) 1);
        System.gc();
        Check.that(residentMegabytes() > before + 140, "the array is resident");
        hoard = null;
        System.gc();
        Check.that(residentMegabytes() < before + 30, "the memory went back");
        hoard = new byte[150 << 20];
        for (int i = 0; i < hoard.length; i += 4096) Check.equal((byte) 0, hoard[i]);
    }
}
