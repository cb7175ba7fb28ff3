import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import java.util.concurrent.Callable;

/** Polymorphic calls and exceptions as programs have them, rather than in isolation. */
public class ShapeCalls {
    interface Node { long eval(long[] variables); }

    record Literal(long value) implements Node { public long eval(long[] v) { return value; } }
    record Variable(int index) implements Node { public long eval(long[] v) { return v[index]; } }
    record Sum(Node a, Node b) implements Node { public long eval(long[] v) { return a.eval(v) + b.eval(v); } }
    record Product(Node a, Node b) implements Node { public long eval(long[] v) { return a.eval(v) * b.eval(v); } }
    record Shifted(Node a, int by) implements Node { public long eval(long[] v) { return a.eval(v) >> by; } }
    record Assign(int index, Node a) implements Node { public long eval(long[] v) { return v[index] = a.eval(v); } }
    record Choice(Node test, Node a, Node b) implements Node {
        public long eval(long[] v) { return (test.eval(v) & 15) != 0 ? a.eval(v) : b.eval(v); }
    }

    static Node grow(Random random, int depth) {
        if (depth == 0) return random.nextBoolean() ? new Literal(random.nextInt(99)) : new Variable(random.nextInt(8));
        return switch (random.nextInt(8)) {
            case 0, 1, 2 -> new Sum(grow(random, depth - 1), grow(random, random.nextInt(depth)));
            case 3, 4 -> new Product(grow(random, depth - 1), grow(random, 0));
            case 5 -> new Shifted(grow(random, depth - 1), 1 + random.nextInt(3));
            case 6 -> new Assign(random.nextInt(8), grow(random, depth - 1));
            default -> new Choice(new Literal(random.nextInt(99)), grow(random, depth - 1), grow(random, depth - 1));
        };
    }

    static Callable<Object> interpreter() {
        Random random = new Random(3);
        Node[] program = new Node[20];
        Arrays.setAll(program, i -> new Assign(i % 8, grow(random, 5)));
        return () -> {
            long[] variables = new long[8];
            long total = 0;
            for (int i = 0; i < 30_000; i++) {
                variables[i & 7] += i;
                for (Node statement : program) total += statement.eval(variables);
            }
            return total;
        };
    }

    static long weigh(Collection<Integer> values) {
        long sum = values.size();
        for (int value : values) sum += value;
        return values.isEmpty() ? 0 : sum;
    }

    static Callable<Object> collections() {
        List<Collection<Integer>> all = new ArrayList<>();
        for (int size = 0; size < 24; size++) {
            List<Integer> values = new Random(size).ints(size, 0, 1000).boxed().toList();
            all.addAll(List.of(new ArrayList<>(values), new LinkedList<>(values), new ArrayDeque<>(values),
                    new HashSet<>(values), size % 2 == 0 ? new TreeSet<>(values) : new LinkedHashSet<>(values)));
        }
        return () -> {
            long total = 0;
            for (int i = 0; i < 4_000; i++) {
                for (Collection<Integer> values : all) total += weigh(values);
            }
            return total;
        };
    }

    static final class Rejected extends Exception {
        final int status;

        Rejected(int status) {
            super("rejected");
            this.status = status;
        }
    }

    interface Filter { int handle(int request, Chain rest) throws Rejected; }

    static final class Chain {
        final Filter[] filters;
        int position, finished;

        Chain(Filter[] filters) { this.filters = filters; }

        int proceed(int request) throws Rejected {
            return position == filters.length ? 200 : filters[position++].handle(request, this);
        }
    }

    static Callable<Object> filters() {
        Filter logging = (request, rest) -> {
            try {
                return rest.proceed(request);
            } finally {
                rest.finished++;
            }
        };
        Filter rewriting = (request, rest) -> rest.proceed(request * 31 + 7);
        Filter guarding = (request, rest) -> {
            if (request % 5 == 0) throw new Rejected(403);
            return rest.proceed(request);
        };
        Filter wrapping = (request, rest) -> {
            try {
                return rest.proceed(request);
            } catch (Rejected rejected) {
                if ((request & 1) == 0) throw rejected;
                return rejected.status;
            }
        };
        Filter[] filters = {logging, wrapping, rewriting, logging, guarding, rewriting, logging, guarding};
        return () -> {
            long total = 0;
            for (int request = 0; request < 60_000; request++) {
                Chain chain = new Chain(filters);
                try {
                    total += chain.proceed(request);
                } catch (Rejected rejected) {
                    total -= rejected.status;
                }
                total += chain.finished;
            }
            return total;
        };
    }

    public static void main(String[] args) throws Exception {
        Rounds.run(30, switch (args[0]) {
            case "interpreter" -> interpreter();
            case "collections" -> collections();
            case "filters" -> filters();
            default -> throw new IllegalArgumentException(args[0]);
        });
    }
}
