/** Of three objects, one vanishes, one goes on the stack and one on the heap. */
public class Escape {
    record Point(int x, int y) {
        int length() { return Math.abs(x) + Math.abs(y); }
    }

    static final Point[] trail = new Point[1024];

    static void remember(int step, Point point) {
        trail[step % trail.length] = point;
    }

    static int walk(int step) {
        Point here = new Point(step, step >> 2);
        int[] counts = new int[8];
        counts[step & 7] = here.length();
        Point kept = new Point(counts[step >> 3 & 7], step);
        remember(step, kept);
        return counts[step >> 6 & 7];
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int step = 0; step < 60_000_000; step++) sum += walk(step);
        System.out.println(sum);
    }
}
