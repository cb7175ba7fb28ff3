/** Verifying this class consults two others, and is right only while the one extends the other. */
public class Verified {
    static class Widener {
        static Animal widen(Cat cat) {
            return cat;
        }
    }

    static String check() {
        try {
            return "verified " + Widener.widen(null);
        } catch (VerifyError refusal) {
            return "refused";
        }
    }

    public static void main(String[] arguments) {
        for (int round = 0; round < 500; round++) check();
        System.out.println(check());
    }
}

class Animal {}

class Cat extends Animal {}
