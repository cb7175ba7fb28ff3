// libraries: asm
// stress: no
import static org.objectweb.asm.Opcodes.*;

import java.util.Arrays;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicInteger;

/** Threads that race to load or define a class end with one class, and only serial loaders are locked. */
public class ParallelLoading {
    static final int THREADS = 4;

    static class Serial extends ClassLoader {
        boolean wasLocked;

        @Override
        public Class<?> loadClass(String name) throws ClassNotFoundException {
            wasLocked = Thread.holdsLock(this);
            return super.loadClass(name);
        }
    }

    static class Parallel extends ClassLoader {
        static { registerAsParallelCapable(); }

        final AtomicInteger winners = new AtomicInteger();
        boolean wasLocked;

        @Override
        public Class<?> loadClass(String name) throws ClassNotFoundException {
            wasLocked = Thread.holdsLock(this);
            if (!name.startsWith("Chain")) return super.loadClass(name);
            int depth = Integer.parseInt(name.substring(5));
            byte[] bytes = new Forge.Draft(V17, ACC_PUBLIC, name, depth == 0 ? Forge.OBJECT : "Chain" + (depth - 1)).bytes();
            try {
                Class<?> defined = defineClass(name, bytes, 0, bytes.length);
                winners.incrementAndGet();
                return defined;
            } catch (LinkageError duplicate) {
                return findLoadedClass(name);
            }
        }
    }

    static void race(String name, ClassLoader loader) throws Exception {
        Class<?>[] found = new Class<?>[THREADS];
        Thread[] threads = new Thread[THREADS];
        CyclicBarrier start = new CyclicBarrier(THREADS);
        for (int i = 0; i < THREADS; i++) {
            int index = i;
            threads[i] = new Thread(() -> {
                try {
                    start.await();
                    found[index] = Class.forName(name, true, loader);
                } catch (Exception failure) {
                    throw new AssertionError(failure);
                }
            });
            threads[i].start();
        }
        for (Thread thread : threads) thread.join();
        Check.that(Arrays.stream(found).allMatch(type -> type != null && type == found[0]), "one " + name);
    }

    public static void main(String[] args) throws Exception {
        Serial serial = new Serial();
        Class.forName("java.util.List", false, serial);
        Check.that(serial.wasLocked && !Thread.holdsLock(serial), "a serial loader is locked while it works");
        Parallel parallel = new Parallel();
        Class.forName("java.util.List", false, parallel);
        Check.that(!parallel.wasLocked, "a parallel-capable loader is not locked");

        for (int round = 0; round < 10; round++) {
            Parallel loader = new Parallel();
            race("Chain29", loader);
            Check.equal(30, loader.winners.get());
        }
        for (String name : new String[] {"java.util.concurrent.ConcurrentSkipListSet", "java.time.chrono.HijrahEra",
                "java.util.concurrent.LinkedTransferQueue", "javax.xml.namespace.QName"}) {
            race(name, null);
        }
    }
}
