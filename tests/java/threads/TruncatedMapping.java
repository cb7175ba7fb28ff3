// skip: gc
import java.io.RandomAccessFile;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;

/** Touching a mapped file past its end raises InternalError, perhaps a little later, and does not crash. */
public class TruncatedMapping {
    static final int SIZE = 1 << 16;
    static volatile long sink;

    static long sum(MappedByteBuffer buffer) {
        long sum = 0;
        for (int at = 0; at < SIZE; at += 64) sum += buffer.getLong(at);
        return sum;
    }

    static void expectFault(Check.Action access) {
        InternalError error = Check.thrown(InternalError.class, () -> {
            access.run();
            Thread.sleep(1);
            System.gc();
        });
        Check.that(error.getMessage().contains("unsafe memory access"), error.getMessage());
    }

    public static void main(String[] args) throws Exception {
        try (RandomAccessFile file = new RandomAccessFile("mapped", "rw")) {
            MappedByteBuffer buffer = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, SIZE);
            buffer.putLong(0, 5);
            for (int i = 0; i < 200; i++) Check.equal(5L, sum(buffer));

            file.setLength(4096);
            expectFault(() -> sink = sum(buffer));
            expectFault(() -> buffer.putInt(SIZE - 4, 1));
            expectFault(() -> buffer.get(0, new byte[SIZE]));
            expectFault(() -> buffer.put(SIZE - 100, new byte[100]));

            file.setLength(SIZE);
            Check.equal(5L, sum(buffer));
        }
    }
}
