// libraries: asm
import static org.objectweb.asm.Opcodes.*;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;

/** A frame may release its locks in any order, but may neither keep one past its end nor release its caller's. */
public class UnbalancedLocks {
    /** Each step is a monitor instruction and the argument that it applies to. */
    static Method locking(int... steps) throws ReflectiveOperationException {
        Forge forge = new Forge();
        forge.type(ACC_PUBLIC, "Locker", Forge.OBJECT)
                .method(ACC_PUBLIC | ACC_STATIC, "m", "(Ljava/lang/Object;Ljava/lang/Object;)V", code -> {
                    for (int i = 0; i < steps.length; i += 2) {
                        code.visitVarInsn(ALOAD, steps[i + 1]);
                        code.visitInsn(steps[i]);
                    }
                    code.visitInsn(RETURN);
                });
        return Class.forName("Locker", true, forge).getMethod("m", Object.class, Object.class);
    }

    static void refused(Method method, Object first, Object second) {
        Throwable cause = Check.thrown(InvocationTargetException.class, () -> method.invoke(null, first, second)).getCause();
        Check.equal(IllegalMonitorStateException.class, cause.getClass());
    }

    public static void main(String[] args) throws Exception {
        Method crossed = locking(MONITORENTER, 0, MONITORENTER, 1, MONITOREXIT, 0, MONITOREXIT, 1);
        Method keeps = locking(MONITORENTER, 0);
        Method steals = locking(MONITOREXIT, 0);
        Object first = new Object();
        Object second = new Object();
        for (int i = 0; i < 4; i++) {
            crossed.invoke(null, first, second);
            refused(keeps, first, second);
            Check.that(!Thread.holdsLock(first) && !Thread.holdsLock(second), "a lock was left held");
            synchronized (first) {
                refused(steals, first, second);
                Check.that(Thread.holdsLock(first), "the caller's lock was released");
            }
        }
    }
}
