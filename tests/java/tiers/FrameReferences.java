import java.lang.ref.WeakReference;

/** The collector finds every live reference in a frame, whichever slot it is in, and no argument that it has passed on. */
public class FrameReferences {
    static String collecting(String value) {
        System.gc();
        return value;
    }

    static String join(long a, String b, double c, String d, int e, String f, long g, String h, float i, String j) {
        System.gc();
        return a + b + c + d + e + f + g + h + i + j;
    }

    static String fresh(String text) {
        return new String(text.toCharArray());
    }

    static boolean diesInCallee(Object argument, WeakReference<Object> watcher) {
        argument = null;
        System.gc();
        return watcher.refersTo(null);
    }

    static Object watched(Object object, WeakReference<Object>[] watcher) {
        watcher[0] = new WeakReference<>(object);
        return object;
    }

    @SuppressWarnings("unchecked")
    public static void main(String[] args) {
        for (int round = 0; round < 3; round++) {
            Check.equal("-1b2.5d3f4h5.5j",
                    join(-1, fresh("b"), 2.5, fresh("d"), 3, fresh("f"), 4, collecting(fresh("h")), 5.5f, fresh("j")));

            String onlyForHandler = fresh("kept");
            try {
                Integer.parseInt(collecting("x"));
                Check.that(false, "x is no number");
            } catch (NumberFormatException e) {
                Check.equal("kept", onlyForHandler);
            }

            WeakReference<Object>[] watcher = new WeakReference[1];
            Check.that(diesInCallee(watched(new Object(), watcher), watcher[0]), "the caller kept its argument alive");
        }
    }
}
