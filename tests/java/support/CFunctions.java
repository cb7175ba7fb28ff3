// jdk: 25
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;

/** The functions and types of foreign/c_functions.cpp. */
public class CFunctions {
    static final Linker LINKER = Linker.nativeLinker();
    static final ValueLayout.OfInt INT = ValueLayout.JAVA_INT;
    static final ValueLayout.OfLong LONG = ValueLayout.JAVA_LONG;
    static final ValueLayout.OfFloat FLOAT = ValueLayout.JAVA_FLOAT;
    static final ValueLayout.OfDouble DOUBLE = ValueLayout.JAVA_DOUBLE;
    static final MemoryLayout MIXED = MemoryLayout.structLayout(DOUBLE, INT, MemoryLayout.paddingLayout(4));
    static final MemoryLayout FLOATS = MemoryLayout.structLayout(FLOAT, FLOAT, FLOAT);
    static final FunctionDescriptor CROWD = FunctionDescriptor.of(DOUBLE, ValueLayout.JAVA_BYTE, DOUBLE,
            ValueLayout.JAVA_SHORT, FLOAT, INT, DOUBLE, LONG, DOUBLE, ValueLayout.JAVA_CHAR, DOUBLE,
            ValueLayout.JAVA_BOOLEAN, DOUBLE, INT, DOUBLE, ValueLayout.JAVA_BYTE, DOUBLE, LONG, FLOAT, DOUBLE);

    static {
        System.loadLibrary("c_functions");
    }

    static MethodHandle find(String name, FunctionDescriptor descriptor, Linker.Option... options) {
        return LINKER.downcallHandle(SymbolLookup.loaderLookup().findOrThrow(name), descriptor, options);
    }

    static double weigh(byte a, double b, short c, float d, int e, double f, long g, double h, char i, double j,
            boolean k, double l, int m, double n, byte o, double p, long q, float r, double s) {
        double sum = 0;
        for (double each : new double[] {a, b, c, d, e, f, g, h, i, j, k ? 1 : 0, l, m, n, o, p, q, r, s}) {
            sum = 3 * sum + each;
        }
        return sum;
    }

    static final double CROWD_WEIGHT = weigh((byte) -1, 2, (short) -3, 4, -5, 6, -7, 8, '\uffff', 10, true, 12, -13, 14,
            (byte) -15, 16, -17, 18, 19);
}
