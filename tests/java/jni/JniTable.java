import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.List;

/** Drives natives.cpp. A native check that fails ends the process and names its line. */
public class JniTable {
    interface Shape {
        int sides();

        default String label() {
            return "shape";
        }
    }

    static class Base {
        boolean z; byte b; char c; short s; int i; long j; float f; double d; Object l;
        static boolean sz; static byte sb; static char sc; static short ss; static int si; static long sj;
        static float sf; static double sd; static Object sl;

        Base() {}

        Base(int i, Object l) {
            this.i = i;
            this.l = l;
        }

        boolean echo(boolean x) { return x; }
        byte echo(byte x) { return x; }
        char echo(char x) { return x; }
        short echo(short x) { return x; }
        int echo(int x) { return x; }
        long echo(long x) { return x; }
        float echo(float x) { return x; }
        double echo(double x) { return x; }
        Object echo(Object x) { return x; }

        static boolean same(boolean x) { return x; }
        static byte same(byte x) { return x; }
        static char same(char x) { return x; }
        static short same(short x) { return x; }
        static int same(int x) { return x; }
        static long same(long x) { return x; }
        static float same(float x) { return x; }
        static double same(double x) { return x; }
        static Object same(Object x) { return x; }

        void mark(int x) { i = x; }

        static String mix(byte b, long j, float f, Object l, double d, char c, short s, boolean z) {
            return List.of(b, j, f, l, d, c, s, z).toString();
        }

        static void fail() { throw new IllegalStateException("from Java"); }
    }

    static class Derived extends Base implements Shape {
        @Override void mark(int x) { i = -x; }
        @Override public int sides() { return 4; }
    }

    static class Lazy {
        static int value = Integer.parseInt("42");
    }

    static class Defined {
        static int answer() { return 7; }
    }

    static native void fields(Base object);
    static native void calls(Derived object);
    static native void classes(byte[] definedBytes, ClassLoader loader);
    static native void strings();
    static native void arrays();
    static native void exceptions();
    static native void references();
    static native void buffers(ByteBuffer direct, ByteBuffer heap);
    static native void reflection(Method method, Field field);
    static native void threads();
    static native void lock(Object object);
    static native void unlock(Object object);
    static native void bind(int which);
    static native int rebound();
    static native void missing();
    static native void raise(String message);
    static native int recurse(int depth);
    static native void keep(Object object);

    static native int overloaded(int x);
    static native int overloaded(String[] x);
    static native int größe_$1();

    static native boolean rawBoolean(int bits);
    static native byte rawByte(int bits);
    static native char rawChar(int bits);
    static native short rawShort(int bits);
    static native float half(float x);

    synchronized native Object pick(Object first, Object second, boolean takeFirst);

    static native double spill(int a, double b, long c, float d, Object e, byte f, double g, short h, float i, char j,
            double k, long l, double m, int n, double o, Object p, double q, float r, boolean s, double t);

    static native long many(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k,
            long l, long m, long n, long o, long p, long q, long r);

    static int descend(int depth) {
        return depth == 0 ? 0 : recurse(depth - 1) + 1;
    }

    static String whoAmI() {
        return Thread.currentThread().getName() + " " + Thread.currentThread().isDaemon();
    }

    static void signatures() {
        Check.equal(1, overloaded(0));
        Check.equal(2, overloaded(new String[0]));
        Check.equal(3, größe_$1());
        Check.equal(true, rawBoolean(0x7702));
        Check.equal(false, rawBoolean(0x7700));
        Check.equal(-1, (int) rawByte(0x12ff));
        Check.equal(0xffff, (int) rawChar(0x12ffff));
        Check.equal(-2, (int) rawShort(0x12fffe));
        Check.equal(-1.25f, half(-2.5f));
        Object first = new Object();
        Check.that(new JniTable().pick(first, null, true) == first, "a reference comes back");
        Check.that(new JniTable().pick(first, null, false) == null, "null comes back");
        Check.equal(20.0, spill(1, 2, 3, 4, first, (byte) -6, 7, (short) -8, 9, 'j', 11, 12, 13, 14, 15, null, 17, 18,
                true, 20));
        Check.equal(18L, many(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18));
    }

    static void binding() {
        Check.equal("'void JniTable.missing()'", Check.thrown(UnsatisfiedLinkError.class, JniTable::missing).getMessage());
        Check.equal(1, rebound());
        bind(2);
        Check.equal(2, rebound());
        bind(0);
        Check.thrown(UnsatisfiedLinkError.class, JniTable::rebound);
    }

    static void monitors() {
        Object object = new Object();
        lock(object);
        Check.that(Thread.holdsLock(object), "a native lock outlives its call");
        synchronized (object) {
            object.notifyAll();
        }
        unlock(object);
        Check.that(!Thread.holdsLock(object), "the lock is released");
        Check.thrown(IllegalMonitorStateException.class, () -> unlock(object));
    }

    static void globalsKeepObjects() {
        Object object = new int[1];
        WeakReference<Object> watcher = new WeakReference<>(object);
        keep(object);
        object = null;
        System.gc();
        Check.that(watcher.get() != null, "a global reference is a root");
        keep(null);
        System.gc();
        Check.that(watcher.get() == null, "a deleted one is not");
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("natives");
        signatures();
        binding();
        monitors();
        globalsKeepObjects();

        Base base = new Base();
        fields(base);
        Check.equal("[true, -2, x, -3, -4, -5000000000, 1.5, -2.5]",
                List.of(base.z, base.b, base.c, base.s, base.i, base.j, base.f, base.d).toString());
        Check.equal("[true, -2, x, -3, -4, -5000000000, 1.5, -2.5]",
                List.of(Base.sz, Base.sb, Base.sc, Base.ss, Base.si, Base.sj, Base.sf, Base.sd).toString());
        Check.that(base.l == base && Base.sl == base, "reference fields are stored");

        calls(new Derived());
        classes(JniTable.class.getResourceAsStream("JniTable$Defined.class").readAllBytes(), new ClassLoader() {});
        strings();
        arrays();
        exceptions();
        references();
        ByteBuffer direct = ByteBuffer.allocateDirect(16);
        buffers(direct, ByteBuffer.allocate(16));
        Check.equal((byte) 9, direct.get(3));
        reflection(Base.class.getDeclaredMethod("same", int.class), Base.class.getDeclaredField("j"));
        threads();

        Throwable raised = Check.thrown(ArithmeticException.class, () -> raise("né"));
        Check.equal("né", raised.getMessage());
        Check.equal("JniTable.raise(Native Method)", raised.getStackTrace()[0].toString());
        Check.equal(50, descend(50));
        Check.thrown(StackOverflowError.class, () -> descend(Integer.MAX_VALUE));
        System.exit(0); // The library checks what it is told at exit.
    }
}
