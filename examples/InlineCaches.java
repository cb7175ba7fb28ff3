import java.util.Random;

/** Three calls of one method, which see one class, two and twenty. */
public class InlineCaches {
    interface Shape {
        double area();
    }

    record Circle(double radius) implements Shape {
        public double area() { return Math.PI * radius * radius; }
    }

    record Square(double side) implements Shape {
        public double area() { return side * side; }
    }

    /** Each lambda is a class of its own. */
    static final Shape[] TWENTY = {
        () -> 1, () -> 2, () -> 3, () -> 4, () -> 5, () -> 6, () -> 7,
        () -> 8, () -> 9, () -> 10, () -> 11, () -> 12, () -> 13, () -> 14,
        () -> 15, () -> 16, () -> 17, () -> 18, () -> 19, () -> 20,
    };

    static double total(Shape[] circles, Shape[] mostlyCircles, Shape[] anything) {
        double sum = 0;
        for (int i = 0; i < circles.length; i++) {
            sum += circles[i].area();
            sum += mostlyCircles[i].area();
            sum += anything[i].area();
        }
        return sum;
    }

    public static void main(String[] args) {
        int count = 100_000;
        Shape[] circles = new Shape[count], mostlyCircles = new Shape[count], anything = new Shape[count];
        Random random = new Random(1);
        for (int i = 0; i < count; i++) {
            circles[i] = new Circle(i);
            mostlyCircles[i] = i % 4 == 0 ? new Square(i) : circles[i];
            anything[i] = TWENTY[random.nextInt(TWENTY.length)];
        }
        double sum = 0;
        for (int round = 0; round < 300; round++) sum += total(circles, mostlyCircles, anything);
        System.out.println(sum);
    }
}
