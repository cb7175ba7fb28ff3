// collect-every: 20
import java.util.ArrayList;
import java.util.List;

/** The equals, hashCode and toString of records, which the VM links itself. */
public class RecordMethods {
    record Empty() {}

    record All(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object größe, char[] text) {}

    record Pair<T>(T first, T second) {}

    static final List<String> asked = new ArrayList<>();

    record Witness(String name) {
        @Override
        public boolean equals(Object other) {
            return asked.add(name);
        }

        @Override
        public String toString() {
            return null;
        }
    }

    static All with(long j, float f, double d) {
        return new All(true, (byte) -1, 'c', (short) -2, 3, j, f, d, "text", null);
    }

    public static void main(String[] args) {
        record Local(int x) {}
        for (int round = 0; round < 30; round++) {
            Check.equal("Empty[] Local[x=1]", new Empty() + " " + new Local(1));
            Check.that(new Empty().equals(new Empty()) && new Empty().hashCode() == 0, "no components");
            All all = with(1L << 40, 0.5f, -0.25);
            Check.equal("All[z=true, b=-1, c=c, s=-2, i=3, j=1099511627776, f=0.5, d=-0.25, größe=text, text=null]",
                    all.toString());
            int hash = 0;
            for (Object each : List.of(true, (byte) -1, 'c', (short) -2, 3, 1L << 40, 0.5f, -0.25, "text", 0)) {
                hash = hash * 31 + each.hashCode();
            }
            Check.equal(hash, all.hashCode());
            Check.that(!all.equals(null) && !all.equals("text") && !all.equals(with(0, 0.5f, -0.25)), "different");
            Check.equal(with(0, Float.NaN, Double.NaN), with(0, Float.NaN, Double.NaN));
            Check.that(!with(0, 0f, 0).equals(with(0, -0f, 0)) && !with(0, 0, 0.0).equals(with(0, 0, -0.0)), "zeros");

            asked.clear();
            Pair<Witness> pair = new Pair<>(new Witness("first"), new Witness("second"));
            Check.that(pair.equals(pair) && pair.equals(new Pair<>(1, 2)), "witnesses agree");
            Check.equal(List.of("second", "first"), asked);
            Check.equal("Pair[first=null, second=null]", pair.toString());
        }
    }
}
