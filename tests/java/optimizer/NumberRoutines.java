// skip: gc interpreter
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** Checksums, ciphers, big products and mathematics give the same once leaf routines have replaced the library's code. */
public class NumberRoutines {
    interface Work {
        long run(Random random) throws Exception;
    }

    static byte[] bytes(Random random, int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    /** Now and then long enough for the loops over the widest vectors. */
    static int length(Random random) {
        return random.nextInt(random.nextInt(40) == 0 ? 4000 : 300);
    }

    static long checksum(Checksum sum, Random random, ByteBuffer direct) {
        byte[] bytes = bytes(random, 3 + length(random));
        sum.update(bytes, 3, bytes.length - 3);
        sum.update(random.nextInt());
        sum.update(direct.clear().put(bytes).flip().position(1));
        return sum.getValue();
    }

    static long ciphers(Cipher blocks, Cipher authenticated, Random random) throws Exception {
        SecretKeySpec key = new SecretKeySpec(bytes(random, 16 + 8 * random.nextInt(3)), "AES");
        blocks.init(random.nextBoolean() ? Cipher.ENCRYPT_MODE : Cipher.DECRYPT_MODE, key);
        authenticated.init(Cipher.ENCRYPT_MODE, key, new GCMParameterSpec(128, bytes(random, 12)));
        return Arrays.hashCode(authenticated.doFinal(blocks.doFinal(bytes(random, length(random) / 16 * 16))));
    }

    /** The stream goes on across calls, and its counter carries through all its bytes. */
    static long modes(Cipher counted, Cipher chained, Random random) throws Exception {
        SecretKeySpec key = new SecretKeySpec(bytes(random, 16), "AES");
        byte[] start = bytes(random, 16);
        Arrays.fill(start, random.nextInt(16), 15, (byte) -1);
        counted.init(Cipher.ENCRYPT_MODE, key, new IvParameterSpec(start));
        chained.init(random.nextBoolean() ? Cipher.ENCRYPT_MODE : Cipher.DECRYPT_MODE, key, new IvParameterSpec(start));
        long hash = 0;
        for (int i = 0; i < 2; i++) {
            hash = hash * 31 + Arrays.hashCode(counted.update(bytes(random, length(random))));
            hash = hash * 31 + Arrays.hashCode(chained.update(bytes(random, 16 * random.nextInt(5))));
        }
        return hash;
    }

    static long base64(Random random) {
        byte[] bytes = bytes(random, length(random));
        int kind = random.nextInt(3);
        byte[] text = List.of(Base64.getEncoder(), Base64.getUrlEncoder(), Base64.getMimeEncoder()).get(kind).encode(bytes);
        Base64.Decoder decoder = List.of(Base64.getDecoder(), Base64.getUrlDecoder(), Base64.getMimeDecoder()).get(kind);
        Check.equal(bytes, decoder.decode(text));
        if (text.length > 0 && random.nextInt(4) == 0) text[random.nextInt(text.length)] = (byte) random.nextInt();
        try {
            return Arrays.hashCode(text) + Arrays.hashCode(decoder.decode(text));
        } catch (IllegalArgumentException e) {
            return e.getMessage().hashCode();
        }
    }

    static long exactProduct(Random random) {
        try {
            return Math.multiplyExact(random.nextLong() >> random.nextInt(64), random.nextLong() >> 30 + random.nextInt(34));
        } catch (ArithmeticException e) {
            return -1;
        }
    }

    static BigInteger number(Random random, int mostBits) {
        int bits = 1 + random.nextInt(mostBits);
        return random.nextInt(8) == 0 ? BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.ONE) : new BigInteger(bits, random);
    }

    static long products(Random random) {
        BigInteger a = number(random, 1500), b = number(random, 300);
        return a.multiply(b).hashCode() + 3L * a.multiply(a).hashCode() + 5L * a.modPow(number(random, 12), b.setBit(0)).hashCode();
    }

    static final double[] EDGES = {0, -0.0, 1, -1, 0.5, -0.5, 0.975, 1e-9, 1e-18, 2, -7, 0x1p53, 1e300, Double.NaN,
                                   Double.NEGATIVE_INFINITY};

    static double real(Random random) {
        return random.nextInt(4) == 0 ? EDGES[random.nextInt(EDGES.length)] : 2 * random.nextDouble() - 1;
    }

    static long exactMathematics(Random random) {
        long hash = 0;
        for (int i = 0; i < 50; i++) {
            double x = real(random), y = real(random), whole = Math.rint(40 * x);
            double[] results = {StrictMath.asin(x), Math.acos(x), StrictMath.sin(x), Math.atan2(x, y), x % y, whole % Math.rint(9 * y),
                                (float) whole % (float) y, Math.min(x, y), Math.max(x, y), Math.min((float) y, 0f),
                                Math.max((float) x, (float) y), x < y ? y : x};
            hash = hash * 31 + Arrays.hashCode(results);
        }
        return hash;
    }

    static double near(double strict, double quick) {
        Check.that(Double.compare(strict, quick) == 0 || strict != quick && Math.abs(strict - quick) <= Math.ulp(strict),
                   "Math is within an ulp of StrictMath");
        return quick;
    }

    static long quickMathematics(Random random) {
        double x = real(random), y = real(random);
        return Arrays.hashCode(new double[] {
            near(StrictMath.sin(x), Math.sin(x)), near(StrictMath.cos(x), Math.cos(x)), near(StrictMath.tan(x), Math.tan(x)),
            near(StrictMath.exp(x), Math.exp(x)), near(StrictMath.log(x), Math.log(x)), near(StrictMath.pow(x, y), Math.pow(x, y))});
    }

    /** Returns a hash of the results. */
    static int repeat(Work work) throws Exception {
        long[] first = new long[200];
        for (int round = 0; round < 60; round++) {
            Random random = new Random(1);
            for (int i = 0; i < first.length; i++) {
                long result = work.run(random);
                if (round == 0) first[i] = result;
                Check.equal(first[i], result);
            }
        }
        return Arrays.hashCode(first);
    }

    public static void main(String[] arguments) throws Exception {
        ByteBuffer direct = ByteBuffer.allocateDirect(4096);
        System.out.println(repeat(random -> checksum(new CRC32(), random, direct) ^ checksum(new CRC32C(), random, direct)));
        for (String name : new String[] {"MD5", "SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512"}) {
            MessageDigest digest = MessageDigest.getInstance(name);
            System.out.println(repeat(random -> Arrays.hashCode(digest.digest(bytes(random, random.nextInt(300))))));
        }
        Cipher blocks = Cipher.getInstance("AES/ECB/NoPadding");
        Cipher authenticated = Cipher.getInstance("AES/GCM/NoPadding");
        System.out.println(repeat(random -> ciphers(blocks, authenticated, random)));
        Cipher counted = Cipher.getInstance("AES/CTR/NoPadding");
        Cipher chained = Cipher.getInstance("AES/CBC/NoPadding");
        System.out.println(repeat(random -> modes(counted, chained, random)));
        System.out.println(repeat(random -> checksum(new Adler32(), random, direct)));
        System.out.println(repeat(NumberRoutines::base64));
        System.out.println(repeat(NumberRoutines::exactProduct));
        System.out.println(repeat(NumberRoutines::products));
        System.out.println(repeat(NumberRoutines::exactMathematics));
        repeat(NumberRoutines::quickMathematics);
    }
}
