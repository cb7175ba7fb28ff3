// libraries: asm
import static org.objectweb.asm.Opcodes.*;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;

/** Random stack shuffles, stores and calls must leave what a model of the stack says, wherever a tier keeps a slot. */
public class OperandStack {
    /** Far enough up to need the wide forms of the instructions. */
    static final int[] LOCALS = {1, 2, 3, 4, 300, 301};

    public static int mix(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j) {
        return Arrays.hashCode(new int[] {a, b, c, d, e, f, g, h, i, j});
    }

    static int pop(List<Integer> stack) {
        return stack.remove(stack.size() - 1);
    }

    static void step(Random random, MethodVisitor code, List<Integer> stack, int[] locals) {
        int top = stack.size();
        int local = LOCALS[random.nextInt(LOCALS.length)];
        switch (top < 4 ? random.nextInt(2) : random.nextInt(10)) {
            case 0 -> {
                int constant = random.nextInt() >> random.nextInt(32);
                code.visitLdcInsn(constant);
                stack.add(constant);
            }
            case 1 -> {
                code.visitVarInsn(ILOAD, local);
                stack.add(locals[local]);
            }
            case 2 -> {
                code.visitVarInsn(ISTORE, local);
                locals[local] = pop(stack);
            }
            case 3 -> {
                int increment = (short) random.nextInt() >> random.nextInt(16);
                code.visitIincInsn(local, increment);
                locals[local] += increment;
            }
            case 4, 5 -> {
                int form = random.nextInt(6);
                int count = 1 + form / 3;
                code.visitInsn(DUP + form);
                stack.addAll(top - count - form % 3, new ArrayList<>(stack.subList(top - count, top)));
            }
            case 6 -> {
                code.visitInsn(SWAP);
                Collections.swap(stack, top - 1, top - 2);
            }
            case 7 -> {
                code.visitInsn(ISUB);
                int right = pop(stack);
                stack.add(pop(stack) - right);
            }
            case 8 -> {
                Label next = new Label();
                code.visitJumpInsn(IFEQ, next);
                code.visitLabel(next);
                pop(stack);
            }
            default -> {
                if (top < 10) return;
                code.visitMethodInsn(INVOKESTATIC, "OperandStack", "mix", "(IIIIIIIIII)I", false);
                int hash = stack.subList(top - 10, top).hashCode();
                stack.subList(top - 10, top).clear();
                stack.add(hash);
            }
        }
    }

    static int generate(Random random, MethodVisitor code) {
        List<Integer> stack = new ArrayList<>();
        int[] locals = new int[302];
        for (int local : LOCALS) {
            code.visitVarInsn(ILOAD, 0);
            code.visitVarInsn(ISTORE, local);
            locals[local] = -7;
        }
        for (int i = 0; i < 150; i++) step(random, code, stack, locals);
        int result = pop(stack);
        while (!stack.isEmpty()) {
            code.visitIntInsn(BIPUSH, 31);
            code.visitInsn(IMUL);
            code.visitInsn(IADD);
            result = result * 31 + pop(stack);
        }
        code.visitInsn(IRETURN);
        return result;
    }

    public static void main(String[] args) throws Exception {
        Random random = new Random(1);
        Forge forge = new Forge();
        Forge.Draft draft = forge.draft(V1_5, ACC_PUBLIC, "Shuffles", Forge.OBJECT);
        int[] expected = new int[40];
        for (int i = 0; i < expected.length; i++) {
            int index = i;
            draft.method(ACC_PUBLIC | ACC_STATIC, "m" + i, "(I)I", code -> expected[index] = generate(random, code));
        }
        Class<?> shuffles = Class.forName("Shuffles", true, forge);
        for (int i = 0; i < expected.length; i++) {
            Method method = shuffles.getMethod("m" + i, int.class);
            for (int call = 0; call < 3; call++) Check.equal(expected[i], method.invoke(null, -7));
        }
    }
}
