// jdk: 17 21
// flags: -Djava.security.manager=allow
// libraries: asm
import static org.objectweb.asm.Opcodes.*;

import java.security.Permission;
import org.objectweb.asm.Type;

/** A security manager may refuse a package, whichever loader has its classes. */
@SuppressWarnings("removal")
public class PackageAccess {
    public static void main(String[] args) throws Throwable {
        Forge library = new Forge(), forge = new Forge("user", library);
        library.type(ACC_PUBLIC, "secret/Thing", Forge.OBJECT);
        library.type(ACC_PUBLIC, "open/Thing", Forge.OBJECT);
        forge.type(ACC_PUBLIC, "Heir", "secret/Thing");
        System.setSecurityManager(new SecurityManager() {
            @Override
            public void checkPermission(Permission permission) {}

            @Override
            public void checkPackageAccess(String name) {
                if (name.equals("secret")) throw new SecurityException(name);
            }
        });
        Check.same(forge.loadClass("open.Thing"), forge.run("", code -> code.visitLdcInsn(Type.getObjectType("open/Thing"))));
        for (String name : new String[] {"secret/Thing", "[Lsecret/Thing;"}) {
            Check.thrown(SecurityException.class, () -> forge.run("", code -> code.visitLdcInsn(Type.getObjectType(name))));
        }
        Check.thrown(SecurityException.class, () -> forge.loadClass("Heir"));
        Check.thrown(SecurityException.class, () -> Class.forName("secret.Thing", false, forge));
    }
}
