// libraries: asm
import java.util.function.IntBinaryOperator;
import org.objectweb.asm.Opcodes;

/** Loops with two entries, which javac never writes, nested and entered both at the start and in mid-run. */
public class IrreducibleLoops implements Opcodes {
    // Locals: 1 counts down, 2 is the value and 3 counts the inner loop.
    static final String CODE = "iconst_0, istore 3, iload 1, iconst_1, iand, ifne odd, iload 1, iconst_2, iand, ifne inner,"
            + "even:, iload 2, iconst_3, imul, istore 2, iinc 1 -1, iload 1, ifle end,"
            + "odd:, iload 1, iconst_3, iand, istore 3, iload 2, iconst_4, iand, ifne test,"
            + "inner:, iload 2, iload 3, ixor, iload 1, iadd, istore 2,"
            + "test:, iinc 3 -1, iload 3, ifgt inner, iinc 1 -1, iload 1, ifgt even,"
            + "end:, iload 2, ireturn";

    enum Place { EVEN, ODD, INNER, TEST }

    static int model(int count, int value) {
        int inner = 0;
        Place place = (count & 1) != 0 ? Place.ODD : (count & 2) != 0 ? Place.INNER : Place.EVEN;
        while (true) {
            if (place == Place.EVEN) {
                value *= 3;
                if (--count <= 0) return value;
                place = Place.ODD;
            } else if (place == Place.ODD) {
                inner = count & 3;
                place = (value & 4) != 0 ? Place.TEST : Place.INNER;
            } else if (place == Place.INNER) {
                value = (value ^ inner) + count;
                place = Place.TEST;
            } else if (--inner > 0) {
                place = Place.INNER;
            } else if (--count > 0) {
                place = Place.EVEN;
            } else {
                return value;
            }
        }
    }

    static IntBinaryOperator define() throws Exception {
        Forge forge = new Forge("tangle", IrreducibleLoops.class.getClassLoader());
        forge.draft(V1_5, ACC_PUBLIC, "Tangle", Forge.OBJECT, "java/util/function/IntBinaryOperator")
                .method(ACC_PUBLIC, "applyAsInt", "(II)I", Assembly.of(CODE));
        return (IntBinaryOperator) forge.loadClass("Tangle").getConstructor().newInstance();
    }

    public static void main(String[] args) throws Exception {
        IntBinaryOperator called = define();
        for (int i = 0; i < 20_000; i++) Warm.equal(model(i % 23, i), called.applyAsInt(i % 23, i));
        for (int count = 300_000; count < 300_003; count++) Warm.equal(model(count, 7), define().applyAsInt(count, 7));
    }
}
