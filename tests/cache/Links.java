import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Label;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import sun.misc.Unsafe;

/**
 * Saved code meets classes that are not as they were when it was compiled. The first argument is "train" or "differ",
 * and the others name the cases to run.
 */
public class Links implements Opcodes {
    static final int ROUNDS = 5000;
    static boolean differs;
    static Object kept; // A class that is unloaded is not saved.

    /** A training run takes both ways through one method. The other run takes only the way for `true`. */
    static boolean chooses(int round) {
        return differs || round % 2 != 0;
    }

    static Object repeat(Forge.Attempt attempt) throws Throwable {
        for (int round = 1; round < ROUNDS; round++) attempt.run();
        return attempt.run();
    }

    static Object handleConstants() throws Throwable {
        Forge forge = new Forge();
        forge.type(ACC_PUBLIC, "Constants", Forge.OBJECT).runs(code -> {
            code.visitLdcInsn(new Handle(H_INVOKESTATIC, "java/lang/Math", "abs", "(I)I", false));
            code.visitMethodInsn(INVOKESTATIC, "java/lang/String", "valueOf", "(Ljava/lang/Object;)Ljava/lang/String;", false);
            code.visitLdcInsn(Type.getMethodType("(J)V"));
            code.visitMethodInsn(INVOKESTATIC, "java/util/List", "of", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/util/List;", true);
        });
        return repeat(() -> forge.run("Constants"));
    }

    static class Element {}

    static Object makeArray(boolean reflectively) {
        return reflectively ? Array.newInstance(Element.class, 3) : new Element[3];
    }

    static Object arrayClass() throws Throwable {
        new Element();
        for (int round = 0; round < ROUNDS; round++) kept = makeArray(chooses(round));
        return kept.getClass().getName();
    }

    static Unsafe unsafe;
    static boolean isLazyInitialized;

    static class Lazy {
        static {
            isLazyInitialized = true;
        }
    }

    static Object makeLazy(boolean unsafely) throws InstantiationException {
        return unsafely ? unsafe.allocateInstance(Lazy.class) : new Lazy();
    }

    static Object bareInstance() throws Throwable {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        unsafe = (Unsafe) field.get(null);
        Class.forName("Links$Lazy", false, Links.class.getClassLoader());
        for (int round = 0; round < ROUNDS; round++) kept = makeLazy(chooses(round));
        return isLazyInitialized;
    }

    public static class Token {}

    public static class Service {
        public static void take(Token token) {}
    }

    static int warmUp(IntUnaryOperator operator) {
        int sum = 0;
        for (int i = 0; i < 1000; i++) sum += i == 0 && operator != null ? operator.applyAsInt(1) : i;
        return sum;
    }

    /** A call that never runs must not tie its loader to another's meaning of Token. */
    static Object unusedConstraint() throws Throwable {
        Forge forge = new Forge();
        forge.type(ACC_PUBLIC, "Links$Token", Forge.OBJECT);
        forge.type(ACC_PUBLIC, "Client", Forge.OBJECT, "java/util/function/IntUnaryOperator")
                .method(ACC_PUBLIC, "applyAsInt", "(I)I", code -> {
                    code.visitVarInsn(ILOAD, 1);
                    Label end = new Label();
                    code.visitJumpInsn(IFNE, end);
                    code.visitInsn(ACONST_NULL);
                    code.visitMethodInsn(INVOKESTATIC, "Links$Service", "take", "(LLinks$Token;)V", false);
                    code.visitLabel(end);
                    code.visitFrame(F_SAME, 0, null, 0, null);
                    code.visitInsn(ICONST_1);
                    code.visitInsn(IRETURN);
                });
        Class.forName("Links$Service", true, forge);
        var client = (IntUnaryOperator) Class.forName("Client", true, forge).getConstructor().newInstance();
        if (!differs) return repeat(() -> client.applyAsInt(1));
        // The optimizer looks at the client when it compiles this caller, which is new to the cache.
        for (int round = 0; round < 100_000; round++) warmUp(round % 10_000 < 3 ? client : null);
        return Class.forName("Links$Token", true, forge) == Token.class;
    }

    static Object nestmates() throws Throwable {
        return repeat(() -> Nest.Reader.read(new Nest.Keeper()));
    }

    static class Removed {
        int value;
    }

    static int valueOf(Removed removed) {
        try {
            return removed.value;
        } catch (NullPointerException expected) {
            return -1;
        }
    }

    static Object nullOfMissingClass() throws Throwable {
        return repeat(() -> valueOf(null));
    }

    static IntUnaryOperator newOperator(int operation) throws Exception {
        Forge forge = new Forge();
        forge.type(ACC_PUBLIC, "Operator", Forge.OBJECT, "java/util/function/IntUnaryOperator")
                .method(ACC_PUBLIC, "applyAsInt", "(I)I", code -> {
                    code.visitVarInsn(ILOAD, 1);
                    code.visitInsn(ICONST_3);
                    code.visitInsn(operation);
                    code.visitInsn(IRETURN);
                });
        return (IntUnaryOperator) Class.forName("Operator", true, forge).getConstructor().newInstance();
    }

    static int apply(IntUnaryOperator operator) {
        int sum = 0;
        for (int i = 0; i < 10; i++) sum += operator.applyAsInt(i);
        return sum;
    }

    /** The first class of the name is unloaded before the others come. */
    static Object namesakes() throws Throwable {
        IntUnaryOperator[] first = {newOperator(IADD)};
        Object sum = repeat(() -> apply(first[0]));
        if (!differs) return kept = first[0];
        var loader = new WeakReference<>(first[0].getClass().getClassLoader());
        first[0] = null;
        while (loader.get() != null) System.gc();
        return sum + " " + apply(newOperator(IMUL)) + " " + apply(newOperator(IADD));
    }

    /** A class of the JDK has no privileges in another loader, and must keep them in its own. */
    static Object libraryCopy() throws Throwable {
        if (differs) return Unsafe.getUnsafe();
        try (InputStream in = ClassLoader.getSystemResourceAsStream("sun/misc/Unsafe.class")) {
            return kept = new Forge().define("sun.misc.Unsafe", in.readAllBytes());
        }
    }

    static Object internalPackage() throws Throwable {
        var intruder = new Forge.Draft(V17, ACC_PUBLIC, "Intruder", Forge.OBJECT).runs(code -> {
            code.visitMethodInsn(INVOKESTATIC, "jdk/internal/misc/VM", "isBooted", "()Z", false);
            code.visitMethodInsn(INVOKESTATIC, "java/lang/String", "valueOf", "(Z)Ljava/lang/String;", false);
        });
        Method run = MethodHandles.lookup().defineClass(intruder.bytes()).getMethod("run");
        return repeat(() -> run.invoke(null));
    }

    static Object run(String name) throws Throwable {
        return switch (name) {
            case "handleConstants" -> handleConstants();
            case "arrayClass" -> arrayClass();
            case "bareInstance" -> bareInstance();
            case "unusedConstraint" -> unusedConstraint();
            case "nestmates" -> nestmates();
            case "nullOfMissingClass" -> nullOfMissingClass();
            case "namesakes" -> namesakes();
            case "libraryCopy" -> libraryCopy();
            case "internalPackage" -> internalPackage();
            default -> throw new IllegalArgumentException(name);
        };
    }

    public static void main(String[] arguments) {
        differs = arguments[0].equals("differ");
        for (String name : Arrays.copyOfRange(arguments, 1, arguments.length)) Forge.show(name, () -> run(name));
    }
}

class Nest {
    static class Keeper {
        private int secret = 5;
    }

    static class Reader {
        static int read(Keeper keeper) {
            return keeper.secret;
        }
    }
}
