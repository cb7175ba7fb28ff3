import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.Instrumentation;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** The agent of tests that say "libraries: agent", and ways to edit a class file. */
public final class Agent {
    private static final int MAJOR_VERSION = 7;

    public static Instrumentation instrumentation;
    public static String arguments;

    private Agent() {}

    public static void premain(String given, Instrumentation tool) {
        arguments = given;
        instrumentation = tool;
    }

    public static void agentmain(String given, Instrumentation tool) {
        premain(given, tool);
    }

    public static byte[] bytesOf(Class<?> type) throws IOException {
        try (InputStream in = ClassLoader.getSystemResourceAsStream(type.getName().replace('.', '/') + ".class")) {
            return in.readAllBytes();
        }
    }

    /** The result has its constants in another order. */
    public static byte[] edit(byte[] bytes, Function<ClassVisitor, ClassVisitor> editor) {
        ClassWriter writer = new ClassWriter(0);
        writer.newUTF8("shifts every constant");
        // ASM refuses versions newer than it knows, as those of a later JDK's own classes are.
        byte[] readable = bytes.clone();
        readable[MAJOR_VERSION] = (byte) Opcodes.V17;
        new ClassReader(readable).accept(editor.apply(writer), 0);
        byte[] edited = writer.toByteArray();
        edited[MAJOR_VERSION] = bytes[MAJOR_VERSION];
        return edited;
    }

    public static byte[] editMethods(byte[] bytes, BiFunction<String, MethodVisitor, MethodVisitor> editor) {
        return edit(bytes, next -> new ClassVisitor(Opcodes.ASM9, next) {
            @Override
            public MethodVisitor visitMethod(int access, String name, String type, String generic, String[] thrown) {
                return editor.apply(name, super.visitMethod(access, name, type, generic, thrown));
            }
        });
    }

    public static byte[] replaceConstant(byte[] bytes, Object from, Object to) {
        return editMethods(bytes, (name, next) -> new MethodVisitor(Opcodes.ASM9, next) {
            @Override
            public void visitLdcInsn(Object value) {
                super.visitLdcInsn(value.equals(from) ? to : value);
            }
        });
    }

    /** Makes the named methods begin with a call of a static method that takes and returns nothing. */
    public static byte[] callFirst(byte[] bytes, String method, Class<?> holder, String callee) {
        return editMethods(bytes, (name, next) -> !name.equals(method) ? next : new MethodVisitor(Opcodes.ASM9, next) {
            @Override
            public void visitCode() {
                super.visitCode();
                visitMethodInsn(Opcodes.INVOKESTATIC, holder.getName(), callee, "()V", false);
            }
        });
    }
}
