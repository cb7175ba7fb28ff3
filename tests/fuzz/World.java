import java.util.Arrays;
import java.util.function.IntUnaryOperator;

/**
 * The classes that random programs use, their inputs, and the loop that runs them. Inputs are tame at first and grow
 * wilder in phases, so that code is compiled on assumptions which later fail.
 */
public final class World {
    static final int PHASES = 4, ROUNDS = 60, NODE_KINDS = 11;
    static final int[] INTS = {0, 1, -1, 2, 31, 32, 33, 64, 127, 128, -128, -129, 255, 256, 32767, -32768, 65535,
        65536, Integer.MAX_VALUE, Integer.MIN_VALUE, Integer.MAX_VALUE - 1, Integer.MIN_VALUE + 1};
    static final long[] LONGS = {0, 1, -1, 63, 64, 1L << 31, -(1L << 31), (1L << 32) - 1, 1L << 32, (1L << 53) + 1,
        Long.MAX_VALUE, Long.MIN_VALUE, Long.MIN_VALUE + 1};
    static final double[] DOUBLES = {0.0, -0.0, 1, -1, 0.5, -2.5, 1e10, -1e19, 2147483648.0, 9.223372036854775807e18,
        1e-40, Double.MIN_VALUE, Double.MAX_VALUE, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY};
    static final String[] STRINGS = {"abc", "Aa", "BB", "a longer text, of more than thirty-two bytes", "\u00e9t\u00e9", "\u03b1\u03b2", ""};

    public interface Program {
        int methodCount();

        void reset(World world);

        long call(int method, World world);

        long state();
    }

    public static class Failure extends RuntimeException {
        final int code;

        Failure(int code) {
            super(null, null, false, false);
            this.code = code;
        }
    }

    public static final class WorseFailure extends Failure {
        WorseFailure(int code) {
            super(code);
        }
    }

    public interface Shape {
        int area(int scale);

        default long weight(long base) {
            return base * 3 + area(2);
        }
    }

    public interface Marked {}

    public static class Node implements Shape {
        boolean z;
        byte b;
        char c;
        short s;
        int i;
        long j;
        float f;
        double d;
        volatile int shared;
        Node next;

        Node(int i) {
            this.i = i;
        }

        @Override
        public int area(int scale) {
            return i * scale;
        }

        synchronized int bump(int by) {
            return i += by;
        }

        Node twin() {
            return new Node(i + 1);
        }
    }

    public static class Node1 extends Node {
        Node1(int i) {
            super(i);
            j = i;
        }

        @Override
        public int area(int scale) {
            return s += scale;
        }
    }

    public static class Node2 extends Node1 implements Marked {
        Node2(int i) {
            super(i ^ 5);
        }

        @Override
        public int area(int scale) {
            if ((scale & 63) == 13) throw new Failure(scale);
            return super.area(scale) - b;
        }

        @Override
        Node twin() {
            return this;
        }
    }

    public static final class Node3 extends Node implements Marked {
        Node3(int i) {
            super(i);
            next = this;
        }

        @Override
        public long weight(long base) {
            return j ^= base;
        }
    }

    public record Pair(int first, long second, Node node) {}

    private long seed;
    private int phase;

    private int next() {
        seed = seed * 6364136223846793005L + 1442695040888963407L;
        return (int) (seed >>> 32);
    }

    private int below(int bound) {
        return (next() >>> 1) % bound;
    }

    private boolean isWild() {
        return below(PHASES) < phase;
    }

    public boolean nextBoolean() {
        return phase > 0 && next() < 0;
    }

    public int nextInt() {
        return !isWild() ? 1 + below(12) : next() < 0 ? next() : INTS[below(INTS.length)];
    }

    public long nextLong() {
        return !isWild() ? 1 + below(12) : next() < 0 ? (long) next() * next() : LONGS[below(LONGS.length)];
    }

    public double nextDouble() {
        return isWild() ? DOUBLES[below(DOUBLES.length)] : below(1000) / 8.0;
    }

    /** Long enough for the body of an unrolled or vectorized loop and for what is left over after it. */
    public int nextLength() {
        return !isWild() ? 75 : below(8) == 0 ? below(16) : 16 + below(130);
    }

    /** Fills an array of numbers. */
    public <T> T filled(T array) {
        if (array instanceof int[] ints) Arrays.setAll(ints, i -> nextInt());
        if (array instanceof long[] longs) Arrays.setAll(longs, i -> nextLong());
        if (array instanceof double[] doubles) Arrays.setAll(doubles, i -> nextDouble());
        for (int i = 0; array instanceof float[] floats && i < floats.length; i++) floats[i] = (float) nextDouble();
        for (int i = 0; array instanceof short[] shorts && i < shorts.length; i++) shorts[i] = (short) next();
        for (int i = 0; array instanceof char[] chars && i < chars.length; i++) chars[i] = (char) next();
        for (int i = 0; array instanceof byte[] bytes && i < bytes.length; i++) bytes[i] = (byte) next();
        return array;
    }

    public String nextString() {
        return STRINGS[isWild() ? below(STRINGS.length) : 0];
    }

    public Node nextNode() {
        if (phase == PHASES - 1 && below(12) == 0) return null;
        Node node = node(below(phase == 0 ? 1 : phase == 1 ? 2 : NODE_KINDS), nextInt());
        if (node.next == null) node.next = new Node(nextInt());
        return node;
    }

    /** There are more kinds than an inline cache holds. */
    public static Node node(int kind, int value) {
        return switch (kind) {
            case 0 -> new Node(value);
            case 1 -> new Node1(value);
            case 2 -> new Node2(value);
            case 3 -> new Node3(value);
            case 4 -> new Node(value) {};
            case 5 -> new Node1(value) {};
            case 6 -> new Node2(value) {};
            case 7 -> new Node(value) {
                @Override
                public int area(int scale) {
                    return value / scale;
                }
            };
            case 8 -> new Node1(value) {
                @Override
                int bump(int by) {
                    return by - value;
                }
            };
            case 9 -> new Node(value) {
                @Override
                public int area(int scale) {
                    return (next = new Node(scale)).i;
                }
            };
            default -> new Node1(-value) {};
        };
    }

    public static Node[] nodes(Node[] array) {
        for (int i = 0; i < array.length; i++) array[i] = new Node1(i);
        return array;
    }

    /** Recursive, so not all of it can be inlined; it keeps no reference to the node. */
    public static long follow(Node node, int steps) {
        if (node == null) return new long[] {steps}.clone()[0];
        return node.j++ + (steps > 0 ? follow(node.next, steps - 1) + follow(new Node1(steps), steps - 1) : node.i);
    }

    public static int apply(IntUnaryOperator function, int value) {
        return function.applyAsInt(value);
    }

    public static String shorten(String text) {
        return text.length() > 60 ? text.substring(text.length() - 20) : text;
    }

    public static long mix(long hash, long value) {
        return Long.rotateLeft(hash, 7) * 1000003 + value;
    }

    public static long hash(Node node) {
        if (node == null) return 1;
        long small = (node.z ? 1 : 0) + node.b * 3L + node.c * 1021L + node.s * 70001L + node.shared;
        long floating = Float.floatToIntBits(node.f) + Double.doubleToLongBits(node.d);
        return mix(mix(small, node.i), node.j) + floating + (node.next == null ? 0 : node.next.i);
    }

    public static long hash(Node[] nodes) {
        long hash = 0;
        for (Node node : nodes) hash = mix(hash, hash(node));
        return hash;
    }

    /** Not by its message, which HotSpot drops from exceptions that are thrown often. */
    public static int hash(Throwable thrown) {
        return thrown.getClass().getName().hashCode() + (thrown instanceof Failure failure ? failure.code : 0);
    }

    private void run(String name, Program program) {
        long[] hashes = new long[program.methodCount()];
        int escapes = 0;
        for (phase = 0; phase < PHASES; phase++) {
            for (int round = 0; round < ROUNDS; round++) {
                if (round % 2 == 0) program.reset(this);
                for (int method = 0; method < hashes.length; method++) {
                    long result;
                    try {
                        result = program.call(method, this);
                    } catch (RuntimeException thrown) {
                        result = hash(thrown);
                        escapes++;
                    }
                    hashes[method] = mix(mix(hashes[method], result), program.state());
                }
            }
        }
        StringBuilder line = new StringBuilder(name).append(" threw ").append(escapes);
        for (long hash : hashes) line.append(' ').append(Long.toHexString(hash));
        System.out.println(line);
    }

    /** Prints one line for each program named. */
    public static void main(String[] names) throws ReflectiveOperationException {
        for (String name : names) new World().run(name, (Program) Class.forName(name).getConstructor().newInstance());
    }
}
