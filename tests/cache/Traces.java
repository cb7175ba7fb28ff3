import java.lang.reflect.Method;

/** Prints the frames of a reflective call, after making accessors for a constructor and for many methods. */
public class Traces {
    public static void print() {
        for (StackTraceElement frame : new Throwable().getStackTrace()) System.out.println(frame);
    }

    public static void main(String[] arguments) throws Exception {
        Traces.class.getConstructor().newInstance();
        Traces.class.getMethod("print").invoke(null);
        for (Method method : String.class.getMethods()) {
            if (method.getParameterCount() == 0 && method.getDeclaringClass() == String.class) method.invoke("");
        }
    }
}
