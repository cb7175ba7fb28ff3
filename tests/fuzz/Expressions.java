import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;

/** Random Java expressions over the variables in scope. Most of them do not throw, so that programs get far. */
final class Expressions {
    static final List<String> NUMBERS = List.of("int", "int", "int", "int", "long", "long", "float", "double", "byte", "char", "short");
    static final List<String> ARRAYS = List.of("int[]", "long[]", "byte[]", "char[]", "short[]", "float[]", "double[]", "boolean[]", "World.Node[]");
    static final String NODE = "World.Node", PAIR = "World.Pair";

    record Variable(String type, String name, boolean isWritable) {}

    /** `cost` estimates the statements that a call runs. */
    record Method(String result, String name, List<String> parameters, int cost) {}

    final Random random;
    final List<Variable> scope = new ArrayList<>();
    final List<Method> methods = new ArrayList<>();
    /** Expressions that are, or nearly are, valid indexes: the counters of enclosing loops. */
    final List<String> counters = new ArrayList<>();
    /** How often the code being written runs in one call, and how many statements the method runs so far. */
    int repeats, cost;
    /** Keeps objects in locals, where they need not escape. */
    boolean prefersFreshObjects;
    private int lambdas;

    Expressions(Random random) {
        this.random = random;
    }

    boolean chance(int percent) {
        return random.nextInt(100) < percent;
    }

    <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    String pick(String... choices) {
        return pick(List.of(choices));
    }

    static String element(String arrayType) {
        return arrayType.substring(0, arrayType.length() - 2);
    }

    /** Recent variables are the likelier, and every type has a static field. */
    String variable(String type, boolean toWrite) {
        List<Variable> fitting = scope.stream().filter(v -> v.type.equals(type) && (v.isWritable || !toWrite)).toList();
        if (prefersFreshObjects && type.equals(NODE) && fitting.size() > 1 && chance(95)) fitting = fitting.subList(1, fitting.size());
        return fitting.get(Math.max(random.nextInt(fitting.size()), random.nextInt(fitting.size()))).name;
    }

    String field(String type) {
        return scope.stream().filter(v -> v.type.equals(type)).findFirst().orElseThrow().name;
    }

    String freshNode(int depth) {
        return "((World.Node) new World.Node" + pick("", "", "", "1", "2", "3") + "(" + of("int", depth) + "))";
    }

    /** Arithmetic that vector instructions have, on array elements and values that a loop does not change. */
    String lanes(String type, int depth, Supplier<String> element) {
        boolean isFloating = type.equals("float") || type.equals("double");
        if (depth == 0) return "((" + type + ") " + (chance(75) ? element.get() : of(type, 0)) + ")";
        String left = lanes(type, depth - 1, element);
        String right = lanes(type, random.nextInt(depth), element);
        int choice = random.nextInt(100);
        if (choice < 10) return pick("Math.min(", "Math.max(") + left + ", " + right + ")";
        if (choice < 20) return pick("Math.abs(", "(-", isFloating ? "(" + type + ") Math.sqrt(" : "(~") + left + ")";
        if (choice < 25) return "(" + left + " < " + right + " ? " + left + " : " + lanes(type, 0, element) + ")";
        if (isFloating) return "(" + left + pick(" + ", " - ", " * ", " / ") + right + ")";
        if (choice < 45) return "(" + left + pick(" << ", " >> ", " >>> ") + (chance(75) ? random.nextInt(40) : of("int", 0)) + ")";
        return "(" + left + pick(" + ", " + ", " - ", " * ", " & ", " | ", " ^ ") + right + ")";
    }

    private String index(String array, int depth) {
        if (!counters.isEmpty() && chance(65)) return pick(counters) + (chance(10) ? pick(" + 1", " - 1", " + 3", " * 2") : "");
        if (chance(30)) return Integer.toString(random.nextInt(4));
        if (chance(10)) return array + ".length - 1";
        return "(" + of("int", depth - 1) + (chance(50) ? " & 3)" : " >>> 1) % " + array + ".length");
    }

    /** Something that can be assigned: a variable, a field or an array element. */
    String place(String type, int depth) {
        boolean isPrimitive = NUMBERS.contains(type) || type.equals("boolean");
        if (depth <= 0 || chance(55) || !(isPrimitive || type.equals(NODE))) return variable(type, true);
        if (chance(50)) {
            String array = variable(type + "[]", false);
            return array + "[" + index(array, depth) + "]";
        }
        String field = switch (type) {
            case "boolean" -> "z";
            case "long" -> "j";
            case "int" -> chance(10) ? "shared" : "i";
            case NODE -> "next";
            default -> type.substring(0, 1);
        };
        return (chance(80) ? variable(NODE, false) : of(NODE, depth - 1)) + "." + field;
    }

    /** An expression that needs no parentheses around it. */
    String of(String type, int depth) {
        if (depth <= 0 || chance(12)) return chance(75) ? variable(type, false) : literal(type);
        int next = depth - 1;
        int choice = random.nextInt(100);
        if (choice < 14) return place(type, depth);
        if (choice < 20) return "(" + of("boolean", next) + " ? " + of(type, next) + " : " + of(type, next) + ")";
        if (choice < 22) return "(" + place(type, next) + " = " + of(type, next) + ")";
        if (choice < 30) {
            String call = call(type, next);
            if (call != null) return call;
        }
        if (choice < 32 && NUMBERS.contains(type)) return "(" + place(type, next) + pick("++", "--") + ")";
        return switch (type) {
            case "int", "long" -> integer(type, next);
            case "float", "double" -> floating(type, next);
            case "byte", "char", "short" -> convert(type, next);
            case "boolean" -> condition(next);
            case "String" -> string(next);
            case NODE -> node(next);
            case PAIR -> "new World.Pair(" + of("int", next) + ", " + of("long", next) + ", " + of(NODE, next) + ")";
            default -> array(type, next);
        };
    }

    /** Null if no method of that result is cheap enough. */
    String call(String type, int depth) {
        List<Method> fitting = methods.stream().filter(m -> m.result.equals(type) && cost + repeats * m.cost < 1500).toList();
        if (fitting.isEmpty()) return null;
        Method method = pick(fitting);
        cost += repeats * method.cost;
        List<String> arguments = new ArrayList<>();
        for (String parameter : method.parameters) arguments.add(of(parameter, Math.min(depth, 1)));
        return method.name + "(" + String.join(", ", arguments) + ")";
    }

    String literal(String type) {
        return switch (type) {
            case "int" -> "(" + (chance(60) ? random.nextInt(20) - 4 : chance(70) ? World.INTS[random.nextInt(World.INTS.length)] : random.nextInt()) + ")";
            case "long" -> "(" + (chance(50) ? random.nextInt(20) - 4 : chance(70) ? World.LONGS[random.nextInt(World.LONGS.length)] : random.nextLong()) + "L)";
            case "double" -> {
                double value = World.DOUBLES[random.nextInt(World.DOUBLES.length)];
                yield "(" + (chance(60) ? random.nextInt(64) / 4.0 : Double.isFinite(value) ? value : Double.isNaN(value) ? "0.0 / 0" : Math.signum(value) + " / 0") + ")";
            }
            case "float" -> "((float) " + literal("double") + ")";
            case "byte", "char", "short" -> "((" + type + ") " + literal("int") + ")";
            case "boolean" -> pick("true", "false");
            case "String" -> pick("\"abc\"", "\"BB\"", "\"x\"", "\"\\u20ac5\"");
            case NODE -> "new World.Node(" + literal("int") + ")";
            case PAIR -> "new World.Pair(1, 2, new World.Node(3))";
            case "World.Node[]" -> "World.nodes(new World.Node" + pick("", "", "", "1") + "[16])";
            default -> "(new " + element(type) + "[" + pick("5", "16", "16", "16", "17", "33", "40") + "])";
        };
    }

    private String convert(String type, int depth) {
        return "((" + type + ") " + of(pick(NUMBERS), depth) + ")";
    }

    private String divisor(String type, int depth) {
        if (chance(8)) return of(type, depth);
        return "(" + (chance(60) ? literal(type) : of(type, depth)) + pick(" | 1)", " | 2)", " | 8)");
    }

    private String integer(String type, int depth) {
        String box = type.equals("int") ? "Integer" : "Long";
        String left = of(type, depth);
        int choice = random.nextInt(100);
        if (choice < 42) return "(" + left + pick(" + ", " + ", " - ", " * ", " & ", " | ", " ^ ") + of(type, depth) + ")";
        if (choice < 52) return "(" + left + pick(" << ", " >> ", " >>> ") + (chance(60) ? literal("int") : of(pick("int", "long"), depth)) + ")";
        if (choice < 60) return "(" + left + pick(" / ", " % ") + (chance(30) ? pick("2", "4", "1024", "-1", "-8", "10") : divisor(type, depth)) + ")";
        if (choice < 64) return "(" + pick("-", "~") + left + ")";
        if (choice < 74) return convert(type, depth);
        if (choice < 78) return pick("Math.min(", "Math.max(", "Math.min(", "Math.max(", "Math.addExact(", "Math.multiplyExact(") + left + ", " + of(type, depth) + ")";
        if (choice < 80) return pick("Math.floorMod(", "Math.floorDiv(", box + ".divideUnsigned(") + left + ", " + divisor(type, depth) + ")";
        if (choice < 83) return pick("Math.abs", box + ".reverseBytes", box + ".highestOneBit") + "(" + left + ")";
        if (choice < 85) return box + pick(".rotateLeft(", ".rotateRight(") + left + ", " + of("int", depth) + ")";
        if (choice < 87) return box + ".valueOf(" + left + ")." + type + "Value()";
        return type.equals("int") ? intQuery(left, depth) : longQuery(left, depth);
    }

    private String intQuery(String operand, int depth) {
        return switch (random.nextInt(13)) {
            case 11, 12 -> "Indirect." + pick("invoke", "construct", "update", "handle") + "(" + (chance(50) ? random.nextInt(3) : of("int", 0) + " & 3")
                    + ", " + of(NODE, depth) + ", " + operand + ")";
            case 0 -> pick("Integer", "Long") + pick(".bitCount(", ".numberOfLeadingZeros(", ".numberOfTrailingZeros(", ".signum(") + operand + ")";
            case 1 -> pick("Long.compare(", "Long.compareUnsigned(", "Double.compare(") + of("long", depth) + ", " + operand + ")";
            case 2 -> "Float.floatToIntBits(" + of("float", depth) + ")";
            case 3 -> of(pick(ARRAYS), depth) + ".length";
            case 4 -> of("String", depth) + pick(".length()", ".hashCode()", ".indexOf('b')", ".compareTo(" + of("String", 0) + ")");
            case 5 -> "((int) " + of("String", depth) + ".charAt(" + operand + " & 1))";
            case 6 -> of(PAIR, depth) + ".first()";
            case 7 -> of(NODE, depth) + ".bump(" + operand + ")";
            case 8 -> {
                String parameter = "p" + lambdas++;
                List<Variable> captured = scope.stream().filter(v -> v.name.startsWith("k") && NUMBERS.contains(v.type)).toList();
                String other = captured.isEmpty() ? literal("int") : "(int) " + pick(captured).name;
                yield "World.apply(" + parameter + " -> " + parameter + pick(" + ", " * ", " ^ ") + other + ", " + operand + ")";
            }
            default -> (chance(50) ? "((World.Shape) " : "(") + of(NODE, depth) + ").area(" + operand + ")";
        };
    }

    private String longQuery(String operand, int depth) {
        return switch (random.nextInt(5)) {
            case 0 -> "Math.multiplyHigh(" + operand + ", " + of("long", depth) + ")";
            case 1 -> pick("Double.doubleToLongBits(", "Math.round(") + of("double", depth) + ")";
            case 2 -> of(PAIR, depth) + ".second()";
            case 3 -> "(" + of("int", depth) + " & 0xFFFFFFFFL)";
            default -> "((World.Shape) " + of(NODE, depth) + ").weight(" + operand + ")";
        };
    }

    private String floating(String type, int depth) {
        String left = of(type, depth);
        int choice = random.nextInt(100);
        if (choice < 55) return "(" + left + pick(" + ", " - ", " * ", " / ", " + ", " - ", " * ", " % ") + of(type, depth) + ")";
        if (choice < 60) return "(-" + left + ")";
        if (choice < 80) return convert(type, depth);
        if (choice < 88) return pick("Math.min(", "Math.max(") + left + ", " + of(type, depth) + ")";
        return "((" + type + ") Math." + pick("abs", "sqrt", "floor", "ceil", "rint", "signum") + "(" + left + "))";
    }

    private String condition(int depth) {
        int choice = random.nextInt(100);
        String type = pick(NUMBERS);
        if (choice < 55) return "(" + of(type, depth) + pick(" < ", " <= ", " > ", " >= ", " == ", " != ") + of(type, depth) + ")";
        if (choice < 70) return "(" + of("boolean", depth) + pick(" && ", " || ", " && ", " || ", " ^ ", " & ", " == ") + of("boolean", depth) + ")";
        if (choice < 75) return "(!" + of("boolean", depth) + ")";
        if (choice < 82) return "((" + of("int", depth) + " & " + pick("1", "3", "15") + ") == 0)";
        if (choice < 89) return "(" + of(NODE, depth) + " instanceof World." + pick("Node1", "Node2", "Node3", "Marked", "Shape") + ")";
        if (choice < 95) return "(" + of(NODE, depth) + pick(" == ", " != ") + (chance(50) ? "null" : of(NODE, depth)) + ")";
        if (choice < 97) return "Thread.holdsLock(" + variable(NODE, false) + ")";
        return of("String", depth) + pick(".equals(", ".startsWith(") + of("String", depth) + ")";
    }

    private String string(int depth) {
        String last = of(pick("int", "long", "char", "boolean", "String"), depth);
        if (chance(30)) return "World.shorten(new StringBuilder().append(" + of("String", depth) + ").append(" + last + ").toString())";
        return "World.shorten(" + of("String", depth) + " + " + last + ")";
    }

    private String node(int depth) {
        int choice = random.nextInt(100);
        if (choice < 60) return freshNode(depth);
        if (choice < 70) return "World.node(" + of("int", depth) + " & " + pick("1", "3", "15") + ", " + of("int", depth) + ")";
        if (choice < 80) return of(NODE, depth) + ".twin()";
        if (choice < 86) {
            String node = variable(NODE, false);
            String type = "World." + pick("Node1", "Marked");
            String cast = "((World.Node) (" + type + ") " + node + ")";
            return chance(10) ? cast : "(" + node + " instanceof " + type + " ? " + cast + " : " + of(NODE, 0) + ")";
        }
        return of(PAIR, depth) + ".node()";
    }

    private String array(String type, int depth) {
        int choice = random.nextInt(100);
        if (choice < 25) return of(type, depth) + ".clone()";
        if (choice < 40) return "Arrays.copyOf(" + of(type, depth) + ", 14 + (" + of("int", depth) + " & 15))";
        if (choice < 65 && !type.startsWith(NODE)) return "(new " + element(type) + "[20 + " + of("int", depth) + " % " + pick("4", "5", "22") + "])";
        if (choice < 80) return literal(type);
        List<String> elements = new ArrayList<>();
        for (int count = chance(70) ? 16 : 4; count > 0; count--) elements.add(of(element(type), 0));
        return "(new " + type + " {" + String.join(", ", elements) + "})";
    }
}
