import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;

/** Reflection and handles for random programs. `which`, from 0 to 3, picks the member; some do not fit the operands. */
public final class Indirect {
    private static final Method[] METHODS;
    private static final Constructor<?>[] CONSTRUCTORS;
    private static final Field[] FIELDS;
    private static final MethodHandle AREA;
    private static final VarHandle SHARED;

    static {
        try {
            Class<?> node = World.Node.class;
            METHODS = new Method[] {World.Shape.class.getMethod("area", int.class), node.getDeclaredMethod("bump", int.class),
                node.getMethod("weight", long.class), World.Node1.class.getMethod("area", int.class)};
            CONSTRUCTORS = new Constructor<?>[] {node.getDeclaredConstructor(int.class), World.Node2.class.getDeclaredConstructor(int.class),
                World.Node3.class.getDeclaredConstructor(int.class), node.getDeclaredConstructor(int.class)};
            FIELDS = new Field[] {node.getDeclaredField("i"), node.getDeclaredField("j"), node.getDeclaredField("d"), node.getDeclaredField("s")};
            AREA = MethodHandles.lookup().unreflect(METHODS[0]);
            SHARED = MethodHandles.lookup().findVarHandle(node, "shared", int.class);
        } catch (ReflectiveOperationException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    private Indirect() {}

    public static int invoke(int which, World.Node node, int value) {
        try {
            return ((Number) METHODS[which].invoke(node, value)).intValue();
        } catch (InvocationTargetException e) {
            return World.hash(e.getCause());
        } catch (IllegalAccessException | IllegalArgumentException e) {
            return World.hash(e);
        }
    }

    public static int construct(int which, World.Node node, int value) {
        try {
            World.Node made = (World.Node) CONSTRUCTORS[which].newInstance(value);
            made.next = node;
            return made.area(3);
        } catch (ReflectiveOperationException e) {
            return World.hash(e);
        }
    }

    public static int update(int which, World.Node node, int value) {
        try {
            int old = ((Number) FIELDS[which].get(node)).intValue();
            if ((value & 1) == 0) FIELDS[which].setInt(node, value);
            else FIELDS[which].set(node, (short) value);
            return old;
        } catch (IllegalAccessException | IllegalArgumentException e) {
            return World.hash(e);
        }
    }

    public static int handle(int which, World.Node node, int value) {
        try {
            return switch (which) {
                case 0 -> (int) AREA.invokeExact((World.Shape) node, value);
                case 1 -> (Integer) AREA.invoke(node, (short) value);
                case 2 -> (int) SHARED.getAndAdd(node, value);
                default -> SHARED.compareAndSet(node, value & 1, value) ? 1 : 0;
            };
        } catch (Throwable e) {
            return World.hash(e);
        }
    }
}
