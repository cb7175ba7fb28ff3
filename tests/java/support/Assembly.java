import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/**
 * Bytecode as text, with commas between statements: {@code "iload 0, ifeq end, iinc 0 1, end:, frame I /, return"}.
 * Besides instructions and labels there are {@code try FROM TO HANDLER [TYPE]}, {@code nops COUNT} and
 * {@code frame LOCALS / STACK}, whose types are I, F, J, D, top, null, this, {@code @label} or a class name.
 */
public final class Assembly implements Opcodes {
    private final Map<String, Label> labels = new HashMap<>();
    private final MethodVisitor code;

    private Assembly(MethodVisitor code) {
        this.code = code;
    }

    public static Consumer<MethodVisitor> of(String text) {
        return code -> {
            Assembly assembly = new Assembly(code);
            for (String statement : text.split(",")) assembly.add(statement.trim().split(" "));
        };
    }

    private Label label(String name) {
        return labels.computeIfAbsent(name, unused -> new Label());
    }

    private Object[] types(String[] words, int from, int to) {
        Object[] types = new Object[to - from];
        for (int i = from; i < to; i++) {
            types[i - from] = switch (words[i]) {
                case "I" -> INTEGER;
                case "F" -> FLOAT;
                case "J" -> LONG;
                case "D" -> DOUBLE;
                case "top" -> TOP;
                case "null" -> NULL;
                case "this" -> UNINITIALIZED_THIS;
                default -> words[i].startsWith("@") ? label(words[i].substring(1)) : words[i];
            };
        }
        return types;
    }

    private void add(String[] words) {
        if (words[0].endsWith(":")) {
            code.visitLabel(label(words[0].substring(0, words[0].length() - 1)));
        } else if (words[0].equals("try")) {
            code.visitTryCatchBlock(label(words[1]), label(words[2]), label(words[3]), words.length > 4 ? words[4] : null);
        } else if (words[0].equals("nops")) {
            for (int i = Integer.parseInt(words[1]); i > 0; i--) code.visitInsn(NOP);
        } else if (words[0].equals("frame")) {
            int slash = Arrays.asList(words).indexOf("/");
            code.visitFrame(F_NEW, slash - 1, types(words, 1, slash), words.length - slash - 1,
                    types(words, slash + 1, words.length));
        } else {
            instruction(opcode(words[0]), words);
        }
    }

    private static int opcode(String name) {
        try {
            return Opcodes.class.getField(name.toUpperCase(Locale.ROOT)).getInt(null);
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException(name, e);
        }
    }

    private void instruction(int opcode, String[] words) {
        if (words.length == 1) {
            code.visitInsn(opcode);
        } else if (opcode == LDC) {
            code.visitLdcInsn(words[1].equals("class") ? Type.getObjectType(words[2]) : words[1]);
        } else if (opcode == BIPUSH || opcode == SIPUSH || opcode == NEWARRAY) {
            code.visitIntInsn(opcode, Integer.parseInt(words[1]));
        } else if (opcode <= ASTORE || opcode == RET) {
            code.visitVarInsn(opcode, Integer.parseInt(words[1]));
        } else if (opcode == IINC) {
            code.visitIincInsn(Integer.parseInt(words[1]), Integer.parseInt(words[2]));
        } else if (opcode <= JSR || opcode >= IFNULL) {
            code.visitJumpInsn(opcode, label(words[1]));
        } else if (opcode == TABLESWITCH) {
            Label[] cases = Arrays.stream(words).skip(2).map(this::label).toArray(Label[]::new);
            code.visitTableSwitchInsn(0, cases.length - 1, label(words[1]), cases);
        } else if (opcode <= PUTFIELD) {
            code.visitFieldInsn(opcode, words[1], words[2], words[3]);
        } else if (opcode <= INVOKEINTERFACE) {
            code.visitMethodInsn(opcode, words[1], words[2], words[3], opcode == INVOKEINTERFACE || words.length > 4);
        } else if (opcode == MULTIANEWARRAY) {
            code.visitMultiANewArrayInsn(words[1], Integer.parseInt(words[2]));
        } else {
            code.visitTypeInsn(opcode, words[1]);
        }
    }
}
