// skip: interpreter gc
/** One call of Object.clone that meets several classes, of which some cannot take the quick way. */
public class HotClones {
    static class Base {
        Object payload;

        Base copy() throws CloneNotSupportedException {
            return (Base) super.clone();
        }
    }

    static class Small extends Base implements Cloneable {}

    static class Large extends Base implements Cloneable {
        long first = -1, second = 2;
        byte last = 3;
    }

    public static void main(String[] arguments) throws Exception {
        Base[] originals = {new Small(), new Large()};
        for (int i = 0; i < 200_000; i++) {
            Base original = originals[i & 1];
            original.payload = new int[] {i};
            original.hashCode();
            Base copy;
            synchronized (original) {
                copy = original.copy();
            }
            Check.that(copy != original && copy.getClass() == original.getClass(), "a new object of the same class");
            Check.that(copy.payload == original.payload && !Thread.holdsLock(copy), "with the fields and no lock");
            if (copy instanceof Large large) Check.that(large.first + large.second + large.last == 4, "all the fields");
        }
        Check.thrown(CloneNotSupportedException.class, () -> new Base().copy());
    }
}
