// libraries: asm
import static org.objectweb.asm.Opcodes.*;

/** JVMS 5.3.4: two loaders that each have a class named Shared may not pass one to each other. */
public class LoaderConstraints {
    static final String OBJECT = Forge.OBJECT, GIVES = "()LShared;";

    static Forge.Draft gives(Forge.Draft draft, int flags, String name) {
        return draft.method(ACC_PUBLIC | flags, name, GIVES, code -> {
            code.visitInsn(ACONST_NULL);
            code.visitInsn(ARETURN);
        });
    }

    static Object use(Forge inner, String kind) throws Throwable {
        return switch (kind) {
            case "field" -> inner.run("", code -> code.visitFieldInsn(GETSTATIC, "Library", "all", "[LShared;"));
            case "method" -> inner.run("", code -> code.visitMethodInsn(INVOKESTATIC, "Library", "make", GIVES, false));
            default -> Class.forName(kind, true, inner);
        };
    }

    static Forge loaders(boolean disagree) {
        Forge outer = new Forge("outer", null), inner = new Forge("inner", outer);
        outer.type(ACC_PUBLIC, "Shared", OBJECT);
        if (disagree) inner.type(ACC_PUBLIC, "Shared", OBJECT);
        gives(gives(outer.type(ACC_PUBLIC, "Library", OBJECT), ACC_STATIC, "make"), 0, "get")
                .field(ACC_PUBLIC | ACC_STATIC, "all", "[LShared;");
        outer.type(Forge.INTERFACE, "Source", OBJECT).method(ACC_PUBLIC | ACC_ABSTRACT, "get", GIVES, null);
        inner.type(Forge.INTERFACE, "OwnSource", OBJECT).method(ACC_PUBLIC | ACC_ABSTRACT, "get", GIVES, null);
        gives(inner.type(ACC_PUBLIC, "Overrides", "Library"), 0, "get");
        gives(inner.type(ACC_PUBLIC, "Implements", OBJECT, "Source"), 0, "get");
        inner.type(ACC_PUBLIC, "Inherits", "Library", "OwnSource");
        return inner;
    }

    public static void main(String[] args) throws Throwable {
        for (String kind : new String[] {"field", "method", "Overrides", "Implements", "Inherits"}) {
            Forge loadedFirst = loaders(true), usedFirst = loaders(true), agreeing = loaders(false);
            Forge.show(kind + " after loading", () -> {
                Class.forName("Shared", false, loadedFirst);
                Class.forName("Shared", false, loadedFirst.getParent());
                return use(loadedFirst, kind);
            });
            for (Forge inner : new Forge[] {usedFirst, agreeing}) {
                use(inner, kind);
                Forge.show("loading after " + kind, () -> Class.forName("Shared", false, inner.getParent())
                        == Class.forName("Shared", false, inner));
            }
        }
    }
}
