// libraries: asm
import static org.objectweb.asm.Opcodes.*;

/** JVMS 5.4.5 and 5.4.6: which method a call runs, in hierarchies that javac would refuse. */
public class MethodSelection {
    static final String OBJECT = Forge.OBJECT, TEXT = Forge.TEXT;

    public static void main(String[] args) throws Throwable {
        packageChains();
        defaults();
        superCalls();
    }

    /** Each chain gives the package and access of four classes, each extending the one before. */
    static void packageChains() {
        String[] chains = {"p- q- p- q-", "p- p+ q+ r+", "p- q+ p+ r+", "p+ q- r+ q-", "p- q. q- p-", "p- p! q+ p-",
                "p+ q! r+ p.", "p- p- q+ q+", "p- q+ r+ p+", "p+ pS q+ q."};
        for (String chain : chains) {
            Forge forge = new Forge();
            String[] links = chain.split(" "), names = new String[links.length];
            for (int i = 0; i < links.length; i++) {
                names[i] = links[i].charAt(0) + "/C" + i;
                Forge.Draft draft = forge.type(ACC_PUBLIC, names[i], i == 0 ? OBJECT : names[i - 1]);
                int access = "-+!S".indexOf(links[i].charAt(1));
                if (access >= 0) draft.says(new int[] {0, ACC_PUBLIC, ACC_PRIVATE, ACC_STATIC}[access], "" + i);
            }
            Forge.show(chain, () -> {
                StringBuilder chosen = new StringBuilder();
                for (int named = 0; named < names.length; named++) {
                    if ("-+".indexOf(links[named].charAt(1)) < 0) continue;
                    for (int receiver = named; receiver < names.length; receiver++) {
                        chosen.append(forge.call(names[named].substring(0, 2), INVOKEVIRTUAL, names[named], names[receiver]));
                    }
                    chosen.append(';');
                }
                return chosen;
            });
        }
    }

    static Forge interfaces() {
        Forge forge = new Forge();
        forge.type(Forge.INTERFACE, "Bare", OBJECT).says(ACC_PUBLIC, null);
        forge.type(Forge.INTERFACE, "Left", OBJECT, "Bare").says(ACC_PUBLIC, "left");
        forge.type(Forge.INTERFACE, "Right", OBJECT, "Bare").says(ACC_PUBLIC, "right");
        forge.type(Forge.INTERFACE, "Refined", OBJECT, "Left").says(ACC_PUBLIC, "refined");
        forge.type(Forge.INTERFACE, "Undone", OBJECT, "Left").says(ACC_PUBLIC, null);
        forge.type(Forge.INTERFACE, "Joined", OBJECT, "Left", "Right");
        return forge;
    }

    static void defaults() {
        Forge forge = interfaces();
        forge.type(ACC_PUBLIC, "None", OBJECT, "Bare");
        forge.type(ACC_PUBLIC, "One", OBJECT, "Bare", "Left");
        forge.type(ACC_PUBLIC | ACC_FINAL, "Specific", "One", "Left", "Refined");
        forge.type(ACC_PUBLIC | ACC_FINAL, "Torn", OBJECT, "Left", "Right");
        forge.type(ACC_PUBLIC, "Lost", "One", "Undone");
        forge.type(ACC_PUBLIC, "Rescued", OBJECT, "Undone", "Right");
        forge.type(ACC_PUBLIC | ACC_ABSTRACT, "Promise", OBJECT).says(ACC_PUBLIC, null);
        forge.type(ACC_PUBLIC, "Broken", "Promise", "Left");
        forge.type(ACC_PUBLIC, "Plain", OBJECT).says(ACC_PUBLIC, "plain");
        forge.type(ACC_PUBLIC, "Inherits", "Plain", "Left", "Right");
        forge.type(ACC_PUBLIC, "Local", OBJECT, "Left").says(0, "local");
        forge.type(ACC_PUBLIC, "Private", OBJECT, "Left").says(ACC_PRIVATE, "private");
        for (String type : new String[] {"None", "One", "Specific", "Rescued", "Broken", "Plain", "Inherits", "Local",
                "Private"}) {
            Forge.show("interface call on " + type, () -> forge.call("", INVOKEINTERFACE, "Bare", type));
            Forge.show("virtual call on " + type, () -> forge.call("", INVOKEVIRTUAL, type, type));
        }
        Forge.show("a default, overridden", () -> forge.call("", INVOKEVIRTUAL, "One", "Specific"));
        Forge.show("only a superinterface", () -> forge.call("", INVOKEINTERFACE, "Joined", "One"));
        Check.thrown(AbstractMethodError.class, () -> forge.call("", INVOKEINTERFACE, "Bare", "Lost"));
        Check.thrown(AbstractMethodError.class, () -> forge.call("", INVOKEVIRTUAL, "Lost", "Lost"));
        Check.thrown(IncompatibleClassChangeError.class, () -> forge.call("", INVOKEINTERFACE, "Bare", "Torn"));
        conflicts(() -> forge.call("", INVOKEVIRTUAL, "Torn", "Torn"));
    }

    static void conflicts(Check.Action call) {
        String message = Check.thrown(IncompatibleClassChangeError.class, call).getMessage();
        Check.that(message.matches("Conflicting default methods: Left.m.* Right.m"), message);
    }

    static void superCall(Forge forge, String name, String superclass, String implemented, String named) {
        String[] interfaces = implemented == null ? new String[0] : new String[] {implemented};
        forge.type(ACC_PUBLIC, name, superclass, interfaces).runs(code -> {
            Forge.create(code, name);
            code.visitMethodInsn(INVOKESPECIAL, named, "m", TEXT, implemented != null);
        });
        if (named.equals("Torn") || named.equals("Joined")) {
            conflicts(() -> forge.run(name));
        } else {
            Forge.show(name, () -> forge.run(name));
        }
    }

    static void superCalls() {
        Forge forge = interfaces();
        forge.type(ACC_PUBLIC, "Top", OBJECT).says(ACC_PUBLIC, "top");
        forge.type(ACC_PUBLIC, "Middle", "Top").says(ACC_PUBLIC, "middle");
        forge.type(ACC_PUBLIC | ACC_ABSTRACT, "Promise", "Top").says(ACC_PUBLIC, null);
        forge.type(ACC_PUBLIC, "Torn", OBJECT, "Joined");
        forge.type(ACC_PUBLIC, "One", OBJECT, "Left");
        forge.type(ACC_PUBLIC, "Static", "Top").says(ACC_PUBLIC | ACC_STATIC, "static");
        superCall(forge, "SkipsStatic", "Static", null, "Top");
        superCall(forge, "SkipsMiddle", "Middle", null, "Top");
        superCall(forge, "OfPromise", "Promise", null, "Top");
        superCall(forge, "OfOne", "One", null, "One");
        superCall(forge, "OfTorn", "Torn", null, "Torn");
        superCall(forge, "OfLeft", OBJECT, "Left", "Left");
        superCall(forge, "OfJoined", OBJECT, "Joined", "Joined");
        superCall(forge, "OfUndone", OBJECT, "Undone", "Undone");

        forge.type(ACC_PUBLIC, "Mixed", "Middle").says(ACC_PUBLIC, "mixed").runs(code -> {
            code.visitLdcInsn("");
            for (int opcode : new int[] {INVOKESPECIAL, INVOKEVIRTUAL, INVOKESPECIAL, INVOKEVIRTUAL}) {
                for (String named : new String[] {"Top", "Middle"}) {
                    Forge.create(code, "Mixed");
                    code.visitMethodInsn(opcode, named, "m", TEXT, false);
                    code.visitMethodInsn(INVOKEVIRTUAL, "java/lang/String", "concat", "(Ljava/lang/String;)Ljava/lang/String;", false);
                }
            }
        });
        for (int i = 0; i < 3; i++) Forge.show("one constant, two instructions", () -> forge.run("Mixed"));
    }
}
