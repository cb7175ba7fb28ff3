// flags: -XX:SoftRefLRUPolicyMSPerMB=0
// libraries: asm
// skip: gc
import static org.objectweb.asm.Opcodes.*;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;

/** What keeps a class loaded, and what does not. */
public class Unloading {
    public abstract static class Service {
        public abstract String m();

        public abstract void enter();

        public abstract Object constant();
    }

    interface Keeper {
        Object keep(Class<?> type) throws Throwable;
    }

    static WeakReference<Class<?>> watched;
    static Object kept;

    /** Its static field holds an instance of it, which must not count as a use. */
    static Class<?> plugin() throws Exception {
        Forge forge = new Forge();
        forge.type(ACC_PUBLIC, "Plugin", "Unloading$Service").says(ACC_PUBLIC, "plugin")
                .field(ACC_PUBLIC | ACC_STATIC, "self", "Ljava/lang/Object;")
                .field(ACC_STATIC | ACC_FINAL, "CONSTANT", "Ljava/lang/Object;")
                .method(ACC_STATIC, "<clinit>", "()V", code -> {
                    Forge.create(code, "Plugin");
                    code.visitFieldInsn(PUTSTATIC, "Plugin", "CONSTANT", "Ljava/lang/Object;");
                    code.visitInsn(RETURN);
                })
                .method(ACC_PUBLIC, "constant", "()Ljava/lang/Object;", code -> {
                    code.visitFieldInsn(GETSTATIC, "Plugin", "CONSTANT", "Ljava/lang/Object;");
                    code.visitInsn(ARETURN);
                })
                .runs(code -> Forge.create(code, "java/lang/Error"))
                .method(ACC_PUBLIC, "enter", "()V", code -> {
                    code.visitMethodInsn(INVOKESTATIC, "Unloading", "checkIntact", "()V", false);
                    code.visitInsn(RETURN);
                });
        Class<?> type = forge.loadClass("Plugin");
        type.getField("self").set(null, type.getConstructor().newInstance());
        watched = new WeakReference<>(type);
        return type;
    }

    static boolean survives(int collections) throws InterruptedException {
        for (int i = 0; i < collections && !watched.refersTo(null); i++) {
            System.gc();
            if (i > 1) Thread.sleep(10);
        }
        return !watched.refersTo(null);
    }

    public static void checkIntact() throws Exception {
        Check.that(survives(2), "the class is kept");
        Check.equal("plugin", ((Service) watched.get().getField("self").get(null)).m());
    }

    static void keeps(String what, Keeper keeper) throws Throwable {
        kept = keeper.keep(plugin());
        checkIntact();
        if (kept instanceof Throwable) Check.equal("Plugin", ((Throwable) kept).getStackTrace()[0].getClassName());
        kept = null;
        Check.that(!survives(200), "the class goes with " + what);
    }

    static void doesNotKeep(String what, Keeper use) throws Throwable {
        kept = use.keep(plugin());
        Check.that(!survives(200), what + " does not keep the class");
    }

    static Object initiator(Class<?> type) throws Exception {
        WeakReference<Class<?>> weak = new WeakReference<>(type);
        ClassLoader loader = new ClassLoader(null) {
            @Override
            protected Class<?> findClass(String name) {
                return weak.get();
            }
        };
        Class.forName("Plugin", false, loader);
        return loader;
    }

    static Object constrained(Class<?> type) throws Throwable {
        Forge forge = (Forge) type.getClassLoader();
        forge.run("", code -> {
            code.visitInsn(ACONST_NULL);
            code.visitMethodInsn(INVOKESTATIC, "Unloading", "take", "(LCheck$Action;)Ljava/lang/Object;", false);
        });
        return null;
    }

    static Object constantOf(Service service) {
        return service.constant();
    }

    public static Object take(Check.Action action) {
        return action;
    }

    static MethodHandle hiddenMethod(String text, MethodHandles.Lookup.ClassOption... options) throws Exception {
        byte[] bytes = new Forge.Draft(V17, ACC_PUBLIC, "Ghost", Forge.OBJECT).says(ACC_PUBLIC | ACC_STATIC, text).bytes();
        MethodHandles.Lookup lookup = MethodHandles.lookup().defineHiddenClass(bytes, true, options);
        watched = new WeakReference<>(lookup.lookupClass());
        return lookup.findStatic(lookup.lookupClass(), "m", MethodType.methodType(String.class));
    }

    static final MutableCallSite SITE = new MutableCallSite(MethodType.methodType(String.class));
    static final MethodHandle INVOKER = SITE.dynamicInvoker();

    static void callOften(String expected) throws Throwable {
        for (int i = 0; i < 30_000; i++) Check.equal(expected, (String) INVOKER.invokeExact());
    }

    static void hiddenClasses() throws Throwable {
        hiddenMethod("strong", MethodHandles.Lookup.ClassOption.STRONG);
        Check.that(survives(2), "its loader keeps a strong hidden class");
        for (String text : new String[] {"first", "second"}) {
            SITE.setTarget(hiddenMethod(text));
            callOften(text);
            Check.that(survives(2), "a method handle keeps a hidden class");
            callOften(text);
            SITE.setTarget(MethodHandles.constant(String.class, "none"));
            Check.that(!survives(200), "code that has inlined a hidden class does not keep it");
        }
    }

    public static void main(String[] args) throws Throwable {
        keeps("its mirror", type -> type);
        keeps("its loader", Class::getClassLoader);
        keeps("an instance", type -> type.getConstructor().newInstance());
        keeps("an array", type -> Array.newInstance(type, 0, 0));
        keeps("a stack trace", type -> type.getMethod("run").invoke(null));
        keeps("a loader that initiated it", Unloading::initiator);
        // Only a frame, whose receiver is dead by then.
        ((Service) plugin().getConstructor().newInstance()).enter();

        doesNotKeep("a constraint", Unloading::constrained);
        doesNotKeep("a failed subtype test", type -> {
            Forge forge = (Forge) type.getClassLoader();
            forge.type(Forge.INTERFACE, "Marker", Forge.OBJECT);
            return forge.loadClass("Marker").isInstance("text");
        });
        for (int round = 0; round < 2; round++) {
            doesNotKeep("code that has inlined its constant", type -> {
                Service service = (Service) type.getConstructor().newInstance();
                for (int i = 0; i < 50_000; i++) Check.same(type, constantOf(service).getClass());
                return null;
            });
        }
        hiddenClasses();
        Check.that(ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount() >= 9, "unloaded classes are counted");
    }
}
