/** Throws a known number of times through a known number of frames. */
public class Catching {
    static int down(int depth) {
        if (depth == 0) throw new IllegalStateException();
        return 1 + down(depth - 1);
    }

    static int passedOn(int depth) {
        try {
            return down(depth);
        } catch (ArithmeticException e) {
            return -1;
        }
    }

    public static void main(String[] args) {
        int[] none = {};
        for (int i = 0; i < 30_000; i++) {
            try {
                passedOn(8);
            } catch (IllegalStateException e) { // far
                none = none.clone();
            }
            try {
                if (i % 3 == 0) none[i]++;
            } catch (IndexOutOfBoundsException e) { // near
                none = none.clone();
            }
        }
    }
}
