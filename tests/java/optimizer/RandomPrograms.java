// libraries: asm
// skip: gc interpreter
// flags: -Xmn2m
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Function;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/**
 * Generates methods with more live values than registers, among loops, switches, calls, handlers and locks, and checks
 * their compiled code against a walk of the trees that they came from. Arguments: first seed, count, warm-up calls.
 */
public class RandomPrograms implements Opcodes {
    public static final class Cell {
        int number;
        long wide;
        double real;
        byte small;
        volatile int shared;
        Cell next;
    }

    public static final class World {
        final byte[] bytes = new byte[16];
        final char[] chars = new char[16];
        final int[] ints = new int[16];
        final long[] longs = new long[16];
        final float[] floats = new float[16];
        final Cell[] cells = new Cell[16];
        int trace;

        long digest() {
            long hash = Arrays.deepHashCode(new Object[] {bytes, chars, ints, longs, floats, trace});
            for (Cell cell : cells) hash = Digest.mix(hash, cell);
            return hash;
        }
    }

    public static final class Digest {
        public static long mix(long hash, int x) { return hash * 31 + x; }
        public static long mix(long hash, long x) { return hash * 31 + x; }
        public static long mix(long hash, float x) { return hash * 31 + Float.floatToIntBits(x); }
        public static long mix(long hash, double x) { return hash * 31 + Double.doubleToLongBits(x); }
        public static long mix(long hash, Cell c) {
            return c == null ? hash : mix(hash, c.real) + c.number + c.wide * 3 + c.small * 5 + c.shared * 7;
        }
    }

    /** What the programs are made of. The optimizer inlines these. */
    public static final class Ops {
        public static int add(int a, int b) { return a + b; }
        public static int sub(int a, int b) { return a - b; }
        public static int mul(int a, int b) { return a * b; }
        public static int div(int a, int b) { return a / (b | 1); }
        public static int rem(int a, int b) { return b == 0 ? a : a % b; }
        public static int and(int a, int b) { return a & b; }
        public static int xor(int a, int b) { return a ^ b; }
        public static int scaled(int a, int b) { return a + (b << 2); }
        public static int shifts(int a, int b) { return (a << b) - (a >> b) + (b >>> a); }
        public static int rotate(int a, int b) { return Integer.rotateLeft(a, b); }
        public static int range(int a, int b, int c) { return Math.max(Math.min(a, b), Math.abs(c)); }
        public static int narrow(int a) { return (byte) a + (short) -a + (char) ~a; }
        public static int count(long a) { return Long.bitCount(a) + Long.numberOfLeadingZeros(a); }
        public static int count(int a) { return Integer.numberOfTrailingZeros(a) ^ Integer.reverseBytes(a); }
        public static int choose(boolean c, int a, int b) { return c ? a : b; }
        public static int flag(boolean c) { return c ? 1 : 0; }
        public static int order(long a, long b) { return Long.compare(a, b); }
        public static int toInt(long a) { return (int) a; }
        public static int toInt(double a) { return (int) a; }
        public static int toInt(float a) { return (int) a; }
        public static int number(Cell c) { return c == null ? 7 : c.number + c.small + c.shared; }
        public static int numberOrThrow(Cell c) { return c.number; }
        public static int element(World w, int i) { return w.ints[i & 15] + (w.bytes[i >>> 28] & 0xFF); }
        public static int letter(World w, int i) { return w.chars[(i & 7) + 1] - w.bytes[i & 15]; }
        public static int elementOrThrow(World w, int i) { return w.ints[i % 17 & 31]; }

        public static long add(long a, long b) { return a + b; }
        public static long sub(long a, long b) { return a - b; }
        public static long mul(long a, long b) { return a * b; }
        public static long div(long a, long b) { return a / (b | 1) + a % (b | 1); }
        public static long or(long a, long b) { return a | b & 0xFFFFFFFFL; }
        public static long shifts(long a, int b) { return (a << b) ^ (a >> b) ^ (a >>> 7) ^ Long.rotateLeft(a, b); }
        public static long high(long a, long b) { return Math.multiplyHigh(a, b) + a / 10; }
        public static long choose(boolean c, long a, long b) { return c ? a : b; }
        public static long toLong(int a) { return a; }
        public static long unsigned(int a) { return a & 0xFFFFFFFFL; }
        public static long toLong(double a) { return (long) a; }
        public static long wide(World w, int i) { return w.longs[i & 15]; }

        public static float add(float a, float b) { return a + b; }
        public static float mul(float a, float b) { return -a * b; }
        public static float least(float a, float b) { return Math.min(a, b); }
        public static float toFloat(int a) { return a; }
        public static float toFloat(double a) { return (float) a; }
        public static float single(World w, int i) { return w.floats[i & 15]; }

        public static double sub(double a, double b) { return a - b; }
        public static double div(double a, double b) { return a / b; }
        public static double rem(double a) { return (float) (int) a % 7.5; }
        public static double root(double a) { return Math.sqrt(Math.abs(a)) + Math.floor(a) - Math.rint(a); }
        public static double fused(double a, double b, double c) { return Math.fma(a, b, c); }
        public static double choose(boolean c, double a, double b) { return c ? a : b; }
        public static double toDouble(long a) { return a; }
        public static double toDouble(float a) { return a; }

        public static boolean less(int a, int b) { return a < b; }
        public static boolean below(int a, int b) { return Integer.compareUnsigned(a, b) < 0; }
        public static boolean rarely(int a) { return (a * 0x9E3779B1 >>> 27) == 5; }
        public static boolean hasBit(long a) { return (a & 4) != 0; }
        public static boolean atMost(long a, long b) { return a <= b; }
        public static boolean less(double a, double b) { return a < b; }
        public static boolean atLeast(float a, float b) { return a >= b; }
        public static boolean same(double a, double b) { return a == b; }
        public static boolean same(Cell a, Cell b) { return a == b; }

        public static Cell cell(int a, double b, Cell next) {
            Cell cell = new Cell();
            cell.number = a;
            cell.real = b;
            cell.next = next;
            return cell;
        }
        public static Cell next(Cell c) { return c == null || c.next == null ? c : c.next; }
        public static Cell cell(World w, int i) { return w.cells[i & 15]; }
        public static Cell choose(boolean c, Cell a, Cell b) { return c ? a : b; }

        public static void put(World w, int i, int a) { w.bytes[i & 15] = (byte) a; w.chars[a & 15] = (char) i; }
        public static void bump(World w, int i, int a) { w.ints[i & 15] += a; w.trace -= i; }
        public static void put(World w, int i, long a, float b) { w.longs[i & 15] ^= a; w.floats[i & 15] = b; }
        public static void put(World w, int i, Cell c) { w.cells[i & 15] = c; }
        public static void slide(World w, int i) { System.arraycopy(w.ints, i & 3, w.ints, 2, 9); }
        public static void garbage(World w, int i) { w.trace += new long[i & 63].length; }
        public static void set(Cell c, int a, long b) {
            if (c == null) return;
            synchronized (c) {
                c.small = (byte) a;
                c.wide += b;
                c.shared = a;
            }
        }
    }

    static final Class<?>[] VALUE_TYPES = {int.class, int.class, long.class, float.class, double.class, Cell.class};
    static final Class<?>[] PARAMETERS = {World.class, int.class, double.class, long.class, Cell.class, float.class,
                                          int.class, long.class, float.class, double.class, Cell.class, int.class};
    static final long[] NUMBERS = {0, 1, -1, 2, 3, 5, 8, 31, 255, 65535, -128, 1000003, Integer.MIN_VALUE,
                                   Integer.MAX_VALUE, 1L << 32, Long.MIN_VALUE, 0x123456789ABCDEFL};
    static final double[] REALS = {0, -0.0, 1, -2.5, 0.1, 1e10, -1e30, Double.NaN, Double.POSITIVE_INFINITY};
    static final Method[] OPS = Ops.class.getDeclaredMethods();

    static {
        Arrays.sort(OPS, Comparator.comparing(Method::toString));
    }

    /** A piece of a program: its bytecode, and its meaning given the locals. */
    record Tree(Consumer<MethodVisitor> code, Function<Object[], Object> meaning) {}

    final Random random;
    final String name;
    final RandomPrograms callee;
    final List<Class<?>> locals = new ArrayList<>(); // By slot.
    final int assignable;
    final Tree body;
    int handlerDepth;

    RandomPrograms(Random random, String name, RandomPrograms callee) {
        this.random = random;
        this.name = name;
        this.callee = callee;
        for (Class<?> type : PARAMETERS) declare(type);
        List<Tree> statements = new ArrayList<>();
        for (int i = random.nextInt(24); i > 0; i--) {
            Class<?> type = VALUE_TYPES[random.nextInt(VALUE_TYPES.length)];
            Tree value = expression(type, 1);
            statements.add(store(declare(type), value));
        }
        assignable = locals.size();
        for (int i = 0; i < 6; i++) statements.add(statement(3));
        Tree digest = constant(0L);
        for (int slot = 1; slot < assignable; slot++) {
            if (locals.get(slot) != null && random.nextInt(4) != 0) digest = call(mixer(locals.get(slot)), digest, load(slot));
        }
        statements.add(digest);
        body = sequence(statements);
    }

    static Method mixer(Class<?> type) {
        return Arrays.stream(Digest.class.getDeclaredMethods()).filter(m -> m.getParameterTypes()[1] == type).findAny().get();
    }

    int declare(Class<?> type) {
        int slot = locals.size();
        locals.add(type);
        if (Type.getType(type).getSize() == 2) locals.add(null);
        return slot;
    }

    static Tree constant(Object value) {
        return new Tree(code -> code.visitLdcInsn(value), frame -> value);
    }

    Tree load(int slot) {
        int opcode = Type.getType(locals.get(slot)).getOpcode(ILOAD);
        return new Tree(code -> code.visitVarInsn(opcode, slot), frame -> frame[slot]);
    }

    Tree store(int slot, Tree value) {
        int opcode = Type.getType(locals.get(slot)).getOpcode(ISTORE);
        return new Tree(value.code.andThen(code -> code.visitVarInsn(opcode, slot)),
                        frame -> frame[slot] = value.meaning.apply(frame));
    }

    static Tree sequence(List<Tree> parts) {
        return new Tree(code -> parts.forEach(part -> part.code.accept(code)), frame -> {
            Object last = null;
            for (Tree part : parts) last = part.meaning.apply(frame);
            return last;
        });
    }

    static Object invoke(Method method, Object[] arguments) {
        try {
            return method.invoke(null, arguments);
        } catch (InvocationTargetException wrapper) {
            throw (RuntimeException) wrapper.getCause();
        } catch (IllegalAccessException e) {
            throw new AssertionError(e);
        }
    }

    static Tree call(String owner, String name, String descriptor, Function<Object[], Object> meaning, Tree[] arguments) {
        return new Tree(
            sequence(List.of(arguments)).code.andThen(c -> c.visitMethodInsn(INVOKESTATIC, owner, name, descriptor, false)),
            frame -> {
                Object[] values = new Object[arguments.length];
                for (int i = 0; i < values.length; i++) values[i] = arguments[i].meaning.apply(frame);
                return meaning.apply(values);
            });
    }

    static Tree call(Method method, Tree... arguments) {
        return call(Type.getInternalName(method.getDeclaringClass()), method.getName(), Type.getMethodDescriptor(method),
                    values -> invoke(method, values), arguments);
    }

    static String descriptor() {
        return Type.getMethodDescriptor(Type.LONG_TYPE, Arrays.stream(PARAMETERS).map(Type::getType).toArray(Type[]::new));
    }

    Tree[] expressions(Class<?>[] types, int depth) {
        return Arrays.stream(types).map(type -> expression(type, depth)).toArray(Tree[]::new);
    }

    static Object number(Random random, Class<?> type) {
        long whole = random.nextBoolean() ? NUMBERS[random.nextInt(NUMBERS.length)] : random.nextInt(40) - 8;
        double real = random.nextBoolean() ? REALS[random.nextInt(REALS.length)] : whole / 4.0;
        if (type == int.class) return (int) whole;
        if (type == long.class) return whole;
        if (type == float.class) return (float) real;
        return real;
    }

    Tree expression(Class<?> type, int depth) {
        if (type == World.class) return load(0);
        if (type == long.class && depth > 0 && callee != null && random.nextInt(6) == 0) {
            return call(callee.name, "run", descriptor(), callee::evaluate, expressions(PARAMETERS, 0));
        }
        if (type == boolean.class || type == void.class || depth > 0 && random.nextInt(5) != 0) {
            while (true) {
                Method op = OPS[random.nextInt(OPS.length)];
                if (op.getReturnType() != type || op.getName().endsWith("OrThrow") && handlerDepth == 0) continue;
                return call(op, expressions(op.getParameterTypes(), depth - 1));
            }
        }
        if (type != Cell.class && random.nextInt(5) == 0) return constant(number(random, type));
        while (true) {
            int slot = random.nextInt(locals.size());
            if (locals.get(slot) == type) return load(slot);
        }
    }

    Tree block(int depth) {
        List<Tree> statements = new ArrayList<>();
        for (int i = random.nextInt(3); i >= 0; i--) statements.add(statement(depth));
        return sequence(statements);
    }

    Tree statement(int depth) {
        switch (random.nextInt(depth > 0 ? 14 : 7)) {
            case 0, 1: return expression(void.class, 2);
            case 7, 8, 9: return branch(expression(boolean.class, 2), block(depth - 1), block(depth - 1));
            case 10, 11: return loop(depth);
            case 12: return choice(expression(int.class, 1), List.of(block(depth - 1), block(0), block(0), block(0), block(0)));
            case 13: return attempt(depth);
            default:
                while (true) {
                    int slot = 1 + random.nextInt(assignable - 1);
                    if (locals.get(slot) != null) return store(slot, expression(locals.get(slot), random.nextInt(4)));
                }
        }
    }

    static Tree branch(Tree test, Tree yes, Tree no) {
        return new Tree(test.code.andThen(code -> {
            Label otherwise = new Label(), done = new Label();
            code.visitJumpInsn(IFEQ, otherwise);
            yes.code.accept(code);
            code.visitJumpInsn(GOTO, done);
            code.visitLabel(otherwise);
            no.code.accept(code);
            code.visitLabel(done);
        }), frame -> ((Boolean) test.meaning.apply(frame) ? yes : no).meaning.apply(frame));
    }

    Tree loop(int depth) {
        Tree limit = expression(int.class, 0);
        int counter = declare(int.class);
        Tree repeated = block(depth - 1);
        locals.set(counter, null);
        return new Tree(limit.code.andThen(code -> {
            Label top = new Label(), done = new Label();
            code.visitInsn(ICONST_5);
            code.visitInsn(IAND);
            code.visitVarInsn(ISTORE, counter);
            code.visitLabel(top);
            code.visitVarInsn(ILOAD, counter);
            code.visitJumpInsn(IFLE, done);
            repeated.code.accept(code);
            code.visitIincInsn(counter, -1);
            code.visitJumpInsn(GOTO, top);
            code.visitLabel(done);
        }), frame -> {
            for (int i = (Integer) limit.meaning.apply(frame) & 5; i > 0; i--) {
                frame[counter] = i;
                repeated.meaning.apply(frame);
            }
            return null;
        });
    }

    static Tree choice(Tree key, List<Tree> cases) {
        return new Tree(key.code.andThen(code -> {
            Label done = new Label();
            Label[] labels = cases.stream().map(unused -> new Label()).toArray(Label[]::new);
            code.visitIntInsn(BIPUSH, 7);
            code.visitInsn(IAND);
            code.visitTableSwitchInsn(0, labels.length - 1, done, labels);
            for (int i = 0; i < labels.length; i++) {
                code.visitLabel(labels[i]);
                cases.get(i).code.accept(code);
                code.visitJumpInsn(GOTO, done);
            }
            code.visitLabel(done);
        }), frame -> {
            int index = (Integer) key.meaning.apply(frame) & 7;
            return index < cases.size() ? cases.get(index).meaning.apply(frame) : null;
        });
    }

    Tree attempt(int depth) {
        handlerDepth++;
        Tree tried = block(depth - 1);
        handlerDepth--;
        Tree handler = block(0);
        return new Tree(code -> {
            Label from = new Label(), to = new Label(), done = new Label();
            code.visitLabel(from);
            tried.code.accept(code);
            code.visitJumpInsn(GOTO, done);
            code.visitLabel(to);
            code.visitInsn(POP);
            handler.code.accept(code);
            code.visitLabel(done);
            code.visitTryCatchBlock(from, to, to, "java/lang/RuntimeException");
        }, frame -> {
            try {
                return tried.meaning.apply(frame);
            } catch (RuntimeException e) {
                return handler.meaning.apply(frame);
            }
        });
    }

    Object evaluate(Object[] arguments) {
        Object[] frame = new Object[locals.size()];
        for (int i = 0, slot = 0; i < arguments.length; slot += Type.getType(PARAMETERS[i++]).getSize()) frame[slot] = arguments[i];
        return body.meaning.apply(frame);
    }

    void draft(Forge forge) {
        forge.draft(V1_5, ACC_PUBLIC, name, Forge.OBJECT)
            .method(ACC_PUBLIC | ACC_STATIC, "run", descriptor(), body.code.andThen(code -> code.visitInsn(LRETURN)));
    }

    static long outcome(Function<Object[], Object> program, int input) {
        Random random = new Random(input * 7919L);
        World world = new World();
        Object[] arguments = new Object[PARAMETERS.length];
        arguments[0] = world;
        for (int i = 1; i < arguments.length; i++) {
            boolean isCell = PARAMETERS[i] == Cell.class;
            arguments[i] = isCell ? random.nextInt(9) == 0 ? null : Ops.cell(i, input, null) : number(random, PARAMETERS[i]);
        }
        return (Long) program.apply(arguments) * 31 + world.digest();
    }

    static void check(int seed, int warmUp) throws Exception {
        Random random = new Random(seed);
        RandomPrograms leaf = new RandomPrograms(random, "Leaf" + seed, null);
        RandomPrograms program = new RandomPrograms(random, "Program" + seed, leaf);
        Forge forge = new Forge();
        leaf.draft(forge);
        program.draft(forge);
        Method run = forge.loadClass(program.name).getMethod("run", PARAMETERS);
        long[] expected = new long[40];
        for (int input = 0; input < expected.length; input++) expected[input] = outcome(program::evaluate, input);
        // Each round brings inputs that the code compiled in the last has not seen.
        for (int inputs : new int[] {8, 24, expected.length}) {
            for (int i = 0; i < warmUp; i++) {
                int input = i % inputs;
                if (outcome(arguments -> invoke(run, arguments), input) != expected[input]) {
                    throw new AssertionError("seed " + seed + ", input " + input + ", call " + i + " of round " + inputs);
                }
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        int[] settings = {0, 8, 400};
        for (int i = 0; i < arguments.length; i++) settings[i] = Integer.parseInt(arguments[i]);
        for (int seed = settings[0]; seed < settings[0] + settings[1]; seed++) check(seed, settings[2]);
    }
}
