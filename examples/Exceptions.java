/** Uses an exception for something that happens all the time. */
public class Exceptions {
    static final String[] FIELDS = {"12", "n/a", "7", "31", "", "5", "260", "18"};

    static int digit(char c) {
        if (c < '0' || c > '9') throw new IllegalArgumentException("not a digit");
        return c - '0';
    }

    static int parse(String field) {
        int value = 0;
        for (int i = 0; i < field.length(); i++) value = 10 * value + digit(field.charAt(i));
        return value;
    }

    static int valueOrZero(String field) {
        try {
            return parse(field);
        } catch (IllegalArgumentException e) {
            return 0;
        }
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 40_000_000; i++) sum += valueOrZero(FIELDS[i % FIELDS.length]);
        System.out.println(sum);
    }
}
