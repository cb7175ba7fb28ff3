// flags: --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED
import jdk.internal.misc.Unsafe;

/** Unsafe reaches fields, statics, arrays and native memory, and its reference stores are seen by the collector. */
public class UnsafeAccess {
    static final Unsafe U = Unsafe.getUnsafe();
    static Object staticReference;
    static boolean lazyInitialized;

    boolean z;
    byte b;
    char c;
    short s;
    int i;
    long j;
    float f;
    double d;
    Object reference;

    static class Lazy {
        int field = 7;

        static {
            lazyInitialized = true;
        }
    }

    /** Its type is int in one JDK and long in another. */
    static long base(Class<?> type) {
        try {
            return ((Number) Unsafe.class.getMethod("arrayBaseOffset", Class.class).invoke(U, type)).longValue();
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws Exception {
        for (int round = 0; round < 300; round++) fields();
        references();
        memory();
        classes();
    }

    static long offset(String name) {
        return U.objectFieldOffset(UnsafeAccess.class, name);
    }

    static void fields() {
        UnsafeAccess o = new UnsafeAccess();
        U.putBoolean(o, offset("z"), true);
        U.putByteVolatile(o, offset("b"), (byte) -2);
        U.putChar(o, offset("c"), '\ufffe');
        U.putShortVolatile(o, offset("s"), (short) -3);
        U.putFloat(o, offset("f"), -0.5f);
        U.putDoubleVolatile(o, offset("d"), 1e300);
        Check.that(o.z && o.b == -2 && o.c == 0xfffe && o.s == -3 && o.f == -0.5f && o.d == 1e300, "stored");
        Check.that(U.getBooleanVolatile(o, offset("z")) && U.getByte(o, offset("b")) == -2, "bytes");
        Check.that(U.getCharVolatile(o, offset("c")) == 0xfffe && U.getShort(o, offset("s")) == -3, "halves");
        Check.that(U.getFloatVolatile(o, offset("f")) == -0.5f && U.getDouble(o, offset("d")) == 1e300, "floats");

        Check.that(U.compareAndSetInt(o, offset("i"), 0, -1) && !U.compareAndSetInt(o, offset("i"), 0, 5), "int");
        Check.that(U.compareAndExchangeInt(o, offset("i"), 3, 4) == -1 && o.i == -1, "a failed exchange");
        Check.that(U.getAndAddLong(o, offset("j"), 1L << 40) == 0 && o.j == 1L << 40, "long");
        Check.that(U.compareAndSetByte(o, offset("b"), (byte) -2, (byte) 9) && o.b == 9 && o.z, "byte");
    }

    static void references() throws Exception {
        UnsafeAccess old = new UnsafeAccess();
        Object[] array = new Object[2];
        System.gc();
        var field = UnsafeAccess.class.getDeclaredField("staticReference");
        U.putReference(U.staticFieldBase(field), U.staticFieldOffset(field), new int[] {1});
        U.compareAndSetReference(old, offset("reference"), null, new int[] {2});
        U.putReferenceVolatile(array, base(Object[].class) + Unsafe.ARRAY_OBJECT_INDEX_SCALE, new int[] {3});
        // Enough garbage for young collections, which find those three only through the write barrier.
        for (int i = 0; i < 3000; i++) array[0] = new byte[30_000];
        Check.equal(new Object[] {new int[] {1}, new int[] {2}, new int[] {3}},
                new Object[] {staticReference, old.reference, array[1]});
        Check.thrown(IllegalArgumentException.class, () -> U.objectFieldOffset(field));
        Check.thrown(InternalError.class, () -> offset("missing"));
    }

    static void memory() {
        long address = U.allocateMemory(8);
        U.putLong(address, 0x0807060504030201L);
        address = U.reallocateMemory(address, 16);
        U.setMemory(address + 8, 8, (byte) -1);
        U.copySwapMemory(address, address + 2, 8, 2);
        byte[] bytes = new byte[12];
        U.copyMemory(null, address, bytes, base(byte[].class), 12);
        U.freeMemory(address);
        Check.equal(new byte[] {1, 2, 2, 1, 4, 3, 6, 5, 8, 7, -1, -1}, bytes);
        Check.thrown(OutOfMemoryError.class, () -> U.allocateMemory(1L << 60));
    }

    static void classes() throws Exception {
        Check.that(U.shouldBeInitialized(Lazy.class) && !lazyInitialized, "not yet initialized");
        Check.equal(0, ((Lazy) U.allocateInstance(Lazy.class)).field);
        Check.that(!U.shouldBeInitialized(Lazy.class) && lazyInitialized, "initialized by allocation");
        for (Class<?> type : new Class<?>[] {Number.class, Runnable.class, int[].class, int.class}) {
            Check.thrown(InstantiationException.class, () -> U.allocateInstance(type));
        }
        Check.thrown(IllegalAccessException.class, () -> U.allocateInstance(Class.class));
        Exception checked = new Exception();
        Check.same(checked, Check.thrown(Exception.class, () -> U.throwException(checked)));
    }
}
