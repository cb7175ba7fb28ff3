// flags: -Xbatch
/** What escape analysis removed comes back exactly when code that has never run needs it. */
public class RebuiltObjects {
    static final int CALLS = 15_000;
    static final Object SHARED = new Object();
    static Object sink;

    static final class Link {
        Link next;
        byte small;
        long wide;
    }

    static void cycle(int seed, boolean inspects) {
        Link first = new Link();
        Link second = new Link();
        first.next = second;
        second.next = first;
        for (int i = 0; i < 3; i++) first.next.wide += seed;
        first.small = (byte) seed;
        if (inspects) {
            sink = first;
            Check.that(first.next == second && second.next == first, "the cycle");
            Check.that(second.wide == 3L * seed && first.small == (byte) seed, "the fields");
        }
    }

    static void locks(int seed, boolean inspects) {
        Link virtual = new Link();
        int[] local = new int[4];
        synchronized (virtual) {
            synchronized (SHARED) {
                synchronized (local) {
                    synchronized (SHARED) {
                        local[seed & 3] = seed;
                        if (inspects) Check.that(Thread.holdsLock(virtual) && Thread.holdsLock(local), "the removed locks");
                    }
                    if (inspects) Check.that(Thread.holdsLock(SHARED), "the outer lock");
                }
            }
        }
        if (inspects) Check.that(!Thread.holdsLock(virtual) && !Thread.holdsLock(local) && !Thread.holdsLock(SHARED), "released");
    }

    static synchronized void inner(boolean inspects) {
        if (inspects) sink = null;
    }

    static synchronized void outer(boolean inspects) {
        inner(inspects);
        if (inspects) Check.that(Thread.holdsLock(RebuiltObjects.class), "the class's lock");
    }

    record Point(int x) {}

    static final Point ORIGIN = new Point(0);

    /** Each way of inspecting is new to the compiled code, and comes with another kind of point. */
    static void joined(int seed, int inspection) {
        Point point = seed % 3 == 0 ? null : seed % 3 == 1 ? ORIGIN : new Point(seed);
        sink = null;
        if (inspection == 1) Check.that(point == null, "null");
        if (inspection == 2) Check.that(point.x == 0 && point == ORIGIN, "the constant");
        if (inspection == 3) Check.that(point.x == seed, "the new object");
    }

    static int sum(long[] values, int index, boolean collects) {
        if (index < 0 && collects) System.gc();
        return index < 0 ? 0 : sum(values, index - 1, collects) + (int) values[index];
    }

    static void moved(int seed, boolean collects) {
        long[] values = new long[6];
        values[seed % 6] = seed;
        Check.that(sum(values, 5, collects) == seed, "an object on the stack, through a collection");
    }

    public static void main(String[] args) {
        for (int i = 0; i <= CALLS; i++) {
            cycle(i, i == CALLS);
            locks(i, i == CALLS);
            outer(i == CALLS);
            moved(i, i % 5_000 == 100);
        }
        for (int inspection : new int[] {1, 3, 2}) {
            for (int i = 0; i < CALLS; i++) joined(i, 0);
            joined(inspection + 2, inspection);
        }
    }
}
