// libraries: asm

import java.lang.invoke.StringConcatException;
import java.util.ArrayList;
import java.util.List;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;

/** String concatenation by invokedynamic, from javac and in the forms that only other compilers write. */
public class Concatenation implements Opcodes {
    static final String FACTORY = "java/lang/invoke/StringConcatFactory";
    static final String PREFIX = "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;";
    static final Handle PLAIN = new Handle(H_INVOKESTATIC, FACTORY, "makeConcat", PREFIX + ")Ljava/lang/invoke/CallSite;", false);
    static final Handle WITH_RECIPE = new Handle(H_INVOKESTATIC, FACTORY, "makeConcatWithConstants",
            PREFIX + "Ljava/lang/String;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;", false);
    public static final List<String> calls = new ArrayList<>();

    public record Noisy(String text) {
        @Override
        public String toString() {
            calls.add(text);
            return text;
        }
    }

    static void primitives(boolean z, byte b, char c, short s, int i, long j, float f, double d) {
        Check.equal("true-128x-32768-2147483648-92233720368547758081.5-0.0", "" + z + b + c + s + i + j + f + d);
        Check.equal("\u20actrue -128 x -2147483648 -9223372036854775808 1.5", "\u20ac" + z + " " + b + " " + c + " " + i + " " + j + " " + f);
        Check.equal(List.of("true", "-128", "x", "-32768", "1.5", "-0.0"), List.of("" + z, "" + b, "" + c, "" + s, "" + f, "" + d));
    }

    static void texts(String latin, String greek, String empty, String none, char euro) {
        // equals tells apart strings that differ only in how they are stored.
        Check.equal("\u00ff\u00e9\0\u00e9", "\u00ff" + latin + "\0" + latin);
        Check.equal("\u0100\u00e9", "\u0100" + latin);
        Check.equal("\u00e9-\u03b1", latin + "-" + greek);
        Check.equal("\u00e9\u20ac", latin + euro);
        Check.equal("\ud83d\ude00\u00e9\ud83d", "\ud83d\ude00" + latin + "\ud83d");
        Check.equal("\1\u00e9\2", "\1" + latin + "\2");
        Check.equal("nullnull", none + none);
        Check.equal("null", "" + none);
        Check.equal("", empty + empty);
        Check.that(latin + "" != latin && latin + empty != latin && empty + empty != empty, "the result is new");
    }

    static Object link(String operands, String descriptor, Handle bootstrap, Object... arguments) throws Throwable {
        return new Forge().run("", Assembly.of(operands).andThen(code -> code.visitInvokeDynamicInsn("c", descriptor, bootstrap, arguments)));
    }

    static String noisy(String operand) {
        return "new Concatenation$Noisy, dup, " + operand + ", invokespecial Concatenation$Noisy <init> (Ljava/lang/String;)V";
    }

    static void refused(String operands, String descriptor, Object... arguments) {
        Throwable error = Check.thrown(BootstrapMethodError.class, () -> link(operands, descriptor, WITH_RECIPE, arguments));
        Check.equal(StringConcatException.class, error.getCause().getClass());
    }

    static void otherCompilers() throws Throwable {
        String objects = noisy("ldc a") + ", " + noisy("aconst_null") + ", aconst_null, " + noisy("ldc b");
        String takesObjects = "(" + "LConcatenation$Noisy;".repeat(4) + ")Ljava/lang/String;";
        Check.equal("anullnullb", link(objects, takesObjects, PLAIN));
        Check.equal("[a, null, b]", calls.toString());
        Check.equal("", link("nop", Forge.TEXT, PLAIN));
        Check.equal("ab", link("nop", Forge.TEXT, WITH_RECIPE, "\2\2b", "a", ""));
        Check.equal("7:1", link("iconst_1", "(I)Ljava/lang/String;", WITH_RECIPE, "\2:\1", 7));
        Check.equal("1", link("iconst_1", "(I)Ljava/lang/CharSequence;", PLAIN));
        Check.equal("1".repeat(100), link("lconst_1,".repeat(100) + "nop", "(" + "J".repeat(100) + ")Ljava/lang/String;", PLAIN));
        refused("iconst_1", "(I)Ljava/lang/String;", "\1\1");
        refused("iconst_1", "(I)Ljava/lang/String;", "x");
        refused("iconst_1", "(I)Ljava/lang/String;", "\1\2");
        refused("iconst_1", "(I)Ljava/lang/String;", "\1", "spare");
        refused("iconst_1", "(I)Ljava/lang/Integer;", "\1");
        refused("lconst_1,".repeat(101) + "nop", "(" + "J".repeat(101) + ")Ljava/lang/String;", "\1".repeat(101));
    }

    /** Two hundred copies have too many chars to count, or just too many bytes. */
    static void tooLong(String unit, String millions) {
        String text = "ldc " + unit + ", sipush 1000, dup, imul, bipush " + millions
                + ", imul, invokevirtual java/lang/String repeat (I)Ljava/lang/String;" + ", dup".repeat(199);
        String descriptor = "(" + "Ljava/lang/String;".repeat(200) + ")Ljava/lang/String;";
        Throwable error = Check.thrown(OutOfMemoryError.class, () -> link(text, descriptor, PLAIN));
        Check.equal("Overflow: String length out of range", error.getMessage());
    }

    public static void main(String[] args) throws Throwable {
        for (int i = 0; i < 40; i++) {
            primitives(true, Byte.MIN_VALUE, 'x', Short.MIN_VALUE, Integer.MIN_VALUE, Long.MIN_VALUE, 1.5f, -0.0);
            texts("\u00e9", "\u03b1", "", null, '\u20ac');
        }
        otherCompilers();
        tooLong("x", "11");
        tooLong("\u20ac", "6");
    }
}
