import java.lang.ref.WeakReference;

/** Loads that earlier accesses answer, and stores that need no card mark. */
public class PassMemory {
    static final class Cell {
        int count, other;
        volatile int flag;
        Object next;
    }

    static Cell shared = new Cell();

    // expect: Return 5
    // without loads expect: Load count
    static int testOtherField(Cell a, Cell b) {
        a.count = 5;
        b.other = 6;
        return a.count;
    }

    // expect: Load count
    static int testSameField(Cell a, Cell b) {
        a.count = 5;
        b.count = 6;
        return a.count;
    }

    // expect: Return 5
    static int testNeighbouringElement(int[] array, int index) {
        array[index] = 5;
        array[index + 1] = 6;
        return array[index];
    }

    // expect: Load I
    static int testAnyElement(int[] array, int index, int other) {
        array[index] = 5;
        array[other] = 6;
        return array[index];
    }

    // never: Load
    static int testAcrossJoin(Cell cell, int choice) {
        if (choice == 0) cell.count = 1;
        else cell.count = 2;
        return cell.count;
    }

    // expect: Load count
    static int testAcrossVolatile(Cell cell) {
        cell.count = 5;
        return cell.flag + cell.count;
    }

    // expect: Load count
    static int testAcrossCall(Cell cell) {
        cell.count = 5;
        Thread.holdsLock(cell);
        return cell.count;
    }

    // expect in loops: Load referent
    static int testReferent(WeakReference<Cell> reference, int count) {
        int seen = 0;
        for (int i = 0; i < count; i++) seen += reference.get() == null ? 0 : 1;
        return seen;
    }

    // never: Store next marked|Store count
    // without escape,barriers expect: Store next marked
    static Cell testFreshObject(Object next) {
        Cell cell = new Cell();
        cell.count = 0;
        cell.next = next;
        return cell;
    }

    // expect: Store next marked
    // expect: Store count
    static void testAfterSafepoint(Object next) {
        Cell cell = shared = new Cell();
        Thread.holdsLock(cell);
        cell.count = 0;
        cell.next = next;
    }

    public static void main(String[] args) throws Throwable {
        Cell cell = new Cell();
        int[] array = new int[2];
        WeakReference<Cell> reference = new WeakReference<>(cell);
        Warm.up(i -> {
            Warm.equal(5, testOtherField(cell, cell));
            Warm.equal(6, testSameField(cell, cell));
            Warm.equal(5, testNeighbouringElement(array, 0));
            Warm.equal(6 - i % 2, testAnyElement(array, 0, i % 2));
            Warm.equal(1 + i % 2, testAcrossJoin(cell, i % 2));
            Warm.equal(5, testAcrossVolatile(cell));
            Warm.equal(5, testAcrossCall(cell));
            Warm.equal(3, testReferent(reference, 3));
        });
        for (int i = 0; i < 400; i++) {
            Check.same(cell, testFreshObject(cell).next);
            testAfterSafepoint(cell);
            Check.same(cell, shared.next);
        }
    }
}
