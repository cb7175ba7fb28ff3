// flags: --enable-preview
// stress: no
import java.io.InputStream;

/** Each JDK takes class files up to its own version, and preview features of that version alone. */
public class ClassVersions {
    static class Subject {}

    static class Loader extends ClassLoader {
        static Class<?> define(int major, int minor) throws Exception {
            try (InputStream in = ClassVersions.class.getResourceAsStream("ClassVersions$Subject.class")) {
                byte[] bytes = in.readAllBytes();
                java.nio.ByteBuffer.wrap(bytes).putChar(4, (char) minor).putChar(6, (char) major);
                return new Loader().defineClass(null, bytes, 0, bytes.length);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        int newest = Check.JDK + 44, preview = 0xFFFF;
        Check.equal(Check.JDK + "", System.getProperty("java.vm.specification.version"));
        Check.equal(Subject.class.getName(), Loader.define(newest, 0).getName());
        Check.equal(Subject.class.getName(), Loader.define(newest, preview).getName());
        Check.thrown(UnsupportedClassVersionError.class, () -> Loader.define(newest - 1, preview));
        String message = Check.thrown(UnsupportedClassVersionError.class, () -> Loader.define(newest + 1, 0)).getMessage();
        Check.that(message.endsWith("versions up to " + newest + ".0"), message);
    }
}
