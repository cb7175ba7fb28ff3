// flags: -Xmx256m
// libraries: asm
// jdk: 17
// stress: no
// skip: reference cached interpreter baseline
import java.util.function.IntSupplier;

/** A chain of 1,000 classes, and 200 levels of interfaces in which every level doubles the paths to the top. */
public class DeepHierarchies implements org.objectweb.asm.Opcodes {
    static final String SUPPLIER = "java/util/function/IntSupplier";

    static Class<?> define(Forge loader, String name, Forge.Draft draft) throws Exception {
        loader.define(name, draft.bytes());
        return Class.forName(name, true, loader);
    }

    static void call(Class<?> type, Class<?> ancestor, int expected) throws Exception {
        IntSupplier object = (IntSupplier) type.getConstructor().newInstance();
        for (int i = 0; i < 100; i++) Check.that(ancestor.isInstance(object) && object.getAsInt() == expected, "dispatch");
    }

    public static void main(String[] args) throws Exception {
        int depth = args.length > 0 ? Integer.parseInt(args[0]) : 1000;
        Forge loader = new Forge();
        Class<?> middle = null;
        for (int i = 0; i < depth; i++) {
            Class<?> type = define(loader, "C" + i, new Forge.Draft(V17, ACC_PUBLIC, "C" + i, i == 0 ? Forge.OBJECT : "C" + (i - 1), SUPPLIER)
                    .field(0, "f" + i, i % 2 == 0 ? "I" : "Ljava/lang/Object;")
                    .method(ACC_PUBLIC, "m" + i, "()V", Assembly.of("return"))
                    .method(ACC_PUBLIC, "getAsInt", "()I", Assembly.of("sipush " + i + ", ireturn")));
            if (i <= depth / 2) middle = type;
            call(type, middle, i);
        }

        String[] above = {SUPPLIER};
        for (int level = 0; level < depth / 5; level++) {
            String[] pair = {"L" + level, "R" + level};
            define(loader, pair[0], new Forge.Draft(V17, Forge.INTERFACE, pair[0], Forge.OBJECT, above)
                    .method(ACC_PUBLIC, "getAsInt", "()I", Assembly.of("sipush " + level + ", ireturn")));
            define(loader, pair[1], new Forge.Draft(V17, Forge.INTERFACE, pair[1], Forge.OBJECT, above));
            call(define(loader, "D" + level, new Forge.Draft(V17, ACC_PUBLIC, "D" + level, Forge.OBJECT, pair)), loader.loadClass("R0"), level);
            above = pair;
        }
    }
}
