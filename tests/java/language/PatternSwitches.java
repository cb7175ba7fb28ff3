// jdk: 21 25
// collect-every: 200
import java.util.List;

/** Switches on types, records, enums and constants agree, whether the VM or the library links them. */
public class PatternSwitches {
    sealed interface Shape permits Circle, Box, Mark {}

    record Circle(int radius) implements Shape {}

    record Box(Shape inner, String label) implements Shape {}

    enum Mark implements Shape { DOT, DASH }

    static String describe(Object subject) {
        return switch (subject) {
            case null -> "null";
            case Circle(int radius) when radius > 9 -> "large";
            case Circle circle -> "circle " + circle.radius();
            case Box(Box(Shape inner, String unused), String label) -> label + " twice around " + describe(inner);
            case Box box -> "box";
            case Mark mark -> switch (mark) {
                case DOT -> ".";
                case Mark other -> "-";
            };
            case int[] numbers -> numbers.length + " numbers";
            case CharSequence text when text.isEmpty() -> "empty";
            default -> "other";
        };
    }

    static String sized(Integer number) {
        return switch (number) {
            case 1, 100_000 -> "listed";
            case Integer other when other < 0 -> "negative";
            case Integer other -> "other";
        };
    }

    static int ranked(Character letter, String word) {
        int rank = switch (letter) {
            case 'a' -> 10;
            case Character other -> 20;
        };
        return rank + switch (word) {
            case "one" -> 1;
            case String other when other.length() == 3 -> 2;
            default -> 3;
        };
    }

    static boolean isDot(Shape shape) {
        return switch (shape) {
            case Mark.DOT -> true;
            default -> false;
        };
    }

    public static void main(String[] args) {
        Check.equal("listed listed negative other", sized(1) + " " + sized(100_000) + " " + sized(-1) + " " + sized(2));
        Check.equal(List.of(11, 22, 23), List.of(ranked('a', "one"), ranked('b', "two"), ranked('b', "three")));
        Check.that(isDot(Mark.DOT) && !isDot(Mark.DASH), "an enum constant as a label");
        Object[] subjects = {null, new Circle(10), new Circle(2), new Box(new Box(Mark.DOT, "a"), "b"),
            new Box(Mark.DASH, "c"), Mark.DASH, new int[3], new StringBuilder(), "text", 1};
        List<String> expected = List.of("null", "large", "circle 2", "b twice around .", "box", "-", "3 numbers", "empty",
            "other", "other");
        for (int round = 0; round < 30; round++) {
            for (int i = 0; i < subjects.length; i++) Check.equal(expected.get(i), describe(subjects[i]));
        }
    }
}
