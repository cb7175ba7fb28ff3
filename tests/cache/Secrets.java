/** Holds a secret from each source, and one that is only in its heap, in constants that hot code reads. */
public class Secrets {
    static final String PROPERTY = System.getProperty("secret");
    static final String VARIABLE = System.getenv("SECRET");
    static final String COMPUTED = new StringBuilder(VARIABLE).reverse().toString();
    static final long NUMBER = Long.getLong("number");

    static String reveal(String argument) {
        return argument + PROPERTY + VARIABLE + COMPUTED + (NUMBER ^ argument.length());
    }

    public static void main(String[] arguments) {
        for (int round = 0; round < 50_000; round++) reveal(arguments[0]).intern();
        System.out.println("a constant of the class");
    }
}
