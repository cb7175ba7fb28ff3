import java.util.ArrayList;
import java.util.List;

/** Threads that share call sites and type tests get the right answers while the caches fill and overflow. */
public class InlineCaches {
    interface Numbered {
        int number();
    }

    interface Even {}

    abstract static class Base implements Numbered {}

    static class C0 extends Base implements Even { public int number() { return 0; } }
    static class C1 extends Base { public int number() { return 1; } }
    static class C2 extends C1 implements Even { public int number() { return 2; } }
    static class C3 extends C1 { public int number() { return 3; } }
    static class C4 extends C2 { public int number() { return 4; } }
    static class C5 extends C3 { public int number() { return 5; } }
    static class C6 extends C4 { public int number() { return 6; } }
    static class C7 extends C5 { public int number() { return 7; } }
    static class C8 extends C6 { public int number() { return 8; } }
    static class C9 extends C7 { public int number() { return 9; } }
    static class C10 extends C8 { public int number() { return 10; } }
    static class C11 extends C9 { public int number() { return 11; } }

    static final Base[] ALL = {
        new C0(), new C1(), new C2(), new C3(), new C4(), new C5(), new C6(), new C7(), new C8(), new C9(), new C10(), new C11()
    };
    static volatile boolean wrong;

    static boolean agrees(Base receiver, int number) {
        return receiver.number() == number && ((Numbered) receiver).number() == number
                && receiver instanceof Even == (number % 2 == 0) && receiver instanceof C10 == (number == 10);
    }

    public static void main(String[] args) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int t = 0; t < 4; t++) {
            int first = 3 * t;
            threads.add(new Thread(() -> {
                for (int i = 0; i < 24_000; i++) {
                    int number = (first + i % (1 + i / 2_000)) % ALL.length;
                    if (!agrees(ALL[number], number)) wrong = true;
                }
            }));
        }
        threads.forEach(Thread::start);
        for (Thread thread : threads) thread.join();
        Check.that(!wrong, "a cache gave another class's answer");
        Check.thrown(NullPointerException.class, () -> agrees(null, 0));
    }
}
