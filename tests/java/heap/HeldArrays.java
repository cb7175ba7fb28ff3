// reference: no
/** Collections go ahead while native code holds an array, and both sides keep seeing one and the same array. */
public class HeldArrays {
    /** Sets element 0 to 1, waits for element 1 to become 1, then adds one to each of the others. */
    static native void hold(int[] array);

    static void check(int[] array) throws InterruptedException {
        int hash = array.hashCode();
        Thread holder = new Thread(() -> hold(array));
        holder.start();
        while (array[0] == 0) Thread.sleep(1);
        for (int round = 0; round < 2; round++) {
            Churn.untilCollected();
            System.gc();
            Check.equal(hash, array.hashCode());
        }
        array[2] = 41;
        array[1] = 1;
        holder.join();
        System.gc();
        Check.equal(new int[] {1, 1, 42, 1}, array);
        Check.equal(hash, array.hashCode());
    }

    public static void main(String[] args) throws InterruptedException {
        System.loadLibrary("held_arrays");
        check(new int[4]);
        int[][] old = new int[50][4];
        System.gc();
        int[] afterGarbage = old[25];
        old = null;
        check(afterGarbage);
    }
}
