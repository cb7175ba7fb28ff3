/** Pruned branches, jump threading, conditional moves and switches. */
public class PassBranches {
    static int rare;

    // expect: Guard Unreached
    // never: Store rare
    static int testNeverTaken(int value) {
        if (value < 0) rare++;
        return value;
    }

    // never: Guard Unreached
    // expect: Store rare
    static int testTakenLater(int value) {
        if (value < 0) rare++;
        return value;
    }

    static String find(String[] names, int index) { return index < names.length ? "found" : null; }

    // never: :r = (Phi|Select)
    // without threading expect: :r = (Phi|Select)
    static void testThreaded(String[] names, int index) {
        String name = find(names, index);
        if (name == null) rare++;
    }

    // expect: Select
    // without selects never: Select
    static int testUnpredictable(int a, int b) { return a > b ? a - b : b; }

    // never: Select
    static int testPredictable(int a, int b) { return a > b ? a - b : b; }

    // expect: JumpTable
    static int testDenseSwitch(int key) {
        switch (key) {
            case 1: return 10;
            case 2: return 21;
            case 3: return 32;
            case 4: return 43;
            case 6: return 65;
            case 7: return 76;
            default: return -1;
        }
    }

    // never: JumpTable
    static int testSparseSwitch(int key) {
        switch (key) {
            case Integer.MIN_VALUE: return 0;
            case -1000: return 1;
            case 0: return 2;
            case 1000: return 3;
            case 1000000: return 4;
            case Integer.MAX_VALUE: return 5;
            default: return 6;
        }
    }

    public static void main(String[] args) throws Throwable {
        String[] names = {"a", "b"};
        int[] keys = {Integer.MIN_VALUE, -1000, 0, 1000, 1000000, Integer.MAX_VALUE, 1};
        Warm.up(i -> {
            Warm.equal(i, testNeverTaken(i));
            Warm.equal(500 - i, testTakenLater(500 - i));
            testThreaded(names, i % 4);
            Warm.equal(i % 2 == 0 ? 1 : 2, testUnpredictable(i % 2 == 0 ? 3 : 0, 2));
            Warm.equal(i % 50 == 0 ? 1 : 2, testPredictable(i % 50 == 0 ? 3 : 0, 2));
            int key = i % 10 - 1;
            Warm.equal(key < 1 || key == 5 || key > 7 ? -1 : 11 * key - 1, testDenseSwitch(key));
            Warm.equal(i % 7, testSparseSwitch(keys[i % 7]));
        });
        Warm.equal(499 + 500, rare);
    }
}
