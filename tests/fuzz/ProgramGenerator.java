import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;

/**
 * Writes the random program of a seed. It always ends, and what it computes is fixed by the language. Each statement is
 * a line, and each block is indented under its first line, which is all that the reducer needs to know.
 */
final class ProgramGenerator {
    static final int METHODS = 10;
    private static final String NODE = Expressions.NODE, PAIR = Expressions.PAIR;
    private static final int MAX_REPEATS = 300;

    /** What a program has much of, besides a little of everything. */
    private enum Theme { MIXED, KERNELS, OBJECTS }

    private final Theme theme;
    private final Expressions expressions;
    private final Random random;
    private final List<String> lines = new ArrayList<>();
    private final List<String> labels = new ArrayList<>();
    private final List<String> types = new ArrayList<>(Expressions.NUMBERS);
    private int indent, names;
    private String result;

    private ProgramGenerator(long seed) {
        random = new Random(seed * 0x9E3779B97F4A7C15L);
        expressions = new Expressions(random);
        types.addAll(List.of("boolean", "String", NODE, NODE, NODE, PAIR, "int[]", "int[]"));
        theme = Theme.values()[(int) (seed % Theme.values().length)];
        if (theme == Theme.OBJECTS) types.addAll(Collections.nCopies(12, NODE));
        expressions.prefersFreshObjects = theme == Theme.OBJECTS;
    }

    static String className(long seed) {
        return "Random" + seed;
    }

    static List<String> generate(long seed) {
        return new ProgramGenerator(seed).program(className(seed));
    }

    private void line(String text) {
        lines.add("    ".repeat(indent) + text);
    }

    private void open(String text) {
        line(text + " {");
        indent++;
    }

    private void close(String text) {
        indent--;
        line(text);
    }

    private void reopen(String text) {
        indent--;
        open("} " + text);
    }

    private String of(String type, int depth) {
        return expressions.of(type, depth);
    }

    private boolean chance(int percent) {
        return expressions.chance(percent);
    }

    private String anyType() {
        return chance(10) ? expressions.pick(Expressions.ARRAYS) : expressions.pick(types);
    }

    private static String hash(String type, String value) {
        return switch (type) {
            case "boolean" -> "(" + value + " ? 1 : 0)";
            case "float", "double" -> "Double.doubleToLongBits(" + value + ")";
            case "String" -> value + ".hashCode()";
            case PAIR -> value + ".first() + " + value + ".second()";
            case NODE, NODE + "[]" -> "World.hash(" + value + ")";
            default -> type.endsWith("[]") ? "Arrays.hashCode(" + value + ")" : value;
        };
    }

    private static String input(String type) {
        return switch (type) {
            case "boolean" -> "world.nextBoolean()";
            case "long" -> "world.nextLong()";
            case "float", "double" -> "(" + type + ") world.nextDouble()";
            case "String" -> "world.nextString()";
            case NODE -> "world.nextNode()";
            case PAIR -> "new World.Pair(world.nextInt(), world.nextLong(), world.nextNode())";
            case NODE + "[]" -> "World.nodes(new World.Node[Math.min(20, world.nextLength())])";
            default -> type.endsWith("[]") ? "world.filled(new " + Expressions.element(type) + "[world.nextLength()])" : "(" + type + ") world.nextInt()";
        };
    }

    private List<String> program(String name) {
        line("import java.util.Arrays;");
        open("public final class " + name + " implements World.Program");
        line("static long trace;");
        line("static Object leaked;");
        line("static final World.Pair ORIGIN = new World.Pair(3, 4, null);");
        line("static World.Pair recurse(int n) { return n < " + (1 + random.nextInt(2)) + " ? new World.Pair(n, trace++, null) : "
                + "new World.Pair(recurse(n - 1).first() + 1, recurse(n - " + (1 + random.nextInt(2)) + ").second(), null); }");
        List<String> fieldTypes = new ArrayList<>(types.stream().distinct().toList());
        fieldTypes.addAll(Expressions.ARRAYS);
        for (String type : fieldTypes) {
            String field = "s" + names++;
            line("static " + type + " " + field + ";");
            expressions.scope.add(new Expressions.Variable(type, field, true));
        }
        for (int i = 0; i < METHODS; i++) method("m" + i, 2 + random.nextInt(3 + i));
        driver();
        close("}");
        return lines;
    }

    private void driver() {
        line("public int methodCount() { return " + METHODS + "; }");
        open("public void reset(World world)");
        for (var field : expressions.scope) line(field.name() + " = " + input(field.type()) + ";");
        close("}");
        open("public long call(int method, World world)");
        for (int i = 0; i < METHODS; i++) {
            var method = expressions.methods.get(i);
            List<String> arguments = method.parameters().stream().map(ProgramGenerator::input).toList();
            line("if (method == " + i + ") { " + method.result() + " result = " + method.name() + "("
                    + String.join(", ", arguments) + "); return " + hash(method.result(), "result") + "; }");
        }
        line("return 0;");
        close("}");
        open("public long state()");
        line("long hash = trace;");
        for (var field : expressions.scope) line("hash = World.mix(hash, " + hash(field.type(), field.name()) + ");");
        line("return hash;");
        close("}");
    }

    private void method(String name, int statements) {
        int outer = expressions.scope.size();
        List<String> parameters = new ArrayList<>();
        List<String> declarations = new ArrayList<>();
        for (int count = chance(15) ? 6 + random.nextInt(10) : 1 + random.nextInt(5); count > 0; count--) {
            var parameter = new Expressions.Variable(anyType(), "a" + names++, true);
            parameters.add(parameter.type());
            declarations.add(parameter.type() + " " + parameter.name());
            expressions.scope.add(parameter);
        }
        result = anyType();
        expressions.repeats = 1;
        expressions.cost = 0;
        open("static " + (chance(8) ? "synchronized " : "") + result + " " + name + "(" + String.join(", ", declarations) + ")");
        // Many variables that live to the end make the register allocator spill.
        for (int count = chance(20) ? 16 : 3; count > 0; count--) declare();
        for (int i = 0; i < statements; i++) statement(3);
        observe(outer);
        line("return " + of(result, 2) + ";");
        close("}");
        expressions.scope.subList(outer, expressions.scope.size()).clear();
        expressions.methods.add(new Expressions.Method(result, name, parameters, expressions.cost));
    }

    /** Folds most variables from `first` on into the trace. Reading only a field lets an object stay unallocated. */
    private void observe(int first) {
        for (var variable : List.copyOf(expressions.scope.subList(first, expressions.scope.size()))) {
            String type = variable.type();
            String name = variable.name();
            if (chance(25)) continue;
            String value = type.equals(NODE) && chance(70) ? "(" + name + " == null ? 0 : " + name + ".i + " + name + ".j)" : hash(type, name);
            line("trace = trace * 31 + " + value + ";");
        }
    }

    private void declare() {
        String type = anyType();
        boolean isFinal = chance(20);
        String name = (isFinal ? "k" : "v") + names++;
        boolean isFresh = type.equals(NODE) && theme == Theme.OBJECTS && chance(75);
        line(type + " " + name + " = " + (isFresh ? expressions.freshNode(1) : of(type, 2)) + ";");
        expressions.scope.add(new Expressions.Variable(type, name, !isFinal));
    }

    private void block(int depth) {
        int outer = expressions.scope.size();
        for (int count = 1 + random.nextInt(3); count > 0; count--) statement(depth - 1);
        observe(outer);
        expressions.scope.subList(outer, expressions.scope.size()).clear();
    }

    private void statement(int depth) {
        expressions.cost += expressions.repeats;
        int choice = random.nextInt(depth > 0 ? 100 : 55);
        if (expressions.repeats <= 4 && chance(theme == Theme.KERNELS ? 35 : 2)) kernel();
        else if (theme == Theme.OBJECTS && chance(15)) link();
        else if (expressions.repeats <= 16 && chance(theme == Theme.OBJECTS ? 15 : 3)) carry();
        else if (choice < 12) declare();
        else if (choice < 42) assign();
        else if (choice < 46) arrayOperation();
        else if (choice < 49) callForEffect();
        else if (choice < 55) jump();
        else if (choice < 67) branch(depth);
        else if (choice < 82) loop(depth);
        else if (choice < 87) select(depth);
        else if (choice < 96) attempt(depth);
        else lock(depth);
    }

    private void assign() {
        String type = anyType();
        String operator = "=";
        if (Expressions.NUMBERS.contains(type) && chance(55)) {
            boolean isFloating = type.equals("float") || type.equals("double");
            operator = isFloating ? expressions.pick("+=", "-=", "*=") : expressions.pick("+=", "+=", "-=", "*=", "^=", "|=", ">>=", ">>>=", "<<=");
        }
        line(expressions.place(type, 2) + " " + operator + " " + of(type, 1 + random.nextInt(3)) + ";");
    }

    private void arrayOperation() {
        String type = expressions.pick(Expressions.ARRAYS);
        if (chance(30)) {
            line("Arrays.fill(" + of(type, 0) + ", " + of(Expressions.element(type), 1) + ");");
        } else {
            String from = expressions.variable(type, false);
            String to = expressions.variable(type, false);
            String count = chance(25) ? Integer.toString(random.nextInt(6))
                    : "Math.max(0, Math.min(" + from + ".length, " + to + ".length) - 3 - (" + of("int", 1) + " & 7))";
            line("System.arraycopy(" + from + ", " + of("int", 1) + " & 3, " + to + ", " + of("int", 1) + " & 3, " + count + ");");
        }
    }

    private void callForEffect() {
        String call = expressions.methods.isEmpty() ? null : expressions.call(expressions.pick(expressions.methods).result(), 1);
        line((call != null ? call : of(NODE, 1) + ".bump(1)") + ";");
    }

    private void jump() {
        String rarely = "if ((" + of("int", 1) + " & 15) == " + random.nextInt(16) + ") ";
        if (!labels.isEmpty() && chance(70)) {
            line("if (" + of("boolean", 2) + ") " + expressions.pick("break ", "continue ") + expressions.pick(labels) + ";");
        } else if (chance(50)) {
            line(rarely + "throw new World." + expressions.pick("Failure", "WorseFailure") + "(" + of("int", 1) + ");");
        } else {
            line(rarely + "return " + of(result, 1) + ";");
        }
    }

    private void branch(int depth) {
        open("if (" + of("boolean", 2) + ")");
        block(depth);
        if (chance(50)) {
            reopen("else");
            block(depth);
        }
        close("}");
    }

    /** The head of a loop of about `trips` trips, whose counter is mostly a valid index. */
    private String loopHead(String i, int trips) {
        String array = expressions.variable(expressions.pick(Expressions.ARRAYS), false);
        String limit = chance(50) ? Integer.toString(trips) : "(" + of("int", 1) + " & " + (trips - 1) + ")";
        if (trips == 16 && chance(60)) limit = expressions.repeats == 1 ? array + ".length" : "Math.min(16, " + array + ".length)";
        return switch (random.nextInt(8)) {
            case 0 -> "for (int " + i + " = " + limit + " - 1; " + i + " >= 0; " + i + "--)";
            case 1 -> "for (int " + i + " = " + random.nextInt(3) + "; " + i + " < " + limit + "; " + i + " += " + (2 + random.nextInt(3)) + ")";
            case 2 -> "for (int " + i + " = 1; " + i + " <= " + limit + " - " + random.nextInt(3) + "; " + i + "++)";
            case 3 -> "for (int " + i + " = " + of("int", 1) + " % 3; " + i + " < " + limit + "; " + i + "++)";
            case 4 -> "for (int " + i + " = " + limit + "; --" + i + " > 0; )";
            default -> "for (int " + i + " = 0; " + i + " < " + limit + "; " + i + "++)";
        };
    }

    private void loop(int depth) {
        int trips = expressions.pick(List.of(2, 4, 4, 8, 16, 16));
        if (expressions.repeats * trips > MAX_REPEATS) {
            assign();
            return;
        }
        String label = "loop" + names;
        String counter = "i" + names++;
        String type = "int";
        int choice = random.nextInt(100);
        int counters = expressions.counters.size();
        if (choice < 8) {
            // The counter wraps around, or stops just short of it.
            String start = "Integer.MAX_VALUE - (" + of("int", 0) + " & 3)";
            open(label + ": for (int " + counter + " = " + start + "; " + counter
                    + expressions.pick(" > 0", " != Integer.MIN_VALUE + 2", " < Integer.MAX_VALUE") + "; " + counter + "++)");
        } else if (choice < 16) {
            type = expressions.pick("long", "long", "short", "byte");
            open(label + ": for (" + type + " " + counter + " = 0; " + counter + " < " + trips + "; " + counter + "++)");
            expressions.counters.add("(int) " + counter);
        } else if (choice < 40 && trips == 16 && expressions.repeats == 1) {
            String array = expressions.pick(Expressions.ARRAYS);
            type = Expressions.element(array);
            open(label + ": for (" + type + " " + counter + " : " + of(array, 1) + ")");
        } else {
            open(label + ": " + loopHead(counter, trips));
            expressions.counters.add(counter);
        }
        expressions.scope.add(new Expressions.Variable(type, counter, false));
        labels.add(label);
        expressions.repeats *= trips;
        block(depth);
        expressions.repeats /= trips;
        labels.remove(label);
        expressions.scope.remove(expressions.scope.size() - 1);
        expressions.counters.subList(counters, expressions.counters.size()).clear();
        close("}");
    }

    /** A tight loop over arrays that may be one and the same, of the kind that is unrolled and vectorized. */
    private void kernel() {
        expressions.cost += 100 * expressions.repeats;
        String type = expressions.pick(Expressions.NUMBERS);
        String i = "i" + names++;
        List<String> arrays = new ArrayList<>();
        for (int count = 0; count < 3; count++) {
            arrays.add("k" + names++);
            String element = count > 0 && chance(15) ? expressions.pick(Expressions.NUMBERS) : type;
            line(element + "[] " + arrays.get(count) + " = " + expressions.variable(element + "[]", false) + (chance(50) ? ".clone();" : ";"));
        }
        int margin = chance(50) ? 0 : 1 + random.nextInt(9);
        String end = "k" + names++;
        String shortest = "Math.min(%s.length, Math.min(%s.length, %s.length))".formatted(arrays.toArray());
        line("int " + end + " = " + (chance(25) ? arrays.get(0) + ".length" : shortest) + " - " + margin + ";");
        String sum = "v" + names++;
        String sumType = chance(60) ? type : expressions.pick("int", "long", "double");
        line(sumType + " " + sum + " = " + of(sumType, 0) + ";");
        open(switch (random.nextInt(8)) {
            case 0 -> "for (int %1$s = %3$s - 1; %1$s >= %2$d; %1$s--)".formatted(i, margin, end);
            case 1 -> "for (int %1$s = %2$d; %1$s < %3$s; %1$s += 2)".formatted(i, margin, end);
            case 2 -> "for (int %1$s = %2$d; %1$s <= %3$s - 1; %1$s++)".formatted(i, margin, end);
            // The counter overflows, though the index that follows from it does not.
            case 3 -> "for (int w%1$s = Integer.MAX_VALUE - %4$d, %1$s; (%1$s = w%1$s - Integer.MAX_VALUE + %4$d + %2$d) < %3$s; w%1$s++)"
                    .formatted(i, margin, end, random.nextInt(40));
            default -> "for (int %1$s = %2$d; %1$s < %3$s; %1$s++)".formatted(i, margin, end);
        });
        Supplier<String> index = () -> "[" + i + (margin > 0 && chance(50) ? expressions.pick(" + ", " - ") + (1 + random.nextInt(margin)) : "") + "]";
        for (int count = chance(70) ? 1 : 2; count > 0; count--) {
            String value = expressions.lanes(type, random.nextInt(3), () -> chance(7) ? i : expressions.pick(arrays) + index.get());
            int choice = random.nextInt(100);
            if (chance(15)) line("if (" + expressions.variable("boolean", false) + ") " + (chance(80) ? sum + " += " + value + ";" : "break;"));
            if (choice < 8) line("if (" + value + " > " + of(type, 0) + ") " + expressions.pick("break;", "continue;", sum + "++;"));
            else if (choice < 25) line(sum + expressions.pick(" += ", " += ", " *= ", " -= ") + value + ";");
            else if (choice < 35) line(sum + " = (" + sumType + ") " + expressions.pick("Math.max(" + sum + ", ", "Math.min(" + sum + ", ", "(31 * " + sum + " + ") + value + ");");
            else line(arrays.get(0) + index.get() + (chance(25) ? " += " : " = (" + type + ") ") + value + ";");
        }
        close("}");
        line("trace = trace * 31 + " + hash(sumType, sum) + " + Arrays.hashCode(" + arrays.get(0) + ");");
    }

    /** Ties objects together, moves one, or now and then lets one escape. */
    private void link() {
        String node = expressions.variable(NODE, false);
        line(switch (random.nextInt(5)) {
            case 0 -> node + ".next = " + of(NODE, 1) + ";";
            case 1 -> expressions.variable(NODE, true) + " = " + node + ".next == null ? " + of(NODE, 1) + " : " + node + ".next;";
            case 2 -> "if ((" + of("int", 1) + " & 31) == 20) " + expressions.field(NODE) + " = " + node + ";";
            case 3 -> "trace += World.follow(" + node + ", " + of("int", 0) + " & 3);";
            default -> node + ".i += " + expressions.variable(NODE, false) + ".i;";
        });
    }

    /** An object that a loop or a rare path carries along, which escape analysis tries to do without. */
    private void carry() {
        expressions.cost += 20 * expressions.repeats;
        String name = "c" + names++, rounds = "(" + of("int", 1) + " & 3)";
        switch (random.nextInt(4)) {
            case 0 -> {
                line(NODE + " " + name + " = " + expressions.freshNode(1) + ";");
                line(name + ".next = " + expressions.freshNode(1) + ";");
                line(NODE + " p" + name + " = " + name + ";");
                line("for (int n = 0; p%1$s != null && n < 5; p%1$s = p%1$s.next, n++) { trace += p%1$s.i; if (%2$s) break; }".formatted(name, of("boolean", 1)));
                line("trace += p%1$s == null ? 1 : p%1$s.j;".formatted(name));
            }
            case 1 -> {
                line(PAIR + " " + name + " = ORIGIN;");
                line("for (int n = %2$s; n > 0; n--) if (%3$s) %1$s = new World.Pair(%1$s.first() + n, %1$s.second() * 3, %4$s);"
                        .formatted(name, rounds, of("boolean", 1), of(NODE, 0)));
                if (chance(50)) line("if (" + rounds + " == 0) trace += (leaked = " + name + ") == ORIGIN ? 1 : 2;");
                line("trace += " + hash(PAIR, name) + ";");
            }
            case 2 -> {
                line("Integer " + name + " = " + of("int", 1) + ";");
                line("if ((%2$s & 31) == 7) { leaked = %1$s; trace += leaked == %1$s ? 1 : 2; }".formatted(name, of("int", 1)));
                line("trace += " + name + ";");
            }
            default -> line("trace += recurse(" + rounds + ").second();");
        }
    }

    private void select(int depth) {
        int step = chance(60) ? 1 : 1 + random.nextInt(1000);
        int first = chance(80) ? random.nextInt(5) - 2 : chance(50) ? Integer.MIN_VALUE : Integer.MAX_VALUE - 3;
        open("switch (" + (chance(25) ? of("int", 1) : first + " + (" + of("int", 1) + " & 7) * " + step) + ")");
        int cases = 1 + random.nextInt(6);
        for (int i = 0; i <= cases; i++) {
            open(i < cases ? "case " + (first + i * step) + ":" : "default:");
            block(Math.min(depth, 2) - 1);
            if (chance(75)) line("break;");
            close("}");
        }
        close("}");
    }

    private void attempt(int depth) {
        open("try");
        block(depth);
        List<String> caught = new ArrayList<>();
        if (chance(40)) caught.add(expressions.pick("World.WorseFailure", "ArithmeticException", "NullPointerException", "IndexOutOfBoundsException", "World.Failure | ClassCastException"));
        if (chance(70)) caught.add("RuntimeException");
        for (String type : caught) {
            String name = "e" + names++;
            reopen("catch (" + type + " " + name + ")");
            if (chance(60)) line("trace += World.hash(" + name + ");");
            block(depth - 1);
        }
        if (caught.isEmpty() || chance(20)) {
            reopen("finally");
            block(0);
        }
        close("}");
    }

    private void lock(int depth) {
        open("synchronized (" + of(NODE, 1) + ")");
        block(depth);
        close("}");
    }
}
