// libraries: asm agent
// flags: -XX:+IgnoreUnrecognizedVMOptions -Xbatch -Xoptimizer-threshold:200
// collect-every: 100
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.BitSet;
import java.util.GregorianCalendar;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.function.UnaryOperator;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** The load hook, retransformation, and the rest of Instrumentation. */
public class Transformers {
    static final Instrumentation TOOL = Agent.instrumentation;
    static final int FIRST = 100_000, SECOND = 200_000, THIRD = 300_000;

    record Editor(String target, UnaryOperator<byte[]> edit) implements ClassFileTransformer {
        @Override
        public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
            return target.equals(name) ? edit.apply(bytes) : null;
        }

        Editor install(boolean canRetransform) {
            TOOL.addTransformer(this, canRetransform);
            return this;
        }
    }

    public static class Layered implements IntSupplier {
        @Override
        public int getAsInt() { return FIRST; }
    }

    /** A retransformation keeps what was done for good, and undoes the rest. */
    static void layers() throws Exception {
        Editor undoable = new Editor("Transformers$Layered", bytes -> Agent.replaceConstant(bytes, SECOND, THIRD)).install(true);
        Editor lasting = new Editor("Transformers$Layered", bytes -> Agent.replaceConstant(bytes, FIRST, SECOND)).install(false);
        Layered layered = new Layered();
        Check.equal(THIRD, layered.getAsInt());
        TOOL.removeTransformer(undoable);
        TOOL.removeTransformer(lasting);
        TOOL.retransformClasses(Layered.class);
        Check.equal(SECOND, layered.getAsInt());
        undoable.install(true);
        TOOL.retransformClasses(Layered.class);
        Check.equal(THIRD, layered.getAsInt());
        TOOL.removeTransformer(undoable);
    }

    /** This class has invokedynamic instructions, which must come back as they were. */
    static void originalBytes() throws Exception {
        Editor same = new Editor("Transformers", bytes -> Agent.replaceConstant(bytes, "before", "after")).install(true);
        TOOL.retransformClasses(Transformers.class);
        TOOL.removeTransformer(same);
        Check.equal("AFTER", word().toUpperCase());
    }

    static String word() { return "before"; }

    public static class Counter {
        public static int count;

        public static void tick() { count++; }
    }

    /** The JDK's own classes call a class that the agent puts on the boot path. */
    static void libraryClasses() throws Throwable {
        try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(Path.of("boot.jar")));
                var in = ClassLoader.getSystemResourceAsStream("Transformers$Counter.class")) {
            jar.putNextEntry(new JarEntry("Transformers$Counter.class"));
            in.transferTo(jar);
        }
        TOOL.appendToBootstrapClassLoaderSearch(new JarFile("boot.jar"));
        Check.same(null, Counter.class.getClassLoader());
        BitSet bits = new BitSet();
        Warm.up(i -> bits.cardinality());
        Editor loaded = new Editor("java/util/BitSet", bytes -> Agent.callFirst(bytes, "cardinality", Counter.class, "tick")).install(true);
        new Editor("java/util/Stack", bytes -> Agent.callFirst(bytes, "empty", Counter.class, "tick")).install(true);
        TOOL.retransformClasses(BitSet.class, Object.class, String.class);
        Warm.up(i -> bits.cardinality());
        Check.equal(1000, Counter.count);
        TOOL.removeTransformer(loaded);
        TOOL.retransformClasses(BitSet.class);
        bits.cardinality();
        new java.util.Stack<>().empty();
        Check.equal(1001, Counter.count);
    }

    /** Nothing verifies the boot loader's classes, so an agent's wrong max_stack goes unnoticed. */
    static void understatedStack() throws Exception {
        Editor sloppy = new Editor("java/util/GregorianCalendar", bytes -> Agent.editMethods(bytes, (name, next) -> new MethodVisitor(Opcodes.ASM9, next) {
            @Override
            public void visitMaxs(int stack, int locals) {
                super.visitMaxs(name.equals("<init>") ? 1 : stack, locals);
            }
        })).install(true);
        Check.equal(59, new GregorianCalendar(2001, 2, 3, 4, 5, 59).get(GregorianCalendar.SECOND));
        TOOL.removeTransformer(sloppy);
    }

    static class Broken {}

    static void badTransformers() {
        new Editor("Transformers$Broken", bytes -> Arrays.copyOf(bytes, 20)).install(false);
        Check.thrown(ClassFormatError.class, () -> Class.forName("Transformers$Broken"));
    }

    static class Native {
        static native int value();
    }

    static void wrappedNative() {
        System.loadLibrary("wrapped_native");
        Editor wrapper = new Editor("Transformers$Native", bytes -> Agent.edit(bytes, next -> new ClassVisitor(Opcodes.ASM9, next) {
            @Override
            public MethodVisitor visitMethod(int access, String name, String type, String generic, String[] thrown) {
                if (!name.equals("value")) return super.visitMethod(access, name, type, generic, thrown);
                MethodVisitor code = super.visitMethod(Opcodes.ACC_STATIC, name, type, null, null);
                code.visitMethodInsn(Opcodes.INVOKESTATIC, "Transformers$Native", "wrapped_value", type, false);
                code.visitInsn(Opcodes.INEG);
                code.visitInsn(Opcodes.IRETURN);
                code.visitMaxs(1, 0);
                return super.visitMethod(access, "wrapped_value", type, null, null);
            }
        })).install(false);
        TOOL.setNativeMethodPrefix(wrapper, "wrapped_");
        Check.equal(-42, Native.value());
    }

    static WeakReference<ClassLoader> retransformInOwnLoader() throws Throwable {
        URL classes = Transformers.class.getProtectionDomain().getCodeSource().getLocation();
        ClassLoader loader = new URLClassLoader(new URL[] {classes}, null);
        Class<?> type = loader.loadClass("Transformers$Layered");
        IntSupplier supplier = (IntSupplier) type.getConstructor().newInstance();
        Editor editor = new Editor("Transformers$Layered", bytes -> Agent.replaceConstant(bytes, FIRST, THIRD)).install(true);
        TOOL.retransformClasses(type);
        TOOL.removeTransformer(editor);
        Warm.up(i -> Warm.equal(THIRD, supplier.getAsInt()));
        List<Class<?>> initiated = List.of(TOOL.getInitiatedClasses(loader));
        Check.that(initiated.contains(type) && initiated.contains(IntSupplier.class), "it has initiated both");
        Check.that(!initiated.contains(Transformers.class), "but not this class");
        return new WeakReference<>(loader);
    }

    public static void main(String[] args) throws Throwable {
        Check.equal("some=arguments", Agent.arguments);
        layers();
        originalBytes();
        libraryClasses();
        understatedStack();
        badTransformers();
        wrappedNative();
        WeakReference<ClassLoader> loader = retransformInOwnLoader();
        for (int i = 0; i < 10 && loader.get() != null; i++) System.gc();
        Check.same(null, loader.get());
        Check.that(List.of(TOOL.getAllLoadedClasses()).containsAll(List.of(Layered.class, int[].class)), "all are listed");
        Check.equal(800L, TOOL.getObjectSize(new long[101]) - TOOL.getObjectSize(new long[1]));
    }
}
