// libraries: asm
import java.lang.invoke.CallSite;
import java.lang.invoke.ConstantCallSite;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.ConstantDynamic;
import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** invokedynamic and dynamic constants with bootstrap methods of our own, which javac never emits. */
public class Bootstraps implements Opcodes {
    static final String COMMON = "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;";
    static final Handle SITE = new Handle(H_INVOKESTATIC, "Bootstraps", "site",
            COMMON + "Ljava/lang/invoke/MethodType;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;", false);
    static final Handle CONSTANT = new Handle(H_INVOKESTATIC, "Bootstraps", "constant",
            COMMON + "Ljava/lang/Class;[Ljava/lang/Object;)Ljava/lang/Object;", false);

    static final List<String> calls = new ArrayList<>();

    static CallSite site(MethodHandles.Lookup lookup, String name, MethodType type, Object... arguments) {
        Object text = constant(lookup, name, String.class, arguments);
        return new ConstantCallSite(MethodHandles.constant(Object.class, text).asType(type));
    }

    static Object constant(MethodHandles.Lookup lookup, String name, Class<?> type, Object... arguments) {
        calls.add(name);
        return switch (name) {
            case "fails" -> throw new IllegalStateException("no");
            case "null" -> null;
            case "array" -> new int[] {1, 2};
            case "number" -> (byte) -3;
            default -> name + Arrays.deepToString(arguments);
        };
    }

    /** A Callable whose body is `code`, which leaves a reference on the stack. */
    static Callable<?> callable(Consumer<MethodVisitor> code) throws Exception {
        calls.clear();
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        writer.visit(V17, ACC_PUBLIC, "Generated", null, "java/lang/Object",
                new String[] {"java/util/concurrent/Callable"});
        MethodVisitor method = writer.visitMethod(ACC_PUBLIC, "<init>", "()V", null, null);
        method.visitVarInsn(ALOAD, 0);
        method.visitMethodInsn(INVOKESPECIAL, "java/lang/Object", "<init>", "()V", false);
        method.visitInsn(RETURN);
        method.visitMaxs(0, 0);
        method = writer.visitMethod(ACC_PUBLIC, "call", "()Ljava/lang/Object;", null, null);
        code.accept(method);
        method.visitInsn(ARETURN);
        method.visitMaxs(0, 0);
        Class<?> type = MethodHandles.lookup().defineHiddenClass(writer.toByteArray(), true).lookupClass();
        return (Callable<?>) type.getConstructor().newInstance();
    }

    static Callable<?> dynamic(String name, Object... arguments) throws Exception {
        return callable(code -> code.visitInvokeDynamicInsn(name, "()Ljava/lang/Object;", SITE, arguments));
    }

    static Callable<?> load(Object constant) throws Exception {
        return callable(code -> code.visitLdcInsn(constant));
    }

    static ConstantDynamic named(String name, String type, Object... arguments) {
        return new ConstantDynamic(name, type, CONSTANT, arguments);
    }

    static void sites() throws Exception {
        Check.equal("none[]", dynamic("none").call());
        Check.equal("one[1]", dynamic("one", 1).call());
        Check.equal("all[1, 2, 3.0, 4.0, five, class [I, (int)void, -3]",
                dynamic("all", 1, 2L, 3f, 4.0, "five", Type.getType("[I"), Type.getMethodType("(I)V"),
                        named("number", "B")).call());
        Check.equal("lone[null, null]",
                dynamic("lone", named("null", "Ljava/lang/Object;"), named("null", "Ljava/lang/String;")).call());
        Check.equal("lone[[1, 2]]", dynamic("lone", named("array", "[I")).call());

        Callable<?> twice = callable(code -> {
            code.visitInvokeDynamicInsn("same", "()Ljava/lang/Object;", SITE);
            code.visitInvokeDynamicInsn("same", "()Ljava/lang/Object;", SITE);
        });
        twice.call();
        twice.call();
        Check.equal(List.of("same", "same"), calls);
    }

    static void constants() throws Throwable {
        Callable<?> nested = load(named("outer", "Ljava/lang/String;", named("inner", "Ljava/lang/Object;", 1)));
        Check.equal("outer[inner[1]]", nested.call());
        Check.that(nested.call() == nested.call(), "a constant is made once");
        Callable<?> absent = load(named("null", "Ljava/lang/Object;"));
        Check.that(absent.call() == null && absent.call() == null && calls.size() == 1, "null is remembered too");
        Check.equal(-3L, callable(code -> {
            code.visitLdcInsn(named("number", "J"));
            code.visitMethodInsn(INVOKESTATIC, "java/lang/Long", "valueOf", "(J)Ljava/lang/Long;", false);
        }).call());
        var size = (MethodHandle) load(new Handle(H_INVOKEINTERFACE, "java/util/List", "size", "()I", true)).call();
        Check.equal(2, size.invoke(List.of(1, 2)));
    }

    static void failsOnce(Callable<?> callable) {
        Check.equal("no", Check.thrown(BootstrapMethodError.class, callable::call).getCause().getMessage());
        Check.thrown(BootstrapMethodError.class, callable::call);
        Check.equal(List.of("fails"), calls);
    }

    static void failures() throws Exception {
        failsOnce(dynamic("fails"));
        failsOnce(load(named("fails", "Ljava/lang/Object;")));
        Check.thrown(BootstrapMethodError.class, load(named("text", "Ljava/lang/Integer;"))::call);
        Check.thrown(NoClassDefFoundError.class, load(Type.getMethodType("(LMissing;)V"))::call);
        Check.thrown(IllegalAccessError.class, load(Type.getMethodType("()[Ljava/lang/AbstractStringBuilder;"))::call);
        Check.thrown(NoSuchMethodError.class, load(new Handle(H_INVOKESTATIC, "Bootstraps", "no", "()V", false))::call);
        Check.thrown(IncompatibleClassChangeError.class,
                load(new Handle(H_INVOKESTATIC, "java/util/List", "of", "()Ljava/util/List;", false))::call);
    }

    public static void main(String[] args) throws Throwable {
        sites();
        constants();
        failures();
    }
}
