// collect-every: 500
// flags: -XX:MaxMetaspaceSize=16m
// libraries: asm
import static org.objectweb.asm.Opcodes.*;

import java.util.ArrayList;
import java.util.List;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;

/** Live classes past the metaspace limit must raise OutOfMemoryError; dead ones must make room. */
public class CaseOutOfMetaspace {
    /** This many copies of the class hold about five times the limit in bytecode alone. */
    static final int COPIES = 1_500;

    static final class Loader extends ClassLoader {
        /** Each copy has its own code, so that copies cannot share their storage. */
        Class<?> define(int copy) {
            ClassWriter writer = new ClassWriter(0);
            writer.visit(V17, ACC_PUBLIC, "Bulky", null, "java/lang/Object", null);
            MethodVisitor code = writer.visitMethod(ACC_PUBLIC | ACC_STATIC, "sum", "()I", null, null);
            code.visitInsn(ICONST_0);
            for (int i = 0; i < 14_000; i++) {
                code.visitIntInsn(SIPUSH, copy + i);
                code.visitInsn(IADD);
            }
            code.visitInsn(IRETURN);
            code.visitMaxs(2, 0);
            byte[] bytes = writer.toByteArray();
            return defineClass("Bulky", bytes, 0, bytes.length);
        }
    }

    static Object call(Class<?> type) throws ReflectiveOperationException {
        return type.getMethod("sum").invoke(null);
    }

    static void hoard() {
        List<Class<?>> kept = new ArrayList<>();
        try {
            for (int copy = 0; copy < COPIES; copy++) kept.add(new Loader().define(copy));
            System.out.println("kept classes: " + kept.size());
        } catch (OutOfMemoryError e) {
            kept.clear();
            System.out.println("kept classes: " + e);
        }
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        Class<?> first = new Loader().define(0);
        System.out.println("before: " + call(first));
        for (int round = 1; round <= 2; round++) {
            hoard();
            System.out.println("old class: " + call(first) + ", new: " + call(new Loader().define(round)));
        }
        for (int copy = 1; copy <= COPIES; copy++) {
            Class<?> dropped = new Loader().define(copy);
            if (copy % 500 == 0) System.out.println("dropped " + copy + ": " + call(dropped));
        }
    }
}
