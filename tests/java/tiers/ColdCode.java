// flags: -XX:ReservedCodeCacheSize=2m -Xbatch
// reference: no
// skip: interpreter optimizer deopt gc verify
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** A program whose live classes have more code than the code space holds: cold code makes room, and hot code works on. */
public class ColdCode {
    public static class Phase implements IntUnaryOperator {
        @Override
        public int applyAsInt(int seed) {
            int[] table = new int[8];
            for (int i = 0; i < 40; i++) {
                try {
                    table[i & 7] += seed / (i % 20) + table[(i + 1) & 7] - table[(i + 2) & 7] * table[(i + 3) & 7];
                    table[i * 3 & 7] ^= table[(i + 4) & 7] >> 3 | table[(i + 5) & 7] << 2 & table[(i + 6) & 7];
                } catch (ArithmeticException e) {
                    table[0]++;
                }
            }
            return table[seed & 7];
        }
    }

    static int run(IntUnaryOperator phase, int calls) {
        int sum = 0;
        for (int i = 0; i < calls; i++) sum = sum * 31 + phase.applyAsInt(i);
        return sum;
    }

    public static void main(String[] args) throws Exception {
        MemoryPoolMXBean pool = ManagementFactory.getMemoryPoolMXBeans().stream().filter(p -> p.getName().equals("CodeCache")).findFirst().get();
        Check.equal(2L << 20, pool.getUsage().getMax());
        IntUnaryOperator hot = new Phase();
        int brief = run(hot, 5), lasting = run(hot, 300);
        List<IntUnaryOperator> phases = new ArrayList<>();
        long compiled = 0;
        for (Class<?> type : Copies.of(Phase.class, 2500)) {
            long before = pool.getUsage().getUsed();
            IntUnaryOperator phase = (IntUnaryOperator) type.getConstructor().newInstance();
            phases.add(phase);
            boolean isOptimized = phases.size() % 10 == 0;
            Check.equal(isOptimized ? lasting : brief, run(phase, isOptimized ? 300 : 5));
            Check.equal(brief, run(hot, 5));
            compiled += Math.max(0, pool.getUsage().getUsed() - before);
        }
        Check.that(compiled > pool.getUsage().getMax() * 5 / 4, "only " + compiled + " bytes were compiled");
        for (IntUnaryOperator phase : phases) Check.equal(brief, run(phase, 5));
    }
}
