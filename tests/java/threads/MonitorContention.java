/** Locks exclude other threads while their objects move, are hashed, and are taken in nested and crossing ways. */
public class MonitorContention {
    static final class Account {
        int balance;
    }

    public static void main(String[] args) throws Exception {
        countsUnderCollections();
        blockedThreadsSurviveAMove();
        deepNesting();
    }

    static void countsUnderCollections() throws Exception {
        Account[] accounts = {new Account(), new Account(), new Account()};
        Threads.race(4, () -> {
            for (int i = 0; i < 30_000; i++) {
                Account outer = accounts[i % 2];
                synchronized (outer) {
                    int before = outer.balance;
                    if (i % 1000 == 0) Thread.yield();
                    if (i % 10_000 == 5000) System.gc();
                    synchronized (accounts[2]) {
                        // Held, but not on top of the lock stack.
                        synchronized (outer) {
                            accounts[2].balance++;
                        }
                    }
                    outer.balance = before + 1;
                }
                if (i == 777) outer.hashCode();
            }
        });
        Check.equal(60_000, accounts[0].balance);
        Check.equal(60_000, accounts[1].balance);
        Check.equal(120_000, accounts[2].balance);
    }

    static void blockedThreadsSurviveAMove() throws Exception {
        Account account = new Account();
        Threads.Worker[] blocked = new Threads.Worker[5];
        int hash;
        synchronized (account) {
            for (int i = 0; i < blocked.length; i++) {
                blocked[i] = Threads.start(() -> {
                    Check.that(!Thread.holdsLock(account), "another thread holds it");
                    synchronized (account) {
                        account.balance++;
                    }
                }).await(Thread.State.BLOCKED);
            }
            hash = account.hashCode();
            System.gc();
            Check.that(Thread.holdsLock(account), "still held after the move");
            Check.equal(0, account.balance);
        }
        for (Threads.Worker worker : blocked) worker.finish();
        Check.equal(blocked.length, account.balance);
        Check.equal(hash, account.hashCode());
    }

    static void deepNesting() throws Exception {
        Object[] locks = new Object[300];
        for (int i = 0; i < locks.length; i++) locks[i] = new Object();
        lockAll(locks, 0);
        for (Object lock : locks) Check.that(!Thread.holdsLock(lock), "released");
        Threads.start(() -> lockAll(locks, 0)).finish();
    }

    static void lockAll(Object[] locks, int depth) {
        if (depth == 2 * locks.length) {
            System.gc();
            for (Object lock : locks) Check.that(Thread.holdsLock(lock), "held");
            return;
        }
        synchronized (locks[depth % locks.length]) {
            lockAll(locks, depth + 1);
        }
    }
}
