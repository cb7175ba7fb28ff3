// libraries: asm
import static org.objectweb.asm.Opcodes.*;

import java.io.Serializable;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** In a random hierarchy, subtype tests follow the specification and no two fields share storage. */
public class SubtypeRelations {
    static final String[] TYPES = {"B", "S", "I", "J", "Ljava/lang/Object;"};

    static boolean extendsOrImplements(Class<?> type, Class<?> other) {
        if (type == other) return true;
        if (type.isPrimitive()) return false;
        if (other == Object.class) return true;
        if (type.isArray() && other.isArray()) return extendsOrImplements(type.componentType(), other.componentType());
        for (Class<?> implemented : type.getInterfaces()) {
            if (extendsOrImplements(implemented, other)) return true;
        }
        return type.getSuperclass() != null && extendsOrImplements(type.getSuperclass(), other);
    }

    static Object valueFor(Field field, int number) {
        Class<?> type = field.getType();
        if (type == byte.class) return (byte) ~number;
        if (type == short.class) return (short) ~number;
        if (type == int.class) return ~number;
        return type == long.class ? (Object) ~(long) number : "value " + number;
    }

    static void checkFields(Class<?> type) throws Exception {
        Object object = type.getConstructor().newInstance();
        Field[] fields = type.getFields();
        for (int i = 0; i < fields.length; i++) fields[i].set(object, valueFor(fields[i], i));
        System.gc();
        for (int i = 0; i < fields.length; i++) Check.equal(valueFor(fields[i], i), fields[i].get(object));
    }

    public static void main(String[] args) throws Exception {
        Random random = new Random(7);
        Forge forge = new Forge();
        List<Class<?>> types = new ArrayList<>(List.of(Object.class, Cloneable.class, Serializable.class, int.class));
        for (int i = 0; i < 4; i++) {
            forge.type(Forge.INTERFACE, "I" + i, Forge.OBJECT, i == 0 ? "java/lang/Cloneable" : "I" + random.nextInt(i));
            types.add(forge.loadClass("I" + i));
        }
        for (int i = 0; i < 12; i++) {
            String[] interfaces = i % 3 == 2 ? new String[] {"I" + random.nextInt(4)} : new String[0];
            Forge.Draft draft = forge.type(ACC_PUBLIC, "C" + i, i == 0 ? Forge.OBJECT : "C" + (i - 1), interfaces);
            for (int field = i % 4 == 3 ? 40 : 3; field > 0; field--) {
                int flags = random.nextInt(4) == 0 ? ACC_PUBLIC | ACC_STATIC : ACC_PUBLIC;
                draft.field(flags, "f" + i + "_" + field, TYPES[random.nextInt(TYPES.length)]);
            }
            types.add(forge.loadClass("C" + i));
        }
        checkFields(forge.loadClass("C2"));
        checkFields(forge.loadClass("C11"));

        for (int i = 0, plain = types.size(); i < 2 * plain; i++) types.add(types.get(i).arrayType());
        for (Class<?> type : types) {
            for (Class<?> other : types) {
                if (other.isAssignableFrom(type) != extendsOrImplements(type, other)) throw new AssertionError(type + " and " + other);
            }
        }
    }
}
