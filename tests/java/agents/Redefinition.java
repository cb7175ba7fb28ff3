// libraries: asm agent
// flags: -XX:+IgnoreUnrecognizedVMOptions -Xbatch -Xoptimizer-threshold:200
// collect-every: 20
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.instrument.ClassDefinition;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import org.objectweb.asm.AnnotationVisitor;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.FieldVisitor;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** New calls run the new code wherever the old was cached or inlined, and frames that have begun keep the old. */
public class Redefinition {
    static final int OLD = 100_000, NEW = 200_000, NEWER = 300_000;

    static void change(Class<?> type, byte[] bytes) throws Exception {
        Agent.instrumentation.redefineClasses(new ClassDefinition(type, bytes));
    }

    static void changeTo(Class<?> type, int value) throws Exception {
        change(type, Agent.replaceConstant(Agent.bytesOf(type), OLD, value));
    }

    static class Subject implements IntSupplier {
        private static int secret = 7;

        static int direct() { return OLD; }

        @Override
        public int getAsInt() { return OLD; }

        synchronized String everything(Object text) {
            int value = OLD;
            Supplier<String> lambda = () -> text + ":" + value + ":" + secret;
            try {
                throw new IllegalStateException(lambda.get());
            } catch (IllegalStateException caught) {
                return caught.getMessage() + ":" + Subject.class.getSimpleName();
            }
        }
    }

    static class Heir extends Subject {}

    static final MethodHandle DIRECT;

    static {
        try {
            DIRECT = MethodHandles.lookup().findStatic(Subject.class, "direct", MethodType.methodType(int.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static void everyKindOfCall() throws Throwable {
        Subject heir = new Heir();
        IntSupplier supplier = heir, reference = Subject::direct;
        Method reflected = Subject.class.getDeclaredMethod("direct");
        for (int value : new int[] {OLD, NEW, NEWER, OLD}) {
            changeTo(Subject.class, value);
            Warm.up(i -> {
                Warm.equal(value, Subject.direct());
                Warm.equal(value, heir.getAsInt());
                Warm.equal(value, supplier.getAsInt());
                Warm.equal(value, reference.getAsInt());
                Warm.equal(value, (int) DIRECT.invokeExact());
                Warm.equal(value, (Integer) reflected.invoke(null));
            });
            Warm.up(i -> Check.equal("a:" + value + ":7:Subject", heir.everything("a")));
        }
    }

    static class Running {
        static int leaf() { return OLD; }

        /** Counts the rounds in which its own constant is old and its callee's is new. */
        static int loop(int rounds, Warm.Step step) throws Throwable {
            int mixed = 0;
            for (int i = 0; i < rounds; i++) {
                step.run(i);
                if (leaf() == 2 * own(OLD)) mixed++;
            }
            return mixed;
        }

        static int own(int value) { return value; }
    }

    static void oldFrames() throws Throwable {
        Check.equal(3000, Running.loop(6000, i -> {
            if (i == 3000) changeTo(Running.class, NEW);
            if (i == 3500) System.gc();
        }));
        Check.equal(0, Running.loop(10, i -> {}));
    }

    static class Keeper {
        static Object kept;

        static void look(int[] array) {
            if (array == null) kept = array;
        }
    }

    static int lend(int i) {
        int[] array = {i};
        Keeper.look(array);
        return array[0];
    }

    /** The caller may have counted on the callee not to keep its argument. */
    static void escapingArgument() throws Throwable {
        Warm.up(i -> Warm.equal(i, lend(i)));
        change(Keeper.class, Agent.editMethods(Agent.bytesOf(Keeper.class), (name, next) -> new MethodVisitor(Opcodes.ASM9, next) {
            @Override
            public void visitJumpInsn(int opcode, Label label) {
                super.visitJumpInsn(Opcodes.IFNULL, label);
            }
        }));
        lend(41);
        Object first = Keeper.kept;
        lend(42);
        System.gc();
        Check.equal(41, ((int[]) first)[0]);
    }

    @Retention(RetentionPolicy.RUNTIME)
    @interface Tag {
        String value();
    }

    static class Tagged {
        @Tag("old")
        static Throwable trace() { return new Throwable(); }
    }

    static void linesAndAnnotations() throws Exception {
        Method early = Tagged.class.getDeclaredMethod("trace");
        Throwable before = Tagged.trace();
        int line = Tagged.trace().getStackTrace()[0].getLineNumber();
        change(Tagged.class, Agent.editMethods(Agent.bytesOf(Tagged.class), (name, next) -> new MethodVisitor(Opcodes.ASM9, next) {
            @Override
            public void visitLineNumber(int number, Label start) {
                super.visitLineNumber(number + 1000, start);
            }

            @Override
            public AnnotationVisitor visitAnnotation(String type, boolean visible) {
                AnnotationVisitor annotation = super.visitAnnotation(type, visible);
                annotation.visit("value", "new");
                annotation.visitEnd();
                return null;
            }
        }));
        Check.equal(line + 1000, Tagged.trace().getStackTrace()[0].getLineNumber());
        Check.that(before.getStackTrace()[0].getLineNumber() != line + 1000, "an old trace has no new line");
        Check.equal("new", Tagged.class.getDeclaredMethod("trace").getAnnotation(Tag.class).value());
        Check.equal("old", early.getAnnotation(Tag.class).value());
    }

    static class Fixed {
        int field;

        static int value() { return OLD; }
    }

    static void refused(Class<? extends Throwable> error, String text, byte[] bytes) throws Exception {
        ClassDefinition fine = new ClassDefinition(Subject.class, Agent.replaceConstant(Agent.bytesOf(Subject.class), OLD, NEW));
        Throwable thrown = Check.thrown(error, () -> Agent.instrumentation.redefineClasses(fine, new ClassDefinition(Fixed.class, bytes)));
        Check.that(String.valueOf(thrown.getMessage()).contains(text), thrown.toString());
        Check.equal(OLD, Fixed.value());
        Check.equal(OLD, Subject.direct());
    }

    static void refusals() throws Exception {
        byte[] bytes = Agent.bytesOf(Fixed.class);
        refused(ClassFormatError.class, "", java.util.Arrays.copyOf(bytes, 50));
        refused(NoClassDefFoundError.class, "", Agent.bytesOf(Tagged.class));
        refused(VerifyError.class, "", Agent.replaceConstant(bytes, OLD, "no int"));
        refused(UnsupportedOperationException.class, "delete a method", Agent.edit(bytes, next -> new ClassVisitor(Opcodes.ASM9, next) {
            @Override
            public MethodVisitor visitMethod(int access, String name, String type, String generic, String[] thrown) {
                return name.equals("value") ? null : super.visitMethod(access, name, type, generic, thrown);
            }
        }));
        refused(UnsupportedOperationException.class, "schema", Agent.edit(bytes, next -> new ClassVisitor(Opcodes.ASM9, next) {
            @Override
            public FieldVisitor visitField(int access, String name, String type, String generic, Object value) {
                return super.visitField(access, name, "J", generic, value);
            }
        }));
        refused(UnsupportedOperationException.class, "NestHost", Agent.edit(bytes, next -> new ClassVisitor(Opcodes.ASM9, next) {
            @Override
            public void visitNestHost(String host) {}
        }));
        Runnable lambda = () -> {};
        for (Class<?> type : new Class<?>[] {int.class, Fixed[].class, lambda.getClass()}) {
            Check.that(!Agent.instrumentation.isModifiableClass(type), type + " cannot be changed");
        }
    }

    public static void main(String[] args) throws Throwable {
        everyKindOfCall();
        oldFrames();
        escapingArgument();
        linesAndAnnotations();
        refusals();
    }
}
