import java.lang.reflect.InvocationTargetException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** A loader of classes that javac would refuse to write. It prefers its own drafts to its parent's classes. */
public class Forge extends ClassLoader implements Opcodes {
    public static final String OBJECT = "java/lang/Object";
    public static final String TEXT = "()Ljava/lang/String;";
    public static final int INTERFACE = ACC_PUBLIC | ACC_INTERFACE | ACC_ABSTRACT;

    private final Map<String, Draft> drafts = new HashMap<>();
    private int callers;

    public Forge() {
        this("forge", Forge.class.getClassLoader());
    }

    public Forge(String name, ClassLoader parent) {
        super(name, parent);
    }

    public static final class Draft {
        public final ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);

        /** A class gets a public constructor without parameters. */
        public Draft(int version, int flags, String name, String superclass, String... interfaces) {
            writer.visit(version, flags, name, null, superclass, interfaces);
            if ((flags & ACC_INTERFACE) != 0) return;
            method(ACC_PUBLIC, "<init>", "()V", code -> {
                code.visitVarInsn(ALOAD, 0);
                code.visitMethodInsn(INVOKESPECIAL, superclass, "<init>", "()V", false);
                code.visitInsn(RETURN);
            });
        }

        public Draft field(int flags, String name, String descriptor) {
            writer.visitField(flags, name, descriptor, null, null);
            return this;
        }

        public Draft method(int flags, String name, String descriptor, Consumer<MethodVisitor> body) {
            MethodVisitor code = writer.visitMethod(flags, name, descriptor, null, null);
            if (body != null) {
                body.accept(code);
                code.visitMaxs(0, 0);
            }
            return this;
        }

        /** Adds `String m()`, which returns the text, or is abstract if there is none. */
        public Draft says(int flags, String text) {
            if (text == null) return method(flags | ACC_ABSTRACT, "m", TEXT, null);
            return method(flags, "m", TEXT, code -> {
                code.visitLdcInsn(text);
                code.visitInsn(ARETURN);
            });
        }

        /** Adds `static Object run()`, which returns what the code leaves on the stack. */
        public Draft runs(Consumer<MethodVisitor> body) {
            return method(ACC_PUBLIC | ACC_STATIC, "run", "()Ljava/lang/Object;", body.andThen(c -> c.visitInsn(ARETURN)));
        }

        public byte[] bytes() {
            return writer.toByteArray();
        }
    }

    public Draft draft(int version, int flags, String name, String superclass, String... interfaces) {
        Draft draft = new Draft(version, flags, name, superclass, interfaces);
        drafts.put(name.replace('/', '.'), draft);
        return draft;
    }

    public Draft type(int flags, String name, String superclass, String... interfaces) {
        return draft(V17, flags, name, superclass, interfaces);
    }

    public Class<?> define(String name, byte[] bytes) {
        return defineClass(name, bytes, 0, bytes.length);
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        Class<?> loaded = findLoadedClass(name);
        if (loaded != null) return loaded;
        return drafts.containsKey(name) ? define(name, drafts.get(name).bytes()) : super.loadClass(name, resolve);
    }

    public static void create(MethodVisitor code, String type) {
        code.visitTypeInsn(NEW, type);
        code.visitInsn(DUP);
        code.visitMethodInsn(INVOKESPECIAL, type, "<init>", "()V", false);
    }

    /** Calls the `run` method of a draft. */
    public Object run(String name) throws Throwable {
        try {
            return Class.forName(name, true, this).getMethod("run").invoke(null);
        } catch (InvocationTargetException wrapper) {
            throw wrapper.getCause();
        }
    }

    /** Runs the code in a new class of the package, which is empty or ends with a slash. */
    public Object run(String inPackage, Consumer<MethodVisitor> body) throws Throwable {
        String name = inPackage + "Caller" + ++callers;
        type(ACC_PUBLIC, name, OBJECT).runs(body);
        return run(name.replace('/', '.'));
    }

    /** Calls `m` as a member of one type on a new instance of another. */
    public Object call(String inPackage, int opcode, String named, String receiver) throws Throwable {
        return run(inPackage, code -> {
            create(code, receiver);
            code.visitMethodInsn(opcode, named, "m", TEXT, opcode == INVOKEINTERFACE);
        });
    }

    public interface Attempt {
        Object run() throws Throwable;
    }

    /** Prints what the attempt gives or throws, without the addresses and hashes that differ between runs. */
    public static void show(String label, Attempt attempt) {
        StringBuilder line = new StringBuilder(label).append(": ");
        try {
            line.append(attempt.run());
        } catch (Throwable thrown) {
            line.append(thrown);
            if (thrown.getCause() != null) line.append(" <- ").append(thrown.getCause());
        }
        System.out.println(line.toString().replaceAll("(@|/0x)[0-9a-fx]{4,}", "$1#"));
    }
}
