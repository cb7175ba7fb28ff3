// libraries: asm
// flags: -XX:+IgnoreUnrecognizedVMOptions -Xbatch -Xoptimizer-threshold:200
// collect-every: 20
import java.util.function.UnaryOperator;
import org.objectweb.asm.Opcodes;

/** invokeinterface of a private method checks that the receiver implements the interface. */
public class PrivateInterfaceCall implements Opcodes {
    @SuppressWarnings("unchecked")
    public static void main(String[] args) throws Throwable {
        Forge forge = new Forge();
        forge.type(Forge.INTERFACE, "Secretive", Forge.OBJECT, "java/util/function/UnaryOperator")
                .says(ACC_PRIVATE, "private")
                .method(ACC_PUBLIC, "apply", "(Ljava/lang/Object;)Ljava/lang/Object;", code -> {
                    code.visitVarInsn(ALOAD, 1);
                    code.visitMethodInsn(INVOKEINTERFACE, "Secretive", "m", Forge.TEXT, true);
                    code.visitInsn(ARETURN);
                });
        forge.type(ACC_PUBLIC, "Member", Forge.OBJECT, "Secretive").says(ACC_PUBLIC, "not an override");
        var member = (UnaryOperator<Object>) forge.loadClass("Member").getConstructor().newInstance();
        for (int round = 0; round < 3; round++) {
            Warm.up(i -> Check.equal("private", member.apply(member)));
            Check.thrown(IncompatibleClassChangeError.class, () -> member.apply("a stranger"));
            Check.thrown(NullPointerException.class, () -> member.apply(null));
        }
    }
}
