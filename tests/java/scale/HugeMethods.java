// flags: -Xmx256m -Xbatch
// libraries: asm
// jdk: 17
// stress: no
// skip: reference cached interpreter
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Methods of nearly 64 KB, of the shapes that make compilers slow, run until every tier has had them. */
public class HugeMethods implements org.objectweb.asm.Opcodes {
    static final int CALLS = 7000, INPUTS = 50;
    static int divisor = 1;
    static String only = "";

    static String repeat(int count, IntFunction<String> part) {
        return IntStream.range(0, count).mapToObj(part).collect(Collectors.joining(", ", "", ", "));
    }

    /** The argument is in local 1, and the result in local 2. Version 49 needs no stack maps. */
    static void check(String name, String code, IntUnaryOperator expected) throws Exception {
        if (!name.contains(only)) return;
        byte[] bytes = new Forge.Draft(V1_5, ACC_PUBLIC, name, Forge.OBJECT, "java/util/function/IntUnaryOperator")
                .method(ACC_PUBLIC, "applyAsInt", "(I)I", Assembly.of("iconst_0, istore 2, " + code + "iload 2, ireturn")).bytes();
        IntUnaryOperator method = (IntUnaryOperator) new Forge().define(name, bytes).getConstructor().newInstance();
        int[] answers = IntStream.range(0, INPUTS).map(expected).toArray();
        for (int i = 0; i < CALLS; i++) Check.that(method.applyAsInt(i % INPUTS) == answers[i % INPUTS], name);
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) divisor = Integer.parseInt(args[0]);
        if (args.length > 1) only = args[1];
        int steps = 9000 / divisor, branches = 7000 / divisor, cases = 3000 / divisor, handlers = 3000 / divisor;
        int locals = 4000 / divisor, loops = 2500 / divisor, tangles = 2000 / divisor, objects = 3000 / divisor;

        check("Straight", repeat(steps, i -> "iload 2, bipush 31, imul, iload 1, iadd, istore 2"),
                x -> IntStream.range(0, steps).reduce(0, (hash, i) -> 31 * hash + x));
        check("Branches", repeat(branches, i -> "iload 1, bipush " + i % INPUTS + ", if_icmpne b" + i + ", iinc 2 1, b" + i + ":"),
                x -> (int) IntStream.range(0, branches).filter(i -> i % INPUTS == x).count());
        check("Switch", "iload 1, istore 3, top:, iinc 3 " + INPUTS + ", iload 3, tableswitch end"
                + IntStream.range(0, cases).mapToObj(i -> " c" + i).collect(Collectors.joining()) + ", "
                + repeat(cases, i -> "c" + i + ":, iinc 2 " + i % 7 + ", goto top") + "end:, ",
                x -> IntStream.iterate(x + INPUTS, i -> i < cases, i -> i + INPUTS).map(i -> i % 7).sum());
        check("Handlers", repeat(handlers, i -> "try t" + i + " u" + i + " h" + i + " java/lang/ArithmeticException")
                + repeat(handlers, i -> "t" + i + ":, iconst_1, iload 1, sipush " + i + ", isub, idiv, pop, u" + i + ":, goto n" + i
                        + ", h" + i + ":, pop, iinc 2 " + (1 + i % 9) + ", n" + i + ":"),
                x -> 1 + x % 9);
        check("NestedHandlers", repeat(handlers, i -> "try t" + (handlers - 1 - i) + " end h" + (handlers - 1 - i))
                + repeat(handlers, i -> "t" + i + ":, iconst_1, iload 1, sipush " + i + ", isub, idiv, pop") + "end:, iconst_m1, ireturn, "
                + repeat(handlers, i -> "h" + i + ":, sipush " + i + ", ireturn"),
                x -> x);
        check("Locals", repeat(locals, i -> "iload 1, bipush " + i % 100 + ", ixor, istore " + (3 + i))
                + "invokestatic java/lang/System nanoTime ()J, pop2, iconst_0, " + repeat(locals, i -> "iload " + (3 + i) + ", iadd") + "istore 2, ",
                x -> IntStream.range(0, locals).map(i -> x ^ i % 100).sum());
        check("Loops", repeat(loops, i -> "iload 1, iconst_1, iand, istore 3, l" + i + ":, iinc 2 1, iinc 3 -1, iload 3, ifge l" + i),
                x -> loops * (1 + (x & 1)));
        check("Irreducible", repeat(tangles, i -> "iconst_1, istore 3, iload 1, iconst_1, iand, ifeq q" + i + ", p" + i + ":, iinc 2 1, q" + i
                + ":, iinc 2 2, iinc 3 -1, iload 3, ifge p" + i),
                x -> tangles * (5 + (x & 1)));
        check("Objects", repeat(objects, i -> "iconst_1, newarray 10, dup, iconst_0, iload 1, iastore, iconst_0, iaload, "
                + "invokestatic java/lang/Math abs (I)I, iload 2, iadd, istore 2"),
                x -> objects * x);
    }
}
