// jdk: 25
// flags: --enable-native-access=ALL-UNNAMED
// collect-every: 300
import static java.lang.foreign.ValueLayout.ADDRESS;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;

/** Every way that an argument or a result travels between Java and a C function. */
public class Downcalls extends CFunctions {
    static final MemoryLayout LARGE = MemoryLayout.structLayout(MemoryLayout.sequenceLayout(5, LONG));
    static final MethodHandle WEIGH = find("weigh", CROWD);
    static final MethodHandle SCALE = find("scale_mixed", FunctionDescriptor.of(MIXED, MIXED, INT));

    static void repeated(Arena arena) throws Throwable {
        MemorySegment mixed = arena.allocate(MIXED);
        mixed.set(DOUBLE, 0, 1.5);
        mixed.set(INT, 8, -2);
        for (int i = 0; i < 300; i++) {
            Check.equal(CROWD_WEIGHT, (double) WEIGH.invokeExact((byte) -1, 2.0, (short) -3, 4f, -5, 6.0, -7L, 8.0,
                    '\uffff', 10.0, true, 12.0, -13, 14.0, (byte) -15, 16.0, -17L, 18f, 19.0));
            MemorySegment scaled = (MemorySegment) SCALE.invoke(arena, mixed, i);
            Check.equal(1.5 * i, scaled.get(DOUBLE, 0));
            Check.equal(-2 * i, scaled.get(INT, 8));
        }
    }

    static Object narrowed(ValueLayout result, long bits) throws Throwable {
        return find("identity", FunctionDescriptor.of(result, LONG)).invoke(bits);
    }

    static void structs(Arena arena) throws Throwable {
        MemorySegment floats = (MemorySegment) find("rotate_floats", FunctionDescriptor.of(FLOATS, FLOATS))
                .invoke(arena, arena.allocateFrom(FLOAT, 1, 2, 3));
        Check.equal("[2.0, 3.0, 1.0]", Arrays.toString(floats.toArray(FLOAT)));
        MemorySegment large = (MemorySegment) find("reverse_large", FunctionDescriptor.of(LARGE, LARGE))
                .invoke(arena, arena.allocateFrom(LONG, 1, 2, 3, 4, 5));
        Check.equal("[5, 4, 3, 2, 1]", Arrays.toString(large.toArray(LONG)));
    }

    static void options(Arena arena) throws Throwable {
        Check.equal(4.75, find("add_pairs", FunctionDescriptor.of(DOUBLE, INT, INT, DOUBLE, INT, DOUBLE),
                Linker.Option.firstVariadicArg(1)).invoke(2, 1, 0.5, 3, 0.25));

        Linker.Option errno = Linker.Option.captureCallState("errno"), critical = Linker.Option.critical(true);
        MemorySegment state = arena.allocate(Linker.Option.captureStateLayout());
        Check.equal(-1, find("fail_with", FunctionDescriptor.of(INT, INT), errno).invoke(state, 42));
        Check.equal(42, state.get(INT, 0));

        int[] numbers = {1, 2, 3, 4};
        find("double_each", FunctionDescriptor.ofVoid(ADDRESS, INT), critical)
                .invoke(MemorySegment.ofArray(numbers).asSlice(4), 2);
        Check.equal("[1, 4, 6, 4]", Arrays.toString(numbers));
        find("fail_with", FunctionDescriptor.of(INT, INT), errno, critical).invoke(MemorySegment.ofArray(numbers), 7);
        Check.equal(7, numbers[0]);
    }

    public static void main(String[] args) throws Throwable {
        Check.equal((byte) -2, narrowed(ValueLayout.JAVA_BYTE, 0x1234_56FEL));
        Check.equal('\ufffe', narrowed(ValueLayout.JAVA_CHAR, -2));
        Check.equal(-2, narrowed(INT, 0x7_FFFF_FFFEL));
        Check.equal(false, narrowed(ValueLayout.JAVA_BOOLEAN, 0x100));
        try (Arena arena = Arena.ofConfined()) {
            repeated(arena);
            structs(arena);
            options(arena);
        }
    }
}
