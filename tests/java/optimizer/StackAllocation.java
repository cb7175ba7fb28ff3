// flags: -Xbatch
// reference: no
// skip: interpreter baseline optimizer deopt gc
/** Objects that only their frame and its callees see take nothing from the heap. Each near miss must. */
public class StackAllocation {
    static class Reader {
        int read(int[] values, int depth) { return depth == 0 ? values[0] : values[depth] + read(values, depth - 1); }
    }

    /** Loaded only once code has assumed that nothing overrides `read`. */
    static class Thief extends Reader {
        @Override
        int read(int[] values, int depth) {
            sink = values;
            return 0;
        }
    }

    static Object sink;
    static Reader reader = new Reader();

    static int[] filled(int seed) {
        int[] values = new int[8];
        values[seed & 7] = seed;
        return values;
    }

    static int deep(int[] values, int depth) {
        return depth == 0 ? reader.read(values, 7) : deep(values, depth - 1);
    }

    static int keeping(int[] values, int depth) {
        if (depth < 0) sink = values;
        return depth == 0 ? values[1] : keeping(values, depth - 1);
    }

    static long two(int seed) {
        int[] first = filled(seed);
        int[] second = filled(seed + 1);
        return seed % 3 == 0 ? first[seed >> 3 & 7] : deep(second, 4) - deep(first, 4);
    }

    static long borrowed(int seed) {
        return deep(filled(seed), 5);
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        Allocation.none("a variable index", seed -> filled(seed)[seed >> 3 & 7]);
        Allocation.none("a callee that only reads", StackAllocation::borrowed);
        Allocation.none("two objects", StackAllocation::two);
        Allocation.some("a callee that might keep it", seed -> keeping(filled(seed), 5));
        Allocation.some("a large array", seed -> (new int[1000])[seed % 1000]);

        reader = (Reader) Class.forName("StackAllocation$Thief").getDeclaredConstructor().newInstance();
        borrowed(3);
        int[] stolen = (int[]) sink;
        Allocation.some("a callee that has been overridden", StackAllocation::borrowed);
        Check.equal(new int[] {0, 0, 0, 3, 0, 0, 0, 0}, stolen);
    }
}
