// collect-every: 100
// libraries: asm
import static org.objectweb.asm.Opcodes.*;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntSupplier;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;

/** Hot call sites and type tests must neither keep a dead class alive nor mistake a new one for it. */
public class CaseUnloadedCode {
    public interface Marked {}

    static final class Loader extends ClassLoader {
        /** Every generation has the same name, but its own answer, size and interfaces. */
        IntSupplier plugin(int generation) throws ReflectiveOperationException {
            String supplier = "java/util/function/IntSupplier";
            String[] interfaces = generation % 3 == 0
                    ? new String[] {"CaseUnloadedCode$Marked", supplier}
                    : new String[] {supplier};
            ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
            writer.visit(V17, ACC_PUBLIC, "Plugin", null, "java/lang/Object", interfaces);
            for (int i = 0; i < generation % 5; i++) writer.visitField(0, "f" + i, "J", null, null);
            MethodVisitor code = writer.visitMethod(ACC_PUBLIC, "<init>", "()V", null, null);
            code.visitVarInsn(ALOAD, 0);
            code.visitMethodInsn(INVOKESPECIAL, "java/lang/Object", "<init>", "()V", false);
            code.visitInsn(RETURN);
            code.visitMaxs(0, 0);
            code = writer.visitMethod(ACC_PUBLIC, "getAsInt", "()I", null, null);
            code.visitLdcInsn(generation);
            code.visitInsn(IRETURN);
            code.visitMaxs(0, 0);
            byte[] bytes = writer.toByteArray();
            Class<?> type = defineClass("Plugin", bytes, 0, bytes.length);
            return (IntSupplier) type.getConstructor().newInstance();
        }
    }

    static final List<WeakReference<Class<?>>> classes = new ArrayList<>();

    static int use(Object plugin) {
        int answer = ((IntSupplier) plugin).getAsInt();
        return plugin instanceof Marked ? -answer : answer;
    }

    static long exercise(int generation, int calls) throws ReflectiveOperationException {
        Object plugin = new Loader().plugin(generation);
        classes.add(new WeakReference<>(plugin.getClass()));
        long sum = 0;
        for (int i = 0; i < calls; i++) sum += use(plugin);
        return sum;
    }

    static long alive() {
        return classes.stream().filter(reference -> !reference.refersTo(null)).count();
    }

    public static void main(String[] args) throws Exception {
        // At first each class dies before the next is loaded, so the sites stay monomorphic.
        for (int generation = 1; generation <= 9; generation++) {
            System.out.println(generation + ": " + exercise(generation, 1_000_000));
            System.gc();
        }
        long sum = 0;
        for (int generation = 10; generation <= 1_000; generation++) {
            sum = sum * 31 + exercise(generation, 1_000);
            if (generation % 100 == 0) {
                System.out.println(generation + ": " + sum);
                System.gc();
            }
        }
        for (int attempt = 0; attempt < 100 && alive() > 0; attempt++) {
            Thread.sleep(20);
            System.gc();
        }
        System.out.println("classes alive: " + alive() + " of " + classes.size());
    }
}
