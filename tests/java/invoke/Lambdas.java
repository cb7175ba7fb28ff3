// libraries: asm
// skip: gc

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.NotSerializableException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.lang.invoke.LambdaConversionException;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.RandomAccess;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.IntSupplier;
import java.util.function.IntToDoubleFunction;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.function.ToLongFunction;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** What a program can see of lambdas and method references, and the sites that the factory must refuse. */
public class Lambdas implements Opcodes {
    static final Handle FACTORY = new Handle(H_INVOKESTATIC, "java/lang/invoke/LambdaMetafactory", "metafactory",
            "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;"
                    + "Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodHandle;Ljava/lang/invoke/MethodType;)"
                    + "Ljava/lang/invoke/CallSite;", false);
    static boolean lazyIsInitialized;

    static class Lazy {
        static {
            lazyIsInitialized = true;
        }

        static void run() {}
    }

    interface Source {
        Object get();
    }

    interface TextSource {
        String get();
    }

    interface Both extends Source, TextSource {}

    interface WithDefault {
        private int secret() {
            return 7;
        }

        default IntSupplier reveal() {
            return () -> secret();
        }
    }

    static Runnable constant() {
        return () -> {};
    }

    static Supplier<String> capturing(long a, String b, double c, byte d) {
        return () -> a + b + c + d;
    }

    static void identityAndShape() throws Exception {
        Check.same(constant(), constant());
        Check.that(capturing(1, "", 2, (byte) 3) != capturing(1, "", 2, (byte) 3), "a capture makes a new object");
        Supplier<String> lambda = capturing(1, "b", 2, (byte) 3);
        Check.equal("1b2.03", lambda.get());
        Class<?> type = lambda.getClass();
        String number = Check.JDK == 17 ? "\\$\\d+" : "";
        Check.that(type.getName().matches("Lambdas\\$\\$Lambda" + number + "/0x[0-9a-f]{16}"), type.getName());
        Check.that(type.isHidden() && type.isSynthetic() && type.getCanonicalName() == null, "hidden and synthetic");
        Check.same(Lambdas.class, type.getNestHost());
        Check.same(Lambdas.class.getProtectionDomain(), type.getProtectionDomain());
        Check.equal(1, type.getDeclaredMethods().length);
        Check.equal(1, type.getDeclaredConstructors().length);
        Check.equal(0, constant().getClass().getDeclaredFields().length);
        Field first = type.getDeclaredField("arg$1");
        first.setAccessible(true);
        Check.equal(1L, first.get(lambda));
        Check.thrown(IllegalAccessException.class, () -> first.set(lambda, 2L));
        Supplier<MethodHandles.Lookup> lookup = MethodHandles::lookup;
        Check.same(lookup.getClass(), lookup.get().lookupClass());

        Runnable lazy = Lazy::run;
        Check.that(!lazyIsInitialized, "linking does not initialize the target's class");
        lazy.run();
        Check.that(lazyIsInitialized, "the call does");
    }

    @SuppressWarnings({"unchecked", "rawtypes"})
    static void adaptation() {
        Check.equal(2.0, ((IntToDoubleFunction) Math::sqrt).applyAsDouble(4));
        Check.equal(97L, ((ToLongFunction<Character>) Character::charValue).applyAsLong('a'));
        Check.equal("61", ((Function<Character, String>) Long::toHexString).apply('a'));
        Check.equal(3, ((BiFunction<Byte, Short, Object>) Integer::sum).apply((byte) 1, (short) 2));
        Check.equal(5L, ((LongSupplier) List.of(5).iterator()::next).getAsLong());
        Check.equal(List.of(4), ((IntFunction<List<Integer>>) List::of).apply(4));
        Check.equal("ab", ((Function<String, StringBuilder>) StringBuilder::new).apply("ab").toString());
        Check.equal(2, ((ToIntFunction<ArrayList<?>>) List::size).applyAsInt(new ArrayList<>(List.of(1, 2))));
        ((Consumer<String>) Long::parseLong).accept("1");
        Check.equal(7, new WithDefault() {}.reveal().getAsInt());
        Both both = () -> "bridged";
        Check.equal("bridged", ((Source) both).get());

        Function length = (Function<String, Integer>) String::length;
        Throwable cast = Check.thrown(ClassCastException.class, () -> length.apply(1));
        Check.that(cast.getStackTrace()[0].getMethodName().startsWith("lambda$adaptation"), "no frame of the proxy");
        Check.equal(null, Check.thrown(NullPointerException.class, () -> length.apply(null)).getMessage());
    }

    static Object copy(Object original) throws Exception {
        var bytes = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(bytes)) {
            out.writeObject(original);
        }
        return new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    static void serialization(long number, String text) throws Exception {
        Source marked = (Source & Serializable & RandomAccess) () -> text + number;
        Check.equal(List.of(Source.class, RandomAccess.class, Serializable.class), Arrays.asList(marked.getClass().getInterfaces()));
        Check.equal("x9", ((Source) copy(marked)).get());
        Check.equal("X", ((Source) copy((Source & Serializable) text::toUpperCase)).get());
        Check.equal("", ((Source) copy((Source & Serializable) String::new)).get());
        Check.equal(9L, ((Source) copy((Source & Serializable) List.of(number).iterator().next()::longValue)).get());
        Check.thrown(NotSerializableException.class, () -> copy(constant()));
    }

    /** Links a Function, or whatever `site` returns, in a version 52 class with a private `String m()`. */
    static Object link(String operands, String site, Handle target, String erased, String instantiated) throws Throwable {
        Forge forge = new Forge();
        forge.draft(V1_8, ACC_PUBLIC, "T", Forge.OBJECT).says(ACC_PRIVATE, "private").runs(Assembly.of(operands).andThen(
                code -> code.visitInvokeDynamicInsn("get", site, FACTORY, Type.getType(erased), target, Type.getType(instantiated))));
        return forge.run("T");
    }

    static void refused(String operands, String site, Handle target, String erased, String instantiated) {
        Throwable error = Check.thrown(BootstrapMethodError.class, () -> link(operands, site, target, erased, instantiated));
        Check.equal(LambdaConversionException.class, error.getCause().getClass());
    }

    static void otherCompilers() throws Throwable {
        String supplier = ")Ljava/util/function/Supplier;";
        String erased = "()Ljava/lang/Object;";
        String self = "new T, dup, invokespecial T <init> ()V";
        Handle special = new Handle(H_INVOKESPECIAL, "T", "m", Forge.TEXT, false);
        Check.equal("private", ((Supplier<?>) link(self, "(LT;" + supplier, special, erased, erased)).get());

        Handle trim = new Handle(H_INVOKEVIRTUAL, "java/lang/String", "trim", Forge.TEXT, false);
        refused(self, "(LT;" + supplier, trim, erased, erased);
        refused("nop", "(" + supplier, trim, erased, erased);
        refused("ldc a", "(Ljava/lang/String;)Ljava/lang/Number;", trim, erased, erased);
        refused("ldc a", "(Ljava/lang/String;" + supplier, trim, "()V", erased);
        String takesObject = "(Ljava/lang/Object;)Ljava/lang/Object;";
        refused("nop", "(" + supplier, trim, takesObject, takesObject);
        Handle abs = new Handle(H_INVOKESTATIC, "java/lang/Math", "abs", "(I)I", false);
        refused("lconst_0", "(J" + supplier, abs, erased, erased);
        refused("nop", "(" + supplier, abs, "(J)I", "(J)I");
        refused("iconst_0", "(I" + supplier, abs, erased, Forge.TEXT);

        Handle absent = new Handle(H_INVOKESTATIC, "java/lang/Math", "absent", erased, false);
        Check.thrown(NoSuchMethodError.class, () -> link("nop", "(" + supplier, absent, erased, erased));
        Handle hidden = new Handle(H_NEWINVOKESPECIAL, "java/lang/Math", "<init>", "()V", false);
        Check.thrown(IllegalAccessError.class, () -> link("nop", "(" + supplier, hidden, erased, erased));
        Check.thrown(NoClassDefFoundError.class, () -> link("ldc a", "(Ljava/lang/String;)LAbsent;", trim, erased, erased));
    }

    public static void main(String[] args) throws Throwable {
        identityAndShape();
        adaptation();
        serialization(9, "x");
        otherCompilers();
    }
}
