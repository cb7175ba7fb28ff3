// flags: -Xmx64m
// skip: gc
import com.sun.management.GcInfo;
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import javax.management.ObjectName;

/** The runtime, class loading, memory and collector beans follow what the program does. */
public class MemoryBeans {
    static byte[] hoard;

    static final class LoadedLate {}

    static long collections() {
        long count = 0;
        for (GarbageCollectorMXBean bean : ManagementFactory.getGarbageCollectorMXBeans()) {
            count += bean.getCollectionCount();
        }
        return count;
    }

    static long heapPoolsUsed() {
        long used = 0;
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            Check.that(pool.getUsage().getUsed() <= pool.getPeakUsage().getUsed(), pool.getName() + " has a peak");
            Check.that(pool.getMemoryManagerNames().length > 0, pool.getName() + " has a manager");
            if (pool.getType() == MemoryType.HEAP) used += pool.getCollectionUsage().getUsed();
        }
        return used;
    }

    public static void main(String[] args) throws Exception {
        var runtime = ManagementFactory.getRuntimeMXBean();
        Check.equal(ProcessHandle.current().pid(), runtime.getPid());
        Check.that(runtime.getInputArguments().contains("-Xmx64m"), "the arguments are reported");
        Check.that(runtime.getStartTime() <= System.currentTimeMillis() && runtime.getUptime() >= 0, "it has started");

        long classes = ManagementFactory.getClassLoadingMXBean().getTotalLoadedClassCount();
        new LoadedLate();
        Check.that(ManagementFactory.getClassLoadingMXBean().getTotalLoadedClassCount() > classes, "classes count");

        var memory = ManagementFactory.getMemoryMXBean();
        Check.equal(Runtime.getRuntime().maxMemory(), memory.getHeapMemoryUsage().getMax());
        Check.that(memory.getNonHeapMemoryUsage().getUsed() > 1 << 20, "classes take memory");
        long before = collections();
        hoard = new byte[20 << 20];
        System.gc();
        Check.that(collections() > before, "collections count");
        Check.that(memory.getHeapMemoryUsage().getUsed() > 20 << 20 && heapPoolsUsed() > 20 << 20, "data counts");
        hoard = null;
        System.gc();
        Check.that(memory.getHeapMemoryUsage().getUsed() < 20 << 20 && heapPoolsUsed() < 20 << 20, "garbage does not");

        var full = (com.sun.management.GarbageCollectorMXBean) ManagementFactory.getGarbageCollectorMXBeans().stream()
                .filter(bean -> bean.getName().matches("Full.*|.*Old.*")).findAny().orElseThrow();
        GcInfo last = full.getLastGcInfo();
        long freed = 0;
        for (String pool : full.getMemoryPoolNames()) {
            freed += last.getMemoryUsageBeforeGc().get(pool).getUsed() - last.getMemoryUsageAfterGc().get(pool).getUsed();
        }
        Check.that(freed >= 19 << 20, "the last collection freed " + freed);

        var diagnostics = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        Check.equal("true", diagnostics.getVMOption("UseCompressedOops").getValue());
        Check.equal("8", diagnostics.getVMOption("ObjectAlignmentInBytes").getValue());
        Check.thrown(IllegalArgumentException.class, () -> diagnostics.getVMOption("NoSuchOption"));
        Check.equal(false, ManagementFactory.getPlatformMBeanServer()
                .getAttribute(new ObjectName(ManagementFactory.MEMORY_MXBEAN_NAME), "Verbose"));
    }
}
