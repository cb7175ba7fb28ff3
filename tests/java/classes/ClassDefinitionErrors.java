// jdk: 17 21
// libraries: asm
import static org.objectweb.asm.Opcodes.*;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.util.Arrays;

/** What defining a class refuses, and how hidden classes and nests look. */
public class ClassDefinitionErrors {
    static final String OBJECT = Forge.OBJECT;

    public static void main(String[] args) throws Throwable {
        supertypes();
        sealedTypes();
        names();
        nests();
        hiddenClasses();
    }

    static void load(Forge forge, String name) {
        Forge.show(name, () -> Class.forName(name, true, forge));
    }

    static void supertypes() {
        Forge forge = new Forge();
        forge.type(ACC_PUBLIC, "Ring1", "Ring2");
        forge.type(ACC_PUBLIC, "Ring2", "Ring1");
        forge.type(Forge.INTERFACE, "OwnInterface", OBJECT, "OwnInterface");
        forge.type(ACC_PUBLIC, "Orphan", "p/Missing");
        forge.type(ACC_PUBLIC, "OfFinal", "java/lang/String");
        forge.type(ACC_PUBLIC, "OfInterface", "java/lang/Runnable");
        forge.type(ACC_PUBLIC, "ImplementsClass", OBJECT, "java/lang/Thread");
        forge.type(ACC_ABSTRACT, "p/Shy", OBJECT);
        forge.type(ACC_PUBLIC, "OfShy", "p/Shy");
        forge.type(ACC_INTERFACE | ACC_ABSTRACT, "p/ShyInterface", OBJECT);
        forge.type(ACC_PUBLIC, "OfShyInterface", OBJECT, "p/ShyInterface");
        forge.type(ACC_PUBLIC, "OfInternal", "jdk/internal/misc/VM");
        forge.type(ACC_PUBLIC, "OfInternalInterface", OBJECT, "sun/nio/ch/Interruptible");
        forge.type(ACC_PUBLIC, "OfMagic", "jdk/internal/reflect/MagicAccessorImpl");
        forge.type(ACC_PUBLIC, "p/Final", OBJECT).says(ACC_PUBLIC | ACC_FINAL, "final");
        forge.type(ACC_PUBLIC, "Overrider", "p/Final").says(ACC_PUBLIC, "other");
        forge.type(ACC_PUBLIC, "p/LocalFinal", OBJECT).says(ACC_FINAL, "final");
        forge.type(ACC_PUBLIC, "Stranger", "p/LocalFinal").says(ACC_PUBLIC, "other");
        forge.type(ACC_PUBLIC, "p/Neighbour", "p/LocalFinal").says(ACC_PUBLIC, "other");
        for (String name : new String[] {"Ring1", "Ring1", "OwnInterface", "Orphan", "OfFinal", "OfInterface",
                "ImplementsClass", "OfShy", "OfShyInterface", "OfInternal", "OfInternalInterface", "OfMagic",
                "Overrider", "Stranger", "p.Neighbour"}) {
            load(forge, name);
        }
    }

    static void sealedTypes() {
        Forge forge = new Forge();
        Forge.Draft sealed = forge.type(ACC_PUBLIC, "p/Sealed", OBJECT);
        for (String name : new String[] {"p/Listed", "q/Listed", "q/Local"}) sealed.writer.visitPermittedSubclass(name);
        forge.type(Forge.INTERFACE, "p/Closed", OBJECT).writer.visitPermittedSubclass("p/Listed");
        forge.type(0, "p/Listed", "p/Sealed", "p/Closed");
        forge.type(ACC_PUBLIC, "q/Listed", "p/Sealed");
        forge.type(0, "q/Local", "p/Sealed");
        forge.type(ACC_PUBLIC, "p/Unlisted", "p/Sealed");
        forge.type(ACC_PUBLIC, "p/Implementor", OBJECT, "p/Closed");
        forge.type(Forge.INTERFACE, "p/Extender", OBJECT, "p/Closed");
        for (String name : new String[] {"p.Listed", "q.Listed", "q.Local", "p.Unlisted", "p.Implementor", "p.Extender"}) {
            load(forge, name);
        }
        Forge other = new Forge("other", forge);
        other.type(ACC_PUBLIC, "q/Listed", "p/Sealed");
        load(other, "q.Listed");
    }

    static void names() {
        Forge forge = new Forge();
        byte[] bytes = new Forge.Draft(V17, ACC_PUBLIC, "p/Once", OBJECT).bytes();
        Forge.show("wrong name", () -> forge.define("Once", bytes));
        Forge.show("no name", () -> forge.define(null, bytes));
        Forge.show("twice", () -> forge.define("p.Once", bytes));
        Forge.show("java", () -> forge.define(null, new Forge.Draft(V17, ACC_PUBLIC, "java/lang/Mine", OBJECT).bytes()));
        for (String name : new String[] {"", "int", "[I", "[V", "[", "[[Lp.Once;", "[Lp.Once", "[Lp.Absent;", "p/Once",
                "Lp.Once;", "[L[I;"}) {
            Forge.show("forName", () -> Class.forName(name, false, forge));
            Forge.show("boot forName", () -> Class.forName(name, false, null));
        }
        Check.thrown(ClassNotFoundException.class, () -> Class.forName("[".repeat(256) + "I"));
        for (Class<?> answer : new Class<?>[] {null, String.class}) {
            ClassLoader liar = new ClassLoader() {
                @Override
                public Class<?> loadClass(String name) {
                    return answer;
                }
            };
            Forge.show("liar", () -> Class.forName("p.Wanted", false, liar));
        }
    }

    static void nests() {
        Forge forge = new Forge();
        Forge.Draft host = forge.type(ACC_PUBLIC, "p/Host", OBJECT).says(ACC_PRIVATE, "secret");
        for (String name : new String[] {"p/Member", "q/Foreign", "p/Absent", "p/Disloyal"}) host.writer.visitNestMember(name);
        String[][] claims = {{"p/Member", "p/Host"}, {"p/Unlisted", "p/Host"}, {"q/Foreign", "p/Host"},
                {"p/Disloyal", "p/Nowhere"}};
        for (String[] claim : claims) {
            forge.type(ACC_PUBLIC, claim[0], OBJECT).runs(code -> {
                Forge.create(code, "p/Host");
                code.visitMethodInsn(INVOKEVIRTUAL, "p/Host", "m", Forge.TEXT, false);
            }).writer.visitNestHost(claim[1]);
        }
        for (String[] claim : claims) {
            String name = claim[0].replace('/', '.');
            Forge.show(name, () -> forge.run(name));
            Forge.show("host", () -> forge.loadClass(name).getNestHost());
        }
        Forge.show("members", () -> Arrays.toString(forge.loadClass("p.Member").getNestMembers()));
    }

    private static String secret() {
        return "secret";
    }

    static void hiddenClasses() throws Throwable {
        byte[] bytes = new Forge.Draft(V17, ACC_PUBLIC, "Ghost", OBJECT).runs(code -> {
            Forge.create(code, "Ghost");
            code.visitMethodInsn(INVOKESTATIC, "ClassDefinitionErrors", "secret", Forge.TEXT, false);
        }).bytes();
        Lookup lookup = MethodHandles.lookup();
        Class<?> mate = lookup.defineHiddenClass(bytes, true, Lookup.ClassOption.NESTMATE).lookupClass();
        Class<?> loner = lookup.defineHiddenClass(bytes, true).lookupClass();
        Forge.show("mate", () -> mate + " " + mate.getNestHost() + " " + mate.getMethod("run").invoke(null));
        Forge.show("loner", () -> loner.getMethod("run").invoke(null));
        Forge.show("array", () -> mate.arrayType() + " " + mate.arrayType().isHidden() + " " + mate.descriptorString().length());
        Forge.show("by name", () -> Class.forName(mate.getName()));
        Forge.show("by plain name", () -> Class.forName("Ghost"));
        Forge.show("distinct", () -> !mate.getName().equals(loner.getName()));
    }
}
