// libraries: asm

import java.util.function.IntUnaryOperator;
import org.objectweb.asm.Opcodes;

/** Runs code with jsr and ret, in the shapes that old compilers gave `finally` and a few that they did not. */
public class Subroutines implements Opcodes {
    /** The argument is in local 1. */
    static void check(String text, int... argumentsAndResults) throws Exception {
        Forge forge = new Forge();
        forge.draft(V1_4, ACC_PUBLIC, "T", Forge.OBJECT, "java/util/function/IntUnaryOperator")
                .method(ACC_PUBLIC, "applyAsInt", "(I)I", Assembly.of(text));
        var code = (IntUnaryOperator) forge.loadClass("T").getConstructor().newInstance();
        for (int round = 0; round < 50; round++) {
            for (int i = 0; i < argumentsAndResults.length; i += 2) {
                Check.equal(argumentsAndResults[i + 1], code.applyAsInt(argumentsAndResults[i]));
            }
        }
    }

    public static void main(String[] args) throws Exception {
        String twice = "s:, astore 2, iload 1, iconst_2, imul, istore 1, ret 2";
        check("jsr s, iinc 1 1, jsr s, iload 1, ireturn, " + twice, 3, 14);
        // A local that the subroutine leaves alone has a different type at each call.
        check("ldc abc, astore 3, jsr s, aload 3, invokevirtual java/lang/String length ()I, istore 3, jsr s, "
                + "iload 1, iload 3, iadd, ireturn, " + twice, 1, 7);
        // finally, reached normally and from a handler.
        check("try a b h, a:, bipush 12, iload 1, idiv, istore 1, b:, jsr s, iload 1, ireturn, "
                + "h:, astore 3, iinc 1 50, jsr s, iload 1, ireturn, " + twice, 4, 6, 0, 100);
        // Nested, and returning from both at once.
        check("jsr outer, jsr outer, iload 1, ireturn, outer:, astore 3, jsr s, iinc 1 1, jsr s, ret 3, " + twice, 0, 10);
        check("jsr outer, iload 1, ireturn, outer:, astore 3, jsr inner, iinc 1 100, both:, ret 3, "
                + "inner:, astore 2, iload 1, ifeq both, ret 2", 0, 0, 1, 101);
        // `continue` inside finally leaves without ret, and the loop calls it again.
        check("iconst_0, istore 3, loop:, iinc 3 1, jsr s, iload 3, ireturn, "
                + "s:, astore 2, iinc 1 -1, iload 1, ifgt loop, ret 2", 5, 5, 0, 1);
        // One handler inside the subroutine, and one around its call that it is left for.
        check("try a b inside, try m e outside, m:, jsr s, iload 1, ireturn, s:, astore 2, "
                + "a:, iconst_1, iload 1, idiv, pop, b:, iconst_1, iload 1, iconst_1, isub, idiv, pop, r:, ret 2, "
                + "inside:, pop, bipush 70, istore 1, goto r, e:, outside:, pop, iconst_m1, ireturn", 0, 70, 1, -1, 2, 2);
        // The address travels on the stack first, above a value that stays there.
        check("bipush 9, jsr s, iadd, ireturn, s:, iload 1, swap, dup, astore 2, pop, ret 2", 1, 10);
        check("jsr s, nop, jsr s, iload 1, ireturn, s:, astore 2, iload 1, tableswitch other zero one, "
                + "zero:, iinc 1 1, goto other, one:, iinc 1 10, other:, ret 2", 0, 11, 5, 5);
        // Addresses that are abandoned in many locals, in every combination, must not multiply the copies.
        String abandon = "";
        String nest = "";
        for (int local = 3; local < 23; local++) {
            abandon += "iload 1, ifeq left#, jsr leave#, leave#:, astore #, left#:, ".replace("#", "" + local);
            nest += "jsr outer#, goto done#, outer#:, astore #, jsr inner#, ret #, inner#:, astore 2, ret 2, done#:, "
                    .replace("#", "" + local);
        }
        check(abandon + "jsr s, " + nest + "iload 1, ireturn, " + twice, 0, 0, 1, 2);
        // The copies put jumps out of the reach of 16 bits.
        check("iload 1, ifeq end, jsr s, jsr s, jsr s, end:, iload 1, ireturn, "
                + "s:, astore 2, iload 1, iflt end, nops 14000, iinc 1 1, ret 2", 0, 0, 1, 4, -1, -1);
    }
}
