import java.io.Serializable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** What java.lang.Class says about nested, sealed, record, array, primitive and hidden classes. */
public class ClassQueries {
    protected static final class Member<T extends Comparable<T>> implements Supplier<T>, Serializable {
        private static final long serialVersionUID = 1;

        @Override
        public T get() throws IllegalStateException {
            return null;
        }
    }

    private sealed interface Shape permits Square, Circle {}

    record Square(int side, List<String> tags) implements Shape {}

    enum Circle implements Shape {
        UNIT {}
    }

    static final Object IN_INITIALIZER = new Object() {};

    static void modifiers() {
        Check.equal("protected static final", Modifier.toString(Member.class.getModifiers()));
        Check.equal("protected abstract final", Modifier.toString(Member[][].class.getModifiers()));
        Check.equal("private abstract static interface", Modifier.toString(Shape.class.getModifiers()));
        Check.equal("public abstract final", Modifier.toString(int.class.getModifiers()));
        Check.equal("public abstract final", Modifier.toString(int[].class.getModifiers()));
        Check.equal(Modifier.PUBLIC, ClassQueries.class.getModifiers());
        Class<?>[] types = {Member.class, Shape.class, int.class};
        int[] expected = {Member.class.getModifiers(), Shape.class.getModifiers(), int.class.getModifiers()};
        for (int i = 0; i < 30_000; i++) Check.that(types[i % 3].getModifiers() == expected[i % 3], "the same when hot");
        Check.that(Circle.class.isEnum() && !Circle.UNIT.getClass().isEnum(), "only the enum itself is one");
        Check.that(!Shape[].class.isInterface(), "an array of an interface is not one");
    }

    static void supertypes() {
        Check.equal(null, Shape.class.getSuperclass());
        Check.equal(null, Object.class.getSuperclass());
        Check.equal(null, void.class.getSuperclass());
        Check.equal(Object.class, String[].class.getSuperclass());
        Check.equal(List.of(Cloneable.class, Serializable.class), List.of(int[].class.getInterfaces()));
        Check.equal(List.of(Supplier.class, Serializable.class), List.of(Member.class.getInterfaces()));
        Check.that(Object.class.isAssignableFrom(Shape.class), "an interface is an Object");
        Check.that(Serializable[].class.isAssignableFrom(int[][].class), "arrays are covariant");
        Check.that(!Object.class.isAssignableFrom(int.class), "a primitive is no Object");
        Check.that(!long.class.isAssignableFrom(int.class), "primitives do not widen here");
        Check.that(!int.class.isInstance(1) && !Object.class.isInstance(null), "neither is an instance");
        Check.thrown(NullPointerException.class, () -> Object.class.isAssignableFrom(null));
    }

    static void nesting() throws Exception {
        class Local {}
        Check.equal(Set.of(Member.class, Shape.class, Square.class, Circle.class),
                Set.of(ClassQueries.class.getDeclaredClasses()));
        Check.equal(ClassQueries.class, Member.class.getDeclaringClass());
        Check.equal(null, Local.class.getDeclaringClass());
        Check.equal("Local", Local.class.getSimpleName());
        Check.equal(ClassQueries.class.getDeclaredMethod("nesting"), Local.class.getEnclosingMethod());
        Check.equal("", IN_INITIALIZER.getClass().getSimpleName());
        Check.equal(null, IN_INITIALIZER.getClass().getEnclosingMethod());
        Check.equal(ClassQueries.class, IN_INITIALIZER.getClass().getEnclosingClass());
        Check.equal("ClassQueries.Member[]", Member[].class.getCanonicalName());
        Check.equal(List.of(Square.class, Circle.class), List.of(Shape.class.getPermittedSubclasses()));
        Check.equal(null, Member.class.getPermittedSubclasses());
    }

    static void members() throws Exception {
        Set<String> methods = Arrays.stream(Member.class.getDeclaredMethods())
                .map(method -> method.toGenericString() + (method.isBridge() ? " bridge" : ""))
                .collect(Collectors.toSet());
        Check.equal(Set.of("public T ClassQueries$Member.get() throws java.lang.IllegalStateException",
                "public java.lang.Object ClassQueries$Member.get() bridge"),
                methods);
        Check.equal("java.lang.Comparable<T>", Member.class.getTypeParameters()[0].getBounds()[0].getTypeName());
        Check.equal(0, int[].class.getDeclaredMethods().length + int.class.getDeclaredFields().length);
        Check.thrown(NoSuchFieldException.class, () -> Module.class.getDeclaredField("vmModule"));

        RecordComponent[] components = Square.class.getRecordComponents();
        Check.equal("[int side, java.util.List tags]", Arrays.toString(components));
        Check.equal("java.util.List<java.lang.String>", components[1].getGenericType().getTypeName());
        Check.equal(3, components[0].getAccessor().invoke(new Square(3, List.of())));
        Check.equal("tags", Square.class.getDeclaredConstructors()[0].getParameters()[1].getName());
        Check.equal(null, Member.class.getRecordComponents());
    }

    static void hidden() {
        Runnable lambda = () -> {};
        Class<?> type = lambda.getClass();
        Check.that(type.isHidden() && type.isSynthetic() && !Member.class.isHidden(), "a lambda's class is hidden");
        Check.equal(null, type.getCanonicalName());
        Check.equal(List.of("run"), Arrays.stream(type.getDeclaredMethods()).map(Method::getName).toList());
        Check.equal(ClassQueries.class.getProtectionDomain(), type.getProtectionDomain());
    }

    public static void main(String[] args) throws Exception {
        modifiers();
        supertypes();
        nesting();
        members();
        hidden();
    }
}
