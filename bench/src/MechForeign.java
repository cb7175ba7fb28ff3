import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.Random;

/** Calls of the C library, calls from it, and native memory. */
public final class MechForeign {
    static final Linker LINKER = Linker.nativeLinker();
    static final MemoryLayout QUOTIENT = MemoryLayout.structLayout(JAVA_LONG, JAVA_LONG);
    static final MethodHandle ABS = find("abs", FunctionDescriptor.of(JAVA_INT, JAVA_INT));
    static final MethodHandle CRITICAL_ABS =
            find("abs", FunctionDescriptor.of(JAVA_INT, JAVA_INT), Linker.Option.critical(false));
    static final MethodHandle STRLEN = find("strlen", FunctionDescriptor.of(JAVA_LONG, ADDRESS));
    static final MethodHandle LDIV = find("ldiv", FunctionDescriptor.of(QUOTIENT, JAVA_LONG, JAVA_LONG));
    static final MethodHandle QSORT = find("qsort", FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS));

    static MethodHandle find(String name, FunctionDescriptor descriptor, Linker.Option... options) {
        return LINKER.downcallHandle(LINKER.defaultLookup().findOrThrow(name), descriptor, options);
    }

    static long downcalls() throws Throwable {
        long sum = 0;
        for (int i = 0; i < 5_000_000; i++) sum += (int) ABS.invokeExact(1000 - i);
        return sum;
    }

    static long criticalCalls() throws Throwable {
        long sum = 0;
        for (int i = 0; i < 5_000_000; i++) sum += (int) CRITICAL_ABS.invokeExact(1000 - i);
        return sum;
    }

    static long pointersAndStructs() throws Throwable {
        long sum = 0;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment text = arena.allocateFrom("a line of text that C measures");
            SegmentAllocator scratch = SegmentAllocator.prefixAllocator(arena.allocate(QUOTIENT));
            for (long i = 0; i < 1_000_000; i++) {
                long length = (long) STRLEN.invokeExact(text.asSlice(i & 15));
                sum += ((MemorySegment) LDIV.invokeExact(scratch, i, length)).get(JAVA_LONG, 8);
            }
        }
        return sum;
    }

    static int compare(MemorySegment a, MemorySegment b) {
        return Integer.compare(a.get(JAVA_INT, 0), b.get(JAVA_INT, 0));
    }

    static long upcalls(MemorySegment comparator) throws Throwable {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment numbers = arena.allocateFrom(JAVA_INT, new Random(5).ints(40_000).toArray());
            QSORT.invokeExact(numbers, 40_000L, 4L, comparator);
            return numbers.getAtIndex(JAVA_INT, 20_000);
        }
    }

    static long memory() {
        long sum = 0;
        try (Arena arena = Arena.ofConfined()) {
            int count = 50_000;
            MemorySegment numbers = arena.allocate(JAVA_INT, count);
            for (int pass = 0; pass < 200; pass++) {
                for (int i = 0; i < count; i++) numbers.setAtIndex(JAVA_INT, i, i ^ pass);
                for (int i = 0; i < count; i++) sum += numbers.getAtIndex(JAVA_INT, i);
            }
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        var number = ADDRESS.withTargetLayout(JAVA_INT);
        FunctionDescriptor order = FunctionDescriptor.of(JAVA_INT, number, number);
        MemorySegment comparator = LINKER.upcallStub(
                MethodHandles.lookup().findStatic(MechForeign.class, "compare", order.toMethodType()), order, Arena.global());
        Rounds.run(30, () -> {
            try {
                return switch (args[0]) {
                    case "downcall" -> downcalls();
                    case "critical" -> criticalCalls();
                    case "structs" -> pointersAndStructs();
                    case "upcall" -> upcalls(comparator);
                    case "memory" -> memory();
                    default -> throw new IllegalArgumentException(args[0]);
                };
            } catch (Throwable failure) {
                throw new IllegalStateException(failure);
            }
        });
    }
}
