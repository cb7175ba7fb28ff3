import java.io.InputStream;
import java.util.Random;

/**
 * Prints whether each seeded mutant of some library classes is refused when defined, refused when linked, or accepted.
 * No mutant's code is run. The arguments are the first seed and the count.
 */
public final class ClassMutants extends ClassLoader {
    private static final String[] SAMPLES = {"java/util/Optional", "java/util/StringJoiner", "java/io/PushbackReader",
        "java/util/concurrent/TimeUnit", "java/util/function/Predicate", "java/util/Objects",
        "java/lang/runtime/SwitchBootstraps", "java/util/Timer", "java/util/BitSet", "java/io/BufferedOutputStream",
        "sun/security/pkcs/SignerInfo$AlgorithmInfo", "java/lang/constant/ClassDesc"};
    /** Old versions bring in type inference. */
    private static final int[] VERSIONS = {61, 61, 61, 52, 50, 49};

    /** Moves the class's own name out of the library's packages, leaving its length alone. */
    private static byte[] renamed(String name) throws Exception {
        try (InputStream in = ClassLoader.getSystemResourceAsStream(name + ".class")) {
            String text = new String(in.readAllBytes(), "ISO-8859-1");
            return text.replace(name, "x" + name.substring(1)).getBytes("ISO-8859-1");
        }
    }

    private static String verdict(byte[] bytes) {
        String stage = "define";
        try {
            Class<?> type = new ClassMutants().defineClass(null, bytes, 0, bytes.length);
            stage = "link";
            type.getFields();
            return "accepted";
        } catch (LinkageError | SecurityException error) {
            return stage + ": " + error.toString().replaceAll("[^ -~]+", " ");
        }
    }

    public static void main(String[] args) throws Exception {
        byte[][] originals = new byte[SAMPLES.length][];
        for (int i = 0; i < SAMPLES.length; i++) originals[i] = renamed(SAMPLES[i]);
        long first = Long.parseLong(args[0]);
        for (long seed = first; seed < first + Long.parseLong(args[1]); seed++) {
            Random random = new Random(seed * 0x9E3779B97F4A7C15L);
            byte[] bytes = originals[random.nextInt(originals.length)].clone();
            bytes[7] = (byte) VERSIONS[random.nextInt(VERSIONS.length)];
            // The code is in the second half.
            int at = bytes.length - 1 - random.nextInt(random.nextInt(4) == 0 ? bytes.length : bytes.length / 2);
            bytes[at] = (byte) (random.nextBoolean() ? random.nextInt() : bytes[at] + random.nextInt(9) - 4);
            System.out.println(seed + " version " + bytes[7] + " " + verdict(bytes));
        }
    }
}
