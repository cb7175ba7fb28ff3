// skip: gc
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.util.Arrays;
import java.util.concurrent.locks.ReentrantLock;

/** The thread bean measures threads, shows who holds and awaits which lock, and finds deadlocks. */
public class ThreadBeans {
    static final ThreadMXBean bean = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    static final Object monitor = new Object();
    static final ReentrantLock lock = new ReentrantLock();
    static volatile boolean holdsMonitor;
    static Object sink;

    static void monitorThenLock() {
        synchronized (monitor) {
            holdsMonitor = true;
            while (!lock.isLocked()) Thread.yield();
            lock.lock();
        }
    }

    static void lockThenMonitor() {
        lock.lock();
        while (!holdsMonitor) Thread.yield();
        synchronized (monitor) {
            throw new AssertionError("entered a held monitor");
        }
    }

    static Thread daemon(Runnable body) {
        Thread thread = new Thread(body);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void measures() throws InterruptedException {
        long bytes = bean.getCurrentThreadAllocatedBytes(), time = bean.getCurrentThreadCpuTime();
        for (int i = 0; i < 1000; i++) sink = new byte[1000];
        long allocated = bean.getThreadAllocatedBytes(Thread.currentThread().getId()) - bytes;
        Check.that(allocated >= 1_000_000 && allocated < 1_050_000, "allocated " + allocated);
        Check.that(bean.getCurrentThreadCpuTime() > time, "processor time advances");
        Check.that(bean.getCurrentThreadUserTime() >= 0, "user time is known");

        long started = bean.getTotalStartedThreadCount();
        Thread ended = daemon(() -> {});
        ended.join();
        Check.that(bean.getTotalStartedThreadCount() > started, "started threads count");
        Check.equal(null, bean.getThreadInfo(ended.getId()));
        Check.equal(new long[] {-1}, bean.getThreadAllocatedBytes(new long[] {ended.getId()}));
        Check.equal(-1L, bean.getThreadCpuTime(ended.getId()));
    }

    public static void main(String[] args) throws InterruptedException {
        measures();
        Check.equal(null, bean.findDeadlockedThreads());
        Thread first = daemon(ThreadBeans::monitorThenLock), second = daemon(ThreadBeans::lockThenMonitor);
        long[] ids = {first.getId(), second.getId()}, found;
        while ((found = bean.findDeadlockedThreads()) == null) Thread.sleep(2);
        Arrays.sort(found);
        Check.equal(ids, found);
        Check.equal(null, bean.findMonitorDeadlockedThreads());
        Check.that(bean.getThreadCpuTime(first.getId()) > 0, "another thread's time is known");

        ThreadInfo[] infos = bean.getThreadInfo(ids, true, true);
        Check.equal(Thread.State.WAITING, infos[0].getThreadState());
        Check.equal(second.getId(), infos[0].getLockOwnerId());
        Check.equal(1, infos[0].getLockedMonitors().length);
        Check.equal(monitor.hashCode(), infos[0].getLockedMonitors()[0].getIdentityHashCode());
        Check.equal("monitorThenLock", infos[0].getLockedMonitors()[0].getLockedStackFrame().getMethodName());
        Check.equal(Thread.State.BLOCKED, infos[1].getThreadState());
        Check.equal(first.getId(), infos[1].getLockOwnerId());
        Check.equal(monitor.hashCode(), infos[1].getLockInfo().getIdentityHashCode());
        Check.equal("lockThenMonitor", infos[1].getStackTrace()[0].getMethodName());
        Check.equal(infos[0].getLockName(), infos[1].getLockedSynchronizers()[0].toString());
        Check.equal(1, bean.getThreadInfo(first.getId(), 1).getStackTrace().length);
        Check.equal(bean.getThreadCount(), bean.dumpAllThreads(false, false).length);
    }
}
