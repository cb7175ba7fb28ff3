import java.util.function.IntSupplier;

/** Hot code that inlines the methods of other classes, and is entered before those are loaded. */
public class Machine {
    static final int ROUNDS = 5000;

    static int assemble(int round) {
        if (round < 100) return round;
        Part part = new Part();
        return part.weight() + 10 * part.size() + Part.label().charAt(6);
    }

    static int measure(Base base) {
        return base.size();
    }

    static int turn(Wheel wheel) {
        return wheel.angle();
    }

    static int steady(int round) {
        return round * round % 7;
    }

    /** The arguments name classes that join in halfway. */
    public static void main(String[] arguments) throws Exception {
        Base base = null;
        Wheel wheel = new Gear();
        long sum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            sum += assemble(round) + steady(round) + turn(wheel);
            if (round == 200) base = new Base();
            if (round >= 200) sum += measure(base);
            for (int i = 0; round == ROUNDS / 2 && i < arguments.length; i++) {
                Object guest = Class.forName(arguments[i]).getDeclaredConstructor().newInstance();
                if (guest instanceof Base other) base = other;
                if (guest instanceof Wheel other) wheel = other;
            }
        }
        IntSupplier size = new Part()::size;
        System.out.println(Part.label() + " of size " + size.getAsInt() + ": " + sum);
    }
}

class Base {
    int size = 1;

    int size() {
        return size;
    }
}

class Part extends Base {
    int weight = 7;

    static String label() {
        return "label-A";
    }

    int weight() {
        return weight;
    }
}

abstract class Wheel {
    abstract int angle();
}

class Gear extends Wheel {
    @Override
    int angle() {
        return 3;
    }
}

class LargeBase extends Base {
    @Override
    int size() {
        return 1000;
    }
}

class Pulley extends Wheel {
    @Override
    int angle() {
        return 90;
    }
}
