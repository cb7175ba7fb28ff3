import java.util.ArrayList;
import java.util.List;

/** Wastes a good part of its time in each of four ways. */
public class Wasteful {
    static Object[] boxes = new Long[64];

    public static void main(String[] args) {
        String report = "";
        for (int i = 0; i < 30_000; i++) report += "line";
        List<Integer> seen = new ArrayList<>();
        for (int i = 0; i < 30_000; i++) {
            if (!seen.contains(i)) seen.add(i);
        }
        for (long i = 0; i < 200_000_000; i++) boxes[(int) i & 63] = i;
        for (int i = 0; i < 100; i++) System.gc();
    }
}
