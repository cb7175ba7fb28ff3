// collect-every: 20
/** The passes that copy code: peeling, unswitching, quick exits and split recursion; and how objects are allocated. */
public class PassCopies {
    record Link(int value, Link next) {}
    record Tree(Tree left, Tree right) {}

    static Object kept;

    static int sum(Link first) {
        int sum = 0;
        for (Link link = first; link != null; link = link.next) {
            if (link.value == 99) break;
            sum = sum * 31 + link.value;
        }
        return sum;
    }

    // never: = New|depth 1
    // without peeling expect: = New
    static int testNewChain(int a, int b) {
        return sum(new Link(a, new Link(b, new Link(3, null))));
    }

    // expect in loops: Load next
    static int testOldChain(Link chain) {
        return sum(chain);
    }

    // expect: check-hoisted .* a copy for each answer
    // never in loops: (Branch|Select) (Not)?Equal v1 0
    // without unswitching expect in loops: (Branch|Select) (Not)?Equal v1 0
    static int testUnswitched(int[] values, boolean squares, int stop) {
        int sum = 0, i = 0;
        for (; i < values.length; i++) {
            if (values[i] == stop) break;
            sum = squares ? sum + values[i] * values[i] : sum * 3 ^ values[i];
        }
        return sum + i;
    }

    // never: a copy for each answer
    static int testChangingChoice(int[] values, boolean squares) {
        int sum = 0;
        for (int value : values) {
            sum = squares ? sum + value * value : sum * 3 ^ value;
            squares = !squares;
        }
        return sum;
    }

    // expect: only its quick way out
    // without quick-exits never: only its quick way out
    static Tree testRecursion(int depth) {
        return depth == 0 ? new Tree(null, null) : new Tree(testRecursion(depth - 1), testRecursion(depth - 1));
    }

    // never: only its quick way out
    static int testEffectBeforeExit(int depth) {
        kept = null;
        return depth == 0 ? 1 : testEffectBeforeExit(depth - 1) + 1;
    }

    // expect: NewAfter \+16
    // never: Store .* marked
    static Link testGroup(int value) {
        return new Link(value, new Link(value + 1, null));
    }

    // never: NewAfter|Store .* marked
    // without late-objects expect: Store next marked
    static Link testCallBetween(int value) {
        Link last = new Link(value, null);
        return new Link(Thread.holdsLock(last) ? 0 : 1, last);
    }

    // never: Rem
    static long testRemainder(long a, long b) {
        return a / b + a % b;
    }

    // expect: Rem
    static long testOtherRemainder(long a, long b) {
        return a / b + b % a;
    }

    static int size(Tree tree) {
        return tree == null ? 0 : 1 + size(tree.left) + size(tree.right);
    }

    public static void main(String[] args) throws Throwable {
        int[] values = new int[40];
        java.util.Arrays.setAll(values, i -> i + 1);
        Link chain = new Link(1, new Link(2, null));
        int[] sums = {testUnswitched(values, false, 0), testUnswitched(values, true, 30), testChangingChoice(values, true)};
        Warm.up(i -> {
            int a = i % 50;
            Warm.equal(i % 7 == 0 ? a : (a * 31 + 2) * 31 + 3, testNewChain(a, i % 7 == 0 ? 99 : 2));
            Warm.equal(33, testOldChain(chain));
            Warm.equal(sums[i & 1], testUnswitched(values, (i & 1) != 0, (i & 1) * 30));
            Warm.equal(sums[2], testChangingChoice(values, true));
            int depth = i % 50 == 0 ? i / 50 % 7 : 3;
            Warm.equal((2 << depth) - 1, size(testRecursion(depth)));
            Warm.equal(i % 3 + 1, testEffectBeforeExit(i % 3));
            Warm.equal(i + 1, testGroup(i).next.value);
            Warm.equal(i, testCallBetween(i).next.value);
            Warm.equal(-4, testRemainder(-17, 8) - 1);
            Warm.equal(6, testOtherRemainder(-17, 8));
        });
        Warm.equal(Long.MIN_VALUE, testRemainder(Long.MIN_VALUE, -1));
        Warm.equal(0, testNewChain(99, 0));
        Warm.equal(0, testUnswitched(values, false, 1));
    }
}
