// flags: -Xmx11g
// jdk: 17
// disabled: it needs 11 GB of memory, so it is run by hand
/** 10 GB of arrays, and references that cross all of them. */
public class HugeHeap {
    public static void main(String[] args) {
        long[][] arrays = new long[40][];
        Object[][] links = new Object[arrays.length][];
        for (int i = 0; i < arrays.length; i++) {
            arrays[i] = new long[32 << 20];
            arrays[i][arrays[i].length - 1] = i;
            links[i] = new Object[] {arrays[0], arrays[i]};
        }
        System.gc();
        for (int i = 0; i < arrays.length; i++) {
            Check.that(links[i][0] == arrays[0] && links[i][1] == arrays[i], "references");
            Check.equal((long) i, arrays[i][arrays[i].length - 1]);
        }
    }
}
