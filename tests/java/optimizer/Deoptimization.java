// skip: gc interpreter
// flags: -Xmn2m
/** Leaves optimized frames in every way there is, with objects and locks that exist only in the frame's state. */
public class Deoptimization {
    static final int CALLS = 30_000;
    static Object escaped;

    static final class Link {
        Link other;
        long number;
        float fraction;
    }

    static long cycle(int i, boolean rare) {
        Link a = new Link(), b = new Link();
        a.other = b;
        b.other = a;
        a.number = (long) i << 33;
        b.fraction = i / 2f;
        int[] array = {i, -i};
        if (rare) escaped = new Object[] {a, array};
        return a.other.other.number + array[1];
    }

    static boolean box(int i, boolean rare) {
        Integer box = i & 63;
        if (rare) escaped = box;
        return box == (i & 63);
    }

    static boolean locks(Object shared, boolean rare) {
        Object local = new Object();
        synchronized (local) {
            synchronized (shared) {
                synchronized (local) {
                    if (rare) {
                        escaped = local;
                        return Thread.holdsLock(local) && Thread.holdsLock(shared);
                    }
                }
            }
        }
        return true;
    }

    static int field(Link link) {
        try {
            return (int) link.number;
        } catch (NullPointerException e) {
            return -1;
        }
    }

    static class Shape {
        int sides() { return 3; }
    }

    static class Late extends Shape {
        @Override
        int sides() { return 4; }

        static Shape make() { return new Late(); }
    }

    static Shape shape = new Shape();

    /** Returns an object into a frame that was invalidated while it waited. */
    static Link change(int depth, boolean now) {
        if (depth > 0) return change(depth - 1, now);
        if (now) shape = Late.make();
        Link link = new Link();
        link.number = 100;
        if (now) System.gc();
        return link;
    }

    static double invalidated(double weight, boolean now) {
        int before = shape.sides();
        Link link = change(20, now);
        return weight + link.number + 10 * before + shape.sides();
    }

    static void fail(int depth, boolean now) {
        if (depth > 0) fail(depth - 1, now);
        else if (now) throw new IllegalStateException();
    }

    static long caught(long number, boolean now) {
        Link link = new Link();
        link.number = number;
        try {
            fail(20, now);
            return 0;
        } catch (IllegalStateException e) {
            return link.number;
        }
    }

    public static void main(String[] arguments) {
        Object shared = new Object();
        for (int i = 0; i <= CALLS; i++) {
            boolean last = i == CALLS;
            Check.equal(((long) i << 33) - i, cycle(i, last));
            if (last) {
                Link a = (Link) ((Object[]) escaped)[0];
                Check.that(a.other.other == a && a.other.fraction == i / 2f, "the cycle is rebuilt");
                Check.equal(new int[] {i, -i}, ((Object[]) escaped)[1]);
            }
            Check.that(box(i, last), "a box keeps its value");
            if (last) Check.same(Integer.valueOf(i & 63), escaped);
            Check.that(locks(shared, last), "elided locks are taken");
            if (last) Check.that(!Thread.holdsLock(escaped) && !Thread.holdsLock(shared), "and released");
            Check.equal(last ? -1 : 0, field(last ? null : new Link()));
            Check.equal(last ? 134.5 : 133.5, invalidated(0.5, last));
            Check.equal(last ? Long.MIN_VALUE : 0, caught(Long.MIN_VALUE, last));
        }
    }
}
