/** Calls that the optimizer inlines, and calls that it leaves as they are. */
public class Inlining {
    static int square(int x) {
        return x * x;
    }

    static int distance(int x, int y) {
        return Math.abs(square(x) - square(y));
    }

    static int steps(int n) {
        return n <= 1 ? 0 : 1 + steps(n >> 1);
    }

    static int score(int i) {
        int score = distance(i, i >> 3);
        score += steps(i & 255);
        return score;
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 100_000_000; i++) sum += score(i);
        System.out.println(sum);
    }
}
