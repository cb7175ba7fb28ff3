/** A clone has its original's data but none of its header: not its hash, its lock or its age. */
public class CloneRules {
    static final class Cell implements Cloneable {
        byte small = 3;
        long wide = -4;
        Object other = new Object();

        Cell copy() throws CloneNotSupportedException {
            return (Cell) clone();
        }
    }

    public static void main(String[] args) throws CloneNotSupportedException {
        Cell cell = new Cell();
        byte[] bytes = {1, 2, 3};
        int cellHash = cell.hashCode(), bytesHash = bytes.hashCode();
        System.gc();
        Cell copy;
        synchronized (cell) {
            copy = cell.copy();
            Check.that(!Thread.holdsLock(copy), "the copy is not locked");
        }
        Check.that(copy.small == 3 && copy.wide == -4 && copy.other == cell.other, "the fields are copied");
        Check.equal(bytes, bytes.clone());
        Check.that(copy.hashCode() != cellHash || bytes.clone().hashCode() != bytesHash, "copies get their own hashes");
        Check.equal(cellHash, cell.hashCode());
        Check.equal("CloneRules", Check.thrown(CloneNotSupportedException.class, new CloneRules()::clone).getMessage());
    }
}
