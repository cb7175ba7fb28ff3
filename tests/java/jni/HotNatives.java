// collect-every: 5
/** A JNI method behaves the same before and after it gets a stub. */
public class HotNatives {
    final String name = "receiver";

    native String choose(Object missing, int index, String first, long unused, String second);

    static native double sum(byte a, float b, long c, double d, char e, short f, boolean g, int h, int[] i, float j);

    static native byte negate(byte value);

    /** Leaves a frame of local references pushed, and throws if asked to. */
    static native Class<?> litter(boolean fails);

    static native void unbindAll();

    static synchronized native boolean holdsLock();

    public static void main(String[] args) {
        System.loadLibrary("hot_natives");
        for (int i = 0; i < 600; i++) {
            Check.equal(i % 2 == 0 ? "a" : "b", new HotNatives().choose(null, i % 2, "a", i, "b"));
            Check.equal(65535.75 + i, sum((byte) -1, 0.5f, -2, 0.25, '\uffff', (short) -3, true, i, new int[4], 1));
            Check.equal((byte) -i, negate((byte) i));
            Check.same(HotNatives.class, litter(false));
            Throwable thrown = Check.thrown(IllegalStateException.class, () -> litter(true));
            Check.equal("litter", thrown.getStackTrace()[0].getMethodName());
            Check.that(holdsLock(), "synchronized");
            if (i == 300) unbindAll();
        }
    }
}
