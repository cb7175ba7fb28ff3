import com.sun.tools.attach.VirtualMachine;

/** For scripts/agents_test.sh: if AGENT names a jar, that attaches and redefines classes that came from the cache. */
public class LateAgent {
    static long total() {
        long sum = 0;
        for (int i = 0; i < 1000; i++) sum += Redefinition.Subject.direct();
        return sum;
    }

    public static void main(String[] args) throws Throwable {
        Redefinition.class.getNestMembers();
        Warm.up(i -> Warm.equal(1000L * Redefinition.OLD, total()));
        if (System.getenv("AGENT") == null) return;
        VirtualMachine.attach(String.valueOf(ProcessHandle.current().pid())).loadAgent(System.getenv("AGENT"));
        Redefinition.changeTo(Redefinition.Subject.class, Redefinition.NEW);
        Warm.up(i -> Warm.equal(1000L * Redefinition.NEW, total()));
        Redefinition.main(args);
    }
}
