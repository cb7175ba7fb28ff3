import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;

/** An agent that changes the label of Machine's part. */
public class Rewriter implements ClassFileTransformer {
    public static void premain(String arguments, Instrumentation tool) {
        tool.addTransformer(new Rewriter());
    }

    public static void agentmain(String arguments, Instrumentation tool) {
        premain(arguments, tool);
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (!"Part".equals(name)) return null;
        return new String(bytes, StandardCharsets.ISO_8859_1).replace("label-A", "label-R").getBytes(StandardCharsets.ISO_8859_1);
    }
}
