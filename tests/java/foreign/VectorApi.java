// flags: --add-modules=jdk.incubator.vector
// collect-every: 300
import java.util.Random;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/** The Vector API agrees with scalar loops, at the preferred width and at a fixed one. */
public class VectorApi {
    static int sumOfLargerProducts(VectorSpecies<Integer> species, int[] a, int[] b) {
        int sum = 0;
        for (int i = 0; i < a.length; i += species.length()) {
            VectorMask<Integer> inside = species.indexInRange(i, a.length);
            IntVector x = IntVector.fromArray(species, a, i, inside), y = IntVector.fromArray(species, b, i, inside);
            sum += x.mul(y).reduceLanes(VectorOperators.ADD, x.compare(VectorOperators.GT, y));
        }
        return sum;
    }

    public static void main(String[] args) {
        Random random = new Random(7);
        int[] a = random.ints(203).toArray(), b = random.ints(203).toArray();
        int expected = 0;
        for (int i = 0; i < a.length; i++) expected += a[i] > b[i] ? a[i] * b[i] : 0;
        for (int round = 0; round < 5; round++) {
            Check.equal(expected, sumOfLargerProducts(IntVector.SPECIES_PREFERRED, a, b));
            Check.equal(expected, sumOfLargerProducts(IntVector.SPECIES_256, a, b));
        }
        double[] angles = {0.1, 0.7, 2, -4};
        DoubleVector sines = DoubleVector.fromArray(DoubleVector.SPECIES_256, angles, 0).lanewise(VectorOperators.SIN);
        for (int i = 0; i < angles.length; i++) Check.that(Math.abs(sines.lane(i) - Math.sin(angles[i])) < 1e-15, "sine");
    }
}
