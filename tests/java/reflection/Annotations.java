import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;

/** Annotations in every position, with an element of every kind of constant. */
public class Annotations {
    @Inherited
    @Retention(RetentionPolicy.RUNTIME)
    @interface Everything {
        byte tiny() default -1;

        char letter() default '\u20ac';

        long wide() default Long.MIN_VALUE;

        float ratio() default 0.5f;

        double precise() default -0.0;

        String text() default "nul \0 and \ud83d\ude00";

        Class<?> type() default int[].class;

        ElementType[] places() default {ElementType.FIELD, ElementType.METHOD};

        int value() default 0;
    }

    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.TYPE_USE)
    @interface OnType {
        int value();
    }

    @interface NotKept {}

    @Everything(1)
    @NotKept
    abstract static class Base extends @OnType(2) ArrayList<String> {
        private static final long serialVersionUID = 1;

        @Everything(3) @OnType(4) String field;

        @Everything(5)
        Base(@Everything(6) int size) {}

        @Everything(7)
        abstract @OnType(8) String method(int plain, @Everything(9) int marked);
    }

    abstract static class Derived extends Base {
        private static final long serialVersionUID = 1;

        Derived() {
            super(0);
        }
    }

    record Pair(@Everything(10) int first, @OnType(11) int second) {}

    public static void main(String[] args) throws Exception {
        Check.equal(1, Base.class.getAnnotations().length);
        Everything all = Derived.class.getAnnotation(Everything.class);
        Check.equal(1, all.value());
        Check.equal((byte) -1, all.tiny());
        Check.equal('\u20ac', all.letter());
        Check.equal(Long.MIN_VALUE, all.wide());
        Check.equal(0.5f, all.ratio());
        Check.equal(-0.0, all.precise());
        Check.equal("nul \0 and \ud83d\ude00", all.text());
        Check.equal(int[].class, all.type());
        Check.equal("[FIELD, METHOD]", Arrays.toString(all.places()));

        Check.equal(2, Base.class.getAnnotatedSuperclass().getAnnotation(OnType.class).value());
        var field = Base.class.getDeclaredField("field");
        Check.equal(3, field.getAnnotation(Everything.class).value());
        Check.equal(4, field.getAnnotatedType().getAnnotation(OnType.class).value());
        var constructor = Base.class.getDeclaredConstructor(int.class);
        Check.equal(5, constructor.getAnnotation(Everything.class).value());
        Check.equal(6, constructor.getParameters()[0].getAnnotation(Everything.class).value());
        Method method = Base.class.getDeclaredMethod("method", int.class, int.class);
        Check.equal(7, method.getAnnotation(Everything.class).value());
        Check.equal(8, method.getAnnotatedReturnType().getAnnotation(OnType.class).value());
        Check.equal(0, method.getParameterAnnotations()[0].length);
        Check.equal(9, ((Everything) method.getParameterAnnotations()[1][0]).value());
        RecordComponent[] components = Pair.class.getRecordComponents();
        Check.equal(10, components[0].getAnnotation(Everything.class).value());
        Check.equal(11, components[1].getAnnotatedType().getAnnotation(OnType.class).value());
    }
}
