// jdk: 17 21
// flags: -Djava.security.manager=allow
import java.security.AccessControlContext;
import java.security.AccessControlException;
import java.security.AccessController;
import java.security.Permission;
import java.security.Policy;
import java.security.PrivilegedAction;
import java.security.ProtectionDomain;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/** A security manager sees every protection domain on the stack, down to the newest doPrivileged. */
@SuppressWarnings("removal")
public class AccessControl {
    /** Defined a second time, in a domain that has no permissions. */
    public static class Untrusted implements Predicate<BooleanSupplier> {
        @Override
        public boolean test(BooleanSupplier action) {
            return action.getAsBoolean();
        }
    }

    static final ProtectionDomain NOTHING = new ProtectionDomain(null, null);

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length, NOTHING);
        }
    }

    static class Manager extends SecurityManager {
        List<Class<?>> context() {
            return List.of(getClassContext());
        }
    }

    static boolean allowed() {
        try {
            System.getProperty("user.home");
            return true;
        } catch (AccessControlException e) {
            return false;
        }
    }

    static boolean privileged(AccessControlContext context) {
        return AccessController.doPrivileged((PrivilegedAction<Boolean>) AccessControl::allowed, context);
    }

    static boolean allowedInNewThread() {
        boolean[] answer = {true};
        Thread thread = new Thread(() -> answer[0] = allowed());
        thread.start();
        try {
            thread.join();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        return answer[0];
    }

    @SuppressWarnings("unchecked")
    public static void main(String[] args) throws Exception {
        Class<?> type =
                new Loader().define(AccessControl.class.getResourceAsStream("AccessControl$Untrusted.class").readAllBytes());
        Check.equal(NOTHING, type.getProtectionDomain());
        var untrusted = (Predicate<BooleanSupplier>) type.getConstructor().newInstance();
        Policy.setPolicy(new Policy() {
            @Override
            public boolean implies(ProtectionDomain domain, Permission permission) {
                return domain != NOTHING;
            }
        });
        Manager manager = new Manager();
        System.setSecurityManager(manager);

        Check.equal(List.of(Manager.class, AccessControl.class), manager.context());
        Check.equal(true, allowedInNewThread());
        Check.equal(false, untrusted.test(AccessControl::allowedInNewThread));
        var restricted = new AccessControlContext(new ProtectionDomain[] {NOTHING});
        for (int i = 0; i < 2_000; i++) {
            Check.equal(true, allowed());
            Check.equal(false, untrusted.test(AccessControl::allowed));
            Check.equal(true, untrusted.test(() -> privileged(null)));
            Check.equal(false, privileged(restricted));
        }
    }
}
