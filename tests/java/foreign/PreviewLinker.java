// jdk: 21
// flags: --enable-preview --enable-native-access=ALL-UNNAMED
// stress: no
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.Arrays;

/** JDK 21 has the linker as a preview. */
public class PreviewLinker {
    static final Linker LINKER = Linker.nativeLinker();

    static MethodHandle find(String name, FunctionDescriptor descriptor, Linker.Option... options) {
        return LINKER.downcallHandle(LINKER.defaultLookup().find(name).orElseThrow(), descriptor, options);
    }

    static int compare(MemorySegment a, MemorySegment b) {
        return a.reinterpret(4).get(JAVA_INT, 0) - b.reinterpret(4).get(JAVA_INT, 0);
    }

    public static void main(String[] args) throws Throwable {
        try (Arena arena = Arena.ofShared()) {
            Check.equal(4L, find("strlen", FunctionDescriptor.of(JAVA_LONG, ADDRESS), Linker.Option.isTrivial())
                    .invoke(arena.allocateUtf8String("Ijen")));
            MemorySegment quotient = (MemorySegment) find("ldiv", FunctionDescriptor.of(
                    MemoryLayout.structLayout(JAVA_LONG, JAVA_LONG), JAVA_LONG, JAVA_LONG)).invoke(arena, 17L, 5L);
            Check.equal("[3, 2]", Arrays.toString(quotient.toArray(JAVA_LONG)));

            int badDescriptor = 9;
            MemorySegment state = arena.allocate(Linker.Option.captureStateLayout());
            find("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT), Linker.Option.captureCallState("errno"))
                    .invoke(state, -1);
            Check.equal(badDescriptor, state.get(JAVA_INT, 0));

            FunctionDescriptor order = FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS);
            MemorySegment numbers = arena.allocateArray(JAVA_INT, 3, 1, 2);
            find("qsort", FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS)).invoke(numbers, 3L, 4L,
                    LINKER.upcallStub(MethodHandles.lookup().findStatic(PreviewLinker.class, "compare",
                            order.toMethodType()), order, arena));
            Check.equal("[1, 2, 3]", Arrays.toString(numbers.toArray(JAVA_INT)));
        }
    }
}
