import java.lang.reflect.Method;

/** Reflective calls that run a few times, a few hundred times and millions of times. */
public class Reflection {
    public static class Account {
        long balance;

        public void open() { balance = 0; }
        public void audit() { balance -= balance % 100; }
        public void deposit(int cents) { balance += cents; }
    }

    static void prepare(Account account, Method open, Method audit) throws Exception {
        for (int i = 0; i < 300; i++) {
            if (i % 100 == 99) open.invoke(account);
            audit.invoke(account);
        }
    }

    static void pay(Account account, Method deposit, int cents) throws Exception {
        deposit.invoke(account, cents);
    }

    static void payByName(Account account, int cents) throws Exception {
        Method deposit = Account.class.getMethod("deposit", int.class);
        pay(account, deposit, cents);
    }

    public static void main(String[] args) throws Exception {
        Account account = new Account();
        prepare(account, Account.class.getMethod("open"), Account.class.getMethod("audit"));
        Method deposit = Account.class.getMethod("deposit", int.class);
        for (int i = 0; i < 30_000_000; i++) {
            pay(account, deposit, i);
            payByName(account, i);
        }
        System.out.println(account.balance);
    }
}
