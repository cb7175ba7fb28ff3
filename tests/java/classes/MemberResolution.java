// libraries: asm
import static org.objectweb.asm.Opcodes.*;

import org.objectweb.asm.Type;

/** The errors of resolving classes, fields and methods, and that a failed resolution stays failed. */
public class MemberResolution {
    static final String OBJECT = Forge.OBJECT, TEXT = Forge.TEXT, STRING = "Ljava/lang/String;";

    public static void main(String[] args) throws Throwable {
        classes();
        fields();
        finalFields();
        methods();
        protectedMembers();
    }

    static void classes() {
        Forge forge = new Forge();
        forge.type(0, "p/Shy", OBJECT);
        for (String name : new String[] {"p/Shy", "[[Lp/Shy;", "p/Absent", "[Lp/Absent;", "jdk/internal/misc/VM"}) {
            Forge.show("ldc " + name, () -> forge.run("", code -> code.visitLdcInsn(Type.getObjectType(name))));
        }
        for (String name : new String[] {"java/lang/Runnable", "java/lang/Number", "java/lang/Class"}) {
            Forge.show("new " + name, () -> forge.run("", code -> {
                code.visitTypeInsn(NEW, name);
                code.visitInsn(ACONST_NULL);
            }));
        }
        forge.type(ACC_PUBLIC, "Early", OBJECT).runs(code -> code.visitLdcInsn(Type.getObjectType("Late")));
        Forge.show("before", () -> forge.run("Early"));
        forge.type(ACC_PUBLIC, "Late", OBJECT);
        Forge.show("after", () -> forge.run("Early"));
        Forge.show("elsewhere", () -> forge.run("", code -> code.visitLdcInsn(Type.getObjectType("Late"))));
    }

    static void fields() {
        Forge forge = new Forge();
        forge.type(ACC_PUBLIC, "p/Base", OBJECT).field(ACC_PUBLIC | ACC_STATIC, "shared", STRING)
                .field(ACC_PUBLIC, "own", STRING).field(ACC_PRIVATE | ACC_STATIC, "secret", STRING)
                .field(ACC_STATIC, "local", STRING).field(ACC_PROTECTED | ACC_STATIC, "guarded", STRING);
        forge.type(Forge.INTERFACE, "p/Constants", OBJECT).writer
                .visitField(ACC_PUBLIC | ACC_STATIC | ACC_FINAL, "shared", STRING, null, "the interface's");
        forge.type(ACC_PUBLIC, "p/Both", "p/Base", "p/Constants");
        for (String name : new String[] {"shared", "own", "secret", "local", "guarded", "absent"}) {
            Forge.show("getstatic " + name, () -> forge.run("", code -> code.visitFieldInsn(GETSTATIC, "p/Both", name, STRING)));
        }
        Forge.show("one constant, both ways", () -> forge.run("", code -> {
            code.visitFieldInsn(GETSTATIC, "p/Base", "shared", STRING);
            Forge.create(code, "p/Base");
            code.visitFieldInsn(GETFIELD, "p/Base", "shared", STRING);
        }));
    }

    static void finalFields() {
        for (int version : new int[] {V1_8, V9}) {
            Forge forge = new Forge();
            forge.draft(version, ACC_PUBLIC, "Fixed", OBJECT).field(ACC_PUBLIC | ACC_FINAL, "own", STRING)
                    .method(ACC_PUBLIC, "<init>", "(I)V", code -> {
                        code.visitVarInsn(ALOAD, 0);
                        code.visitMethodInsn(INVOKESPECIAL, OBJECT, "<init>", "()V", false);
                        code.visitVarInsn(ALOAD, 0);
                        code.visitLdcInsn("first");
                        code.visitFieldInsn(PUTFIELD, "Fixed", "own", STRING);
                        code.visitInsn(RETURN);
                    }).runs(code -> {
                        code.visitTypeInsn(NEW, "Fixed");
                        code.visitInsn(DUP);
                        code.visitInsn(ICONST_0);
                        code.visitMethodInsn(INVOKESPECIAL, "Fixed", "<init>", "(I)V", false);
                        code.visitInsn(DUP);
                        code.visitLdcInsn("second");
                        code.visitFieldInsn(PUTFIELD, "Fixed", "own", STRING);
                        code.visitFieldInsn(GETFIELD, "Fixed", "own", STRING);
                    });
            Forge.show("late write in version " + version, () -> forge.run("Fixed"));
            Forge.show("foreign write", () -> forge.run("", code -> {
                code.visitFieldInsn(GETSTATIC, "java/lang/System", "out", "Ljava/io/PrintStream;");
                code.visitFieldInsn(PUTSTATIC, "java/lang/System", "out", "Ljava/io/PrintStream;");
                code.visitInsn(ACONST_NULL);
            }));
        }
    }

    static void methods() {
        Forge forge = new Forge();
        forge.type(ACC_PUBLIC, "p/Plain", OBJECT).says(ACC_PUBLIC, "plain");
        forge.type(ACC_PUBLIC, "p/Static", OBJECT).says(ACC_PUBLIC | ACC_STATIC, "static");
        forge.type(ACC_PUBLIC, "p/Private", OBJECT).says(ACC_PRIVATE, "private");
        forge.type(ACC_PUBLIC, "p/Local", OBJECT).says(0, "local");
        forge.type(Forge.INTERFACE, "p/Utility", OBJECT).says(ACC_PUBLIC | ACC_STATIC, "utility");
        forge.type(ACC_PUBLIC, "p/User", OBJECT, "p/Utility");
        for (String type : new String[] {"p/Plain", "p/Static", "p/Private", "p/Local", "p/Utility", "p/User"}) {
            for (int opcode : new int[] {INVOKEVIRTUAL, INVOKEINTERFACE}) {
                String receiver = type.equals("p/Utility") ? "p/User" : type;
                Forge.show(opcode + " " + type, () -> forge.call("", opcode, type, receiver));
            }
            for (boolean asInterface : new boolean[] {false, true}) {
                Forge.show("static " + type + " " + asInterface,
                        () -> forge.run("", code -> code.visitMethodInsn(INVOKESTATIC, type, "m", TEXT, asInterface)));
            }
        }
        forge.type(ACC_PUBLIC, "p/Failure", "java/lang/Exception");
        Forge.show("inherited constructor", () -> forge.run("", code -> {
            code.visitTypeInsn(NEW, "p/Failure");
            code.visitInsn(DUP);
            code.visitLdcInsn("text");
            code.visitMethodInsn(INVOKESPECIAL, "p/Failure", "<init>", "(Ljava/lang/String;)V", false);
        }));
    }

    static void protectedMembers() {
        Forge forge = new Forge();
        forge.type(ACC_PUBLIC, "p/Base", OBJECT).says(ACC_PROTECTED, "protected");
        forge.type(ACC_PUBLIC, "p/Sibling", "p/Base");
        for (String[] use : new String[][] {{"q/Heir", "p/Base", "q/Heir"}, {"q/Nephew", "p/Sibling", "p/Sibling"}}) {
            forge.type(ACC_PUBLIC, use[0], "p/Base").runs(code -> {
                Forge.create(code, use[2]);
                code.visitMethodInsn(INVOKEVIRTUAL, use[1], "m", TEXT, false);
            });
            Forge.show(use[0], () -> forge.run(use[0].replace('/', '.')));
        }
        Forge.show("neighbour", () -> forge.call("p/", INVOKEVIRTUAL, "p/Base", "p/Base"));
        Forge.show("stranger", () -> forge.call("q/", INVOKEVIRTUAL, "p/Base", "p/Base"));
        Forge.show("same name, other loader", () -> new Forge("other", forge).call("p/", INVOKEVIRTUAL, "p/Base", "p/Base"));
    }
}
