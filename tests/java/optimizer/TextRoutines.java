// skip: gc interpreter
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Random;

/** The library methods that optimized code replaces by vector routines, against plain loops, at every short length. */
public class TextRoutines {
    static final Random random = new Random(1);

    static char[] text(int length, char unusual) {
        char[] text = new char[length];
        for (int i = 0; i < length; i++) text[i] = (char) ('a' + random.nextInt(3));
        if (length > 0 && random.nextBoolean()) text[random.nextInt(length)] = unusual;
        return text;
    }

    static int commonPrefix(char[] a, int from, char[] b) {
        int same = 0;
        while (from + same < a.length && same < b.length && a[from + same] == b[same]) same++;
        return same;
    }

    static int find(char[] text, char[] wanted, int from) {
        for (int i = from; i <= text.length; i++) {
            if (commonPrefix(text, i, wanted) == wanted.length) return i;
        }
        return -1;
    }

    static void compare(char[] a, char[] b) {
        int same = commonPrefix(a, 0, b);
        boolean equal = same == a.length && same == b.length;
        String first = new String(a), second = new String(b);
        Check.equal(equal, first.equals(second));
        Check.equal(equal, Arrays.equals(a, b));
        Check.equal(equal ? -1 : same, Arrays.mismatch(a, b));
        Check.equal(same < a.length && same < b.length ? a[same] - b[same] : a.length - b.length, first.compareTo(second));
    }

    static void search(char[] text, char unusual) {
        String string = new String(text);
        int from = random.nextInt(text.length + 1);
        char[] wanted = text(1 + random.nextInt(5), unusual);
        Check.equal(find(text, new char[] {unusual}, from), string.indexOf(unusual, from));
        Check.equal(find(text, wanted, from), string.indexOf(new String(wanted), from));
        int hash = 0;
        for (char c : text) hash = hash * 31 + c;
        Check.equal(hash, string.hashCode());
        hashElements(text);
    }

    static void hashElements(char[] text) {
        byte[] bytes = new byte[text.length];
        short[] shorts = new short[text.length];
        int[] ints = new int[text.length];
        int[] expected = {1, 1, 1, 1};
        for (int i = 0; i < text.length; i++) {
            int value = ints[i] = text[i] * 0x9E3779B9;
            expected[0] = expected[0] * 31 + (bytes[i] = (byte) value);
            expected[1] = expected[1] * 31 + (shorts[i] = (short) value);
            expected[2] = expected[2] * 31 + value;
            expected[3] = expected[3] * 31 + text[i];
        }
        int[] hashes = {Arrays.hashCode(bytes), Arrays.hashCode(shorts), Arrays.hashCode(ints), Arrays.hashCode(text)};
        Check.that(Arrays.equals(expected, hashes), "hashes of arrays");
    }

    static void convert(char[] text) {
        String string = new String(text);
        char[] copy = new char[text.length + 2];
        string.getChars(0, text.length, copy, 1);
        byte[] latin1 = string.getBytes(StandardCharsets.ISO_8859_1);
        String ascii = new String(latin1, StandardCharsets.US_ASCII);
        Check.that(copy[0] == 0 && copy[text.length + 1] == 0, "getChars stays in its range");
        for (int i = 0; i < text.length; i++) {
            char narrow = text[i] > 0xFF ? '?' : text[i];
            Check.that(copy[i + 1] == text[i] && string.charAt(i) == text[i], "characters survive");
            Check.that(latin1[i] == (byte) narrow && ascii.charAt(i) == (narrow > 0x7F ? '\uFFFD' : narrow), "encodings");
        }
    }

    static void fillAndCopy(int length) {
        byte[] bytes = new byte[length];
        long[] longs = new long[length];
        int from = random.nextInt(length + 1), end = from + random.nextInt(length - from + 1);
        Arrays.fill(bytes, from, end, (byte) -2);
        Arrays.fill(longs, -3L << 40);
        for (int i = 0; i < length; i++) {
            Check.that(bytes[i] == (from <= i && i < end ? -2 : 0) && longs[i] == -3L << 40, "fill");
            bytes[i] = (byte) i;
        }
        int to = random.nextInt(length - (end - from) + 1);
        System.arraycopy(bytes, from, bytes, to, end - from);
        for (int i = 0; i < length; i++) {
            Check.that(bytes[i] == (to <= i && i < to + end - from ? i - to + from : i), "an overlapping copy");
        }
    }

    /** Texts that are compared in the code that made them, while the optimizer still knows their elements. */
    @SuppressWarnings("deprecation")
    static void compareFresh(char c) {
        Check.equal(c == 'b', String.valueOf(c).equals("b"));
        Check.equal(c == 'b', ("a" + c).equals("ab"));
        Check.equal(c == 'b', new String(new byte[] {0, 'a', (byte) c}, 0).equals("\0ab"));
        Check.equal(c == 'b', new StringBuilder().append('\u0161').append(c).toString().equals("\u0161b"));
    }

    public static void main(String[] arguments) {
        for (int round = 0; round < 20_000; round++) {
            int length = round % 100;
            char unusual = "x\u00e9\u0161".charAt(round % 3);
            char[] text = text(length, unusual);
            char[] similar = Arrays.copyOf(text, round % 4 == 0 ? random.nextInt(length + 1) : length);
            if (similar.length > 0 && random.nextBoolean()) similar[random.nextInt(similar.length)] = 'b';
            compare(text, similar);
            search(text, unusual);
            convert(text);
            compareFresh((char) ('a' + round % 3));
            fillAndCopy(length);
        }
        // The routine declines, and the method throws as it always does.
        for (int end = 0; end < 30_000; end++) {
            int[] numbers = new int[8];
            try {
                Arrays.fill(numbers, 0, end < 29_990 ? 8 : 9, 1);
                Check.that(end < 29_990 && numbers[7] == 1, "a valid range is filled");
            } catch (ArrayIndexOutOfBoundsException e) {
                Check.that(end >= 29_990 && numbers[0] == 0, "an invalid range is refused whole");
            }
        }
    }
}
