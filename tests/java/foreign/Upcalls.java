// jdk: 25
// flags: --enable-native-access=ALL-UNNAMED
// collect-every: 300
import static java.lang.foreign.ValueLayout.ADDRESS;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.util.Arrays;
import java.util.Random;

/** C calls Java: with many arguments, with structs, while collections move things, and from a thread of its own. */
public class Upcalls extends CFunctions {
    static volatile Thread visitor;
    static int comparisons;

    static MemorySegment stub(String name, FunctionDescriptor descriptor, Arena arena) throws Exception {
        return LINKER.upcallStub(
                MethodHandles.lookup().findStatic(Upcalls.class, name, descriptor.toMethodType()), descriptor, arena);
    }

    static MemorySegment combine(MemorySegment mixed, MemorySegment floats) {
        MemorySegment result = Arena.ofAuto().allocate(MIXED);
        result.set(DOUBLE, 0, mixed.get(DOUBLE, 0) + floats.get(FLOAT, 8));
        result.set(INT, 8, mixed.get(INT, 8) + (int) floats.get(FLOAT, 4));
        return result;
    }

    static int compare(MemorySegment a, MemorySegment b) {
        if (comparisons++ % 500 == 0) {
            System.gc();
            Check.that(Arrays.toString(new Throwable().getStackTrace()).contains("Upcalls.sort"), "the trace crosses C");
        }
        return Integer.compare(a.get(INT, 0), b.get(INT, 0));
    }

    static void sort(Arena arena) throws Throwable {
        int[] numbers = new Random(1).ints(200).toArray();
        MemorySegment copy = arena.allocateFrom(INT, numbers);
        var pointer = ADDRESS.withTargetLayout(INT);
        LINKER.downcallHandle(LINKER.defaultLookup().findOrThrow("qsort"),
                FunctionDescriptor.ofVoid(ADDRESS, LONG, LONG, ADDRESS))
                .invoke(copy, numbers.length, 4, stub("compare", FunctionDescriptor.of(INT, pointer, pointer), arena));
        Arrays.sort(numbers);
        Check.that(Arrays.equals(numbers, copy.toArray(INT)), "sorted");
    }

    static MemorySegment visit(MemorySegment argument) {
        visitor = Thread.currentThread();
        return argument;
    }

    public static void main(String[] args) throws Throwable {
        FunctionDescriptor caller = FunctionDescriptor.of(DOUBLE, ADDRESS);
        try (Arena arena = Arena.ofConfined()) {
            Check.equal(CROWD_WEIGHT, find("call_crowd", caller).invoke(stub("weigh", CROWD, arena)));
            Check.equal(6506.0, find("call_mixed", caller)
                    .invoke(stub("combine", FunctionDescriptor.of(MIXED, MIXED, FLOATS), arena)));
            sort(arena);
            find("call_on_new_thread", FunctionDescriptor.ofVoid(ADDRESS))
                    .invoke(stub("visit", FunctionDescriptor.of(ADDRESS, ADDRESS), arena));
            Check.that(visitor.isDaemon() && !visitor.isAlive(), "the thread joined as a daemon and left when it ended");
        }
    }
}
