// jdk: 17
// libraries: asm
// skip: gc

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.function.Consumer;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** The error and the message that each kind of malformed class file earns, and the near misses that load. */
public class FormatErrors implements Opcodes {
    static byte[] bytes(int version, int flags, Consumer<ClassWriter> body) {
        ClassWriter writer = new ClassWriter(0);
        writer.visit(version, flags, "T", null, Forge.OBJECT, null);
        body.accept(writer);
        return writer.toByteArray();
    }

    static void define(String label, byte[] bytes) {
        Forge.show(label, () -> new Forge().define("T", bytes));
    }

    static void define(String label, Consumer<ClassWriter> body) {
        define(label, bytes(V17, ACC_PUBLIC, body));
    }

    static Consumer<ClassWriter> field(int flags, String name, String type, Object value) {
        return writer -> writer.visitField(flags, name, type, null, value);
    }

    static Consumer<ClassWriter> bare(int flags, String name, String descriptor) {
        return writer -> writer.visitMethod(flags, name, descriptor, null, null);
    }

    static Consumer<ClassWriter> method(int flags, String name, String descriptor, Consumer<MethodVisitor> body) {
        return writer -> {
            MethodVisitor code = writer.visitMethod(flags, name, descriptor, null, null);
            body.accept(code);
            code.visitMaxs(1, 2);
        };
    }

    static Consumer<ClassWriter> variable(int slot, String type, int copies) {
        return method(ACC_STATIC, "m", "()V", code -> {
            Label start = new Label();
            code.visitLabel(start);
            code.visitInsn(RETURN);
            for (int i = 0; i < copies; i++) code.visitLocalVariable("v", type, null, start, start, slot);
        });
    }

    static void structure() {
        byte[] good = bytes(V17, ACC_PUBLIC, writer -> writer.newUTF8("marker"));
        define("good", good);
        for (int length = 0; length < good.length; length++) {
            byte[] cut = Arrays.copyOf(good, length);
            Check.thrown(ClassFormatError.class, () -> new Forge().define("T", cut));
        }
        define("truncated", Arrays.copyOf(good, good.length - 1));
        define("padded", Arrays.copyOf(good, good.length + 1));
        int marker = new String(good, StandardCharsets.ISO_8859_1).indexOf("marker");
        int[][] edits = {{0, 0}, {marker - 3, 2}, {marker, 0}, {marker, 0x80}, {marker + 5, 0xC3}, {marker, 0xF0}};
        for (int[] edit : edits) {
            byte[] edited = good.clone();
            edited[edit[0]] = (byte) edit[1];
            define("edited", edited);
        }
        for (int version : new int[] {44, 45, 7 << 16 | 55, 7 << 16 | 56, 62, V_PREVIEW | 60, V_PREVIEW | 61}) {
            define("version", bytes(version, ACC_PUBLIC, writer -> {}));
        }
    }

    static void constants() {
        for (String name : new String[] {"", "a.b", "a//b", "a/", "[V", "[La", "[[I", "a-b <c>"}) {
            define("class " + name, writer -> writer.newClass(name));
        }
        define("old name", bytes(V1_4, ACC_PUBLIC, writer -> writer.newClass("a-b")));
        define("method type", writer -> writer.newMethodType("I"));
        define("early method type", bytes(V1_6, ACC_PUBLIC, writer -> writer.newMethodType("()V")));
        define("field as method", writer -> writer.newMethod("T", "m", "I", false));
        define("method as field", writer -> writer.newField("T", "f", "()V"));
        define("constructor result", writer -> writer.newMethod("T", "<init>", "()I", false));
        define("initializer call", writer -> writer.newMethod("T", "<clinit>", "()V", false));
        define("handle", writer -> writer.newHandle(H_NEWINVOKESPECIAL, "T", "m", "()V", false));
        define("interface handle", writer -> writer.newHandle(H_INVOKEVIRTUAL, "T", "m", "()V", true));
        Handle bootstrap = new Handle(H_INVOKESTATIC, "T", "b", "()V", false);
        define("dynamic", writer -> writer.newConstantDynamic("c", "()V", bootstrap));
        define("module constant", writer -> writer.newModule("m"));
    }

    static void flags() {
        for (int flags : new int[] {ACC_FINAL | ACC_ABSTRACT, ACC_INTERFACE, ACC_ANNOTATION, ACC_MODULE}) {
            define("class flags", bytes(V17, flags, writer -> {}));
        }
        define("old interface", bytes(V1_4, ACC_INTERFACE | ACC_SUPER, writer -> {}));
        define("field flags", field(ACC_PUBLIC | ACC_PRIVATE, "f", "I", null));
        define("field flags", field(ACC_FINAL | ACC_VOLATILE, "f", "I", null));
        define("interface field", bytes(V17, Forge.INTERFACE, field(ACC_PUBLIC, "f", "I", null)));
        define("method flags", bare(ACC_ABSTRACT | ACC_STATIC, "m", "()V"));
        define("strict abstract", bare(ACC_ABSTRACT | ACC_STRICT, "m", "()V"));
        define("strict abstract", bytes(V16, ACC_PUBLIC, bare(ACC_ABSTRACT | ACC_STRICT, "m", "()V")));
        define("native constructor", bare(ACC_NATIVE, "<init>", "()V"));
        Consumer<MethodVisitor> empty = Assembly.of("return");
        define("initializer", method(0, "<clinit>", "()V", empty));
        define("old initializer", bytes(V1_6, ACC_PUBLIC, method(0, "<clinit>", "()V", empty)));
        define("default", bytes(V1_7, Forge.INTERFACE, method(ACC_PUBLIC, "m", "()V", empty)));
        define("default", bytes(V1_8, Forge.INTERFACE, method(ACC_PUBLIC, "m", "()V", empty)));
    }

    static void members() {
        define("field name", field(0, "a;b", "I", null));
        define("field type", field(0, "f", "V", null));
        define("fields", field(0, "f", "I", null).andThen(field(0, "f", "J", null)));
        define("fields", field(0, "f", "I", null).andThen(field(0, "f", "I", null)));
        define("constant", field(ACC_STATIC, "f", "J", 1));
        define("constant", field(ACC_STATIC, "f", "Ljava/lang/Object;", "text"));
        define("ignored constant", field(0, "f", "J", 1));
        define("method name", bare(ACC_NATIVE, "a<b", "()V"));
        define("methods", bare(ACC_NATIVE, "m", "()V").andThen(bare(ACC_NATIVE, "m", "()V")));
        String widest = "(" + "J".repeat(127) + "I)V";
        define("arguments", bare(ACC_NATIVE | ACC_STATIC, "m", widest));
        define("arguments", bare(ACC_NATIVE, "m", widest));
        define("no code", bare(0, "m", "()V"));
        define("native code", method(ACC_NATIVE, "m", "()V", Assembly.of("return")));
        define("locals", method(0, "m", "(J)V", Assembly.of("return")));
        define("range", method(0, "m", "()V", Assembly.of("try a a a, a:, return")));
        define("handler", method(0, "m", "()V", Assembly.of("try a b b, a:, return, b:")));
        define("variable", variable(1, "I", 1));
        define("variable", variable(1, "J", 1));
        define("variable", variable(1, "I", 2));
    }

    static void attributes() {
        define("own outer", writer -> writer.visitInnerClass("T", "T", "T", 0));
        define("inner flags", writer -> writer.visitInnerClass("T$I", "T", "I", ACC_INTERFACE));
        define("sealed final", bytes(V17, ACC_FINAL, writer -> writer.visitPermittedSubclass("U")));
        define("early sealed final", bytes(V16, ACC_FINAL, writer -> writer.visitPermittedSubclass("U")));
        define("component", writer -> writer.visitRecordComponent("a.b", "I", null));
    }

    public static void main(String[] args) {
        structure();
        constants();
        flags();
        members();
        attributes();
    }
}
