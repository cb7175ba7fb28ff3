// stress: no
import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** A heap dump is well-formed HPROF from end to end, and holds the program's objects with their values. */
public class HeapDump {
    static final int[] SIZES = {0, 0, 8, 0, 1, 2, 4, 8, 1, 2, 4, 8};
    static Marker kept;

    static final class Marker {
        final short[] numbers = {1, -2, 300};
    }

    final Map<Long, String> texts = new HashMap<>();
    final Map<String, Long> classes = new HashMap<>();
    final Map<Long, Long> firstFieldByClass = new HashMap<>();
    final Map<Long, ByteBuffer> arrays = new HashMap<>();
    int threads;

    static ByteBuffer take(ByteBuffer in, int bytes) {
        ByteBuffer part = in.slice(in.position(), bytes);
        in.position(in.position() + bytes);
        return part;
    }

    void readClass(ByteBuffer in) {
        take(in, 4 + 6 * 8 + 4);
        Check.equal((short) 0, in.getShort());
        for (int statics = in.getChar(); statics > 0; statics--) {
            Check.that(texts.containsKey(in.getLong()), "a static field has a name");
            take(in, SIZES[in.get()]);
        }
        take(in, 9 * in.getChar());
    }

    void readItem(ByteBuffer in) {
        int tag = in.get() & 0xFF;
        long id = in.getLong();
        switch (tag) {
            case 5, 0xFF -> {}
            case 1, 2, 3 -> take(in, 8);
            case 8 -> threads += take(in, 8).getInt() > 0 ? 1 : 0;
            case 0x20 -> readClass(in);
            case 0x21 -> {
                long type = take(in, 12).getLong(4);
                ByteBuffer fields = take(in, in.getInt());
                if (fields.remaining() == 8) firstFieldByClass.put(type, fields.getLong());
            }
            case 0x22 -> take(in, 8 + 8 * take(in, 8).getInt(4));
            case 0x23 -> arrays.put(id, take(in, take(in, 8).getInt(4) * SIZES[in.get()]));
            default -> throw new AssertionError("unknown item " + tag);
        }
    }

    void read(ByteBuffer in) {
        Check.equal("JAVA PROFILE 1.0.2\0", StandardCharsets.ISO_8859_1.decode(take(in, 19)).toString());
        Check.equal(8, take(in, 12).getInt());
        int tag = 0;
        while (in.hasRemaining()) {
            tag = take(in, 5).get();
            ByteBuffer body = take(in, in.getInt());
            if (tag == 1) texts.put(body.getLong(), StandardCharsets.UTF_8.decode(body).toString());
            if (tag == 2) classes.put(texts.get(body.getLong(16)), body.getLong(4));
            while (tag == 0x1C && body.hasRemaining()) readItem(body);
        }
        Check.equal(0x2C, tag);
    }

    public static void main(String[] args) throws IOException {
        kept = new Marker();
        var diagnostics = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        diagnostics.dumpHeap("test.hprof", true);
        Check.thrown(IOException.class, () -> diagnostics.dumpHeap("test.hprof", true));
        HeapDump dump = new HeapDump();
        dump.read(ByteBuffer.wrap(Files.readAllBytes(Path.of("test.hprof"))));
        ByteBuffer numbers = dump.arrays.get(dump.firstFieldByClass.get(dump.classes.get("HeapDump$Marker")));
        Check.equal(ByteBuffer.wrap(new byte[] {0, 1, -1, -2, 1, 44}), numbers);
        Check.that(dump.threads >= 3, "the threads are roots");
    }
}
