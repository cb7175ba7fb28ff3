// flags: -Xbatch
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;

/** A reflective site that has been compiled for the members it saw still treats every other call as a cold one does. */
public class HotReflectiveCalls {
    static final int HOT = 8_000;

    public static class Account {
        public static long opened;
        public int id;
        public volatile double rate;
        public boolean active;
        public CharSequence owner = "owner";
        public final long fixed;

        public Account(long fixed) {
            if (fixed < 0) throw new IllegalStateException();
            this.fixed = fixed;
        }

        public long deposit(int cents) {
            return id + cents;
        }

        public long withdraw(int cents) {
            if (cents < 0) throw new IllegalStateException();
            return id - cents;
        }

        public static long fee(int cents) {
            return cents / 100;
        }
    }

    public static class Savings extends Account {
        public Savings() {
            super(0);
        }

        @Override
        public long deposit(int cents) {
            return 2L * cents;
        }
    }

    // Each of these is a site of its own, so that one test's surprises do not spoil the next one's code.
    static Object call(Method method, Object receiver, Object argument) throws Exception {
        return method.invoke(receiver, argument);
    }

    static Object callChecked(Method method, Object receiver) throws Exception {
        return method.invoke(receiver, 1);
    }

    static Object create(Constructor<?> constructor, Object argument) throws Exception {
        return constructor.newInstance(argument);
    }

    static void copy(Field field, Object from, Object to) throws Exception {
        field.set(to, field.get(from));
    }

    static void write(Field field, Object object, Object value) throws Exception {
        field.set(object, value);
    }

    static Object peek(Field field, Object object) throws Exception {
        return field.get(object);
    }

    static long overwrite(Field field, Object object, long value) throws Exception {
        long before = field.getLong(object);
        field.setLong(object, value);
        return field.getLong(object) - before;
    }

    static Method method(String name) throws NoSuchMethodException {
        return Account.class.getMethod(name, int.class);
    }

    static List<String> framesOfCause(Check.Action action) {
        return Arrays.stream(Check.thrown(InvocationTargetException.class, action).getCause().getStackTrace())
                .map(StackTraceElement::toString)
                .takeWhile(frame -> !frame.contains("lambda$"))
                .toList();
    }

    static void methods() throws Exception {
        Method deposit = method("deposit"), withdraw = method("withdraw"), fee = method("fee");
        Account account = new Account(0);
        for (int i = 0; i < 20; i++) call(withdraw, account, i);
        Check.Action overdraw = () -> call(withdraw, account, -1);
        List<String> cold = framesOfCause(overdraw);
        for (int i = 0; i < HOT; i++) {
            Check.equal((long) i, call(deposit, account, i));
            Check.equal((long) -i, call(withdraw, account, i));
        }
        Check.equal(cold, framesOfCause(overdraw));
        Check.equal(6L, call(deposit, new Savings(), 3));
        Check.equal(97L, call(method("deposit"), account, 'a'));
        Check.thrown(IllegalArgumentException.class, () -> call(deposit, account, 1L));
        Check.thrown(IllegalArgumentException.class, () -> call(deposit, "account", 1));
        for (int i = 0; i < HOT; i++) Check.equal(i / 100L, call(fee, null, i));
        Check.thrown(NullPointerException.class, () -> call(deposit, null, 1));
    }

    static void constructors() throws Exception {
        Constructor<?> constructor = Account.class.getConstructor(long.class);
        for (long i = 0; i < 20; i++) create(constructor, i);
        Check.Action refused = () -> create(constructor, -1L);
        List<String> cold = framesOfCause(refused);
        for (long i = 0; i < HOT; i++) Check.equal(i, ((Account) create(constructor, i)).fixed);
        Check.equal(cold, framesOfCause(refused));
        Check.equal("text", create(String.class.getConstructor(String.class), "text"));
    }

    static void fields() throws Exception {
        Field[] fields = Arrays.stream(Account.class.getFields()).filter(f -> !f.getName().equals("fixed")).toArray(Field[]::new);
        Account from = new Account(0), to = new Savings();
        for (int i = 0; i < HOT; i++) {
            from.id = i;
            from.rate = i / 4.0;
            from.active = i % 3 == 0;
            from.owner = i % 2 == 0 ? "even" : null;
            for (Field field : fields) copy(field, from, to);
            Check.that(to.id == i && to.rate == from.rate && to.active == from.active && to.owner == from.owner, "copied");
        }
        Check.thrown(IllegalArgumentException.class, () -> copy(Account.class.getField("id"), from, "to"));

        Field id = Account.class.getField("id"), owner = Account.class.getField("owner");
        for (int i = 0; i < HOT; i++) write(i % 2 == 0 ? id : owner, to, i % 2 == 0 ? i : "name");
        Check.thrown(IllegalArgumentException.class, () -> write(owner, to, 1));
        write(id, to, (short) -2);
        Check.equal(-2, to.id);
        Check.thrown(IllegalAccessException.class, () -> write(Account.class.getField("fixed"), to, 1L));

        Field fixed = Account.class.getField("fixed");
        fixed.setAccessible(true);
        for (long i = 1; i < HOT; i++) Check.equal(1L, overwrite(fixed, to, i));
    }

    static void access() throws Exception {
        Object stranger = new ReflectedStranger();
        Method open = ReflectedStranger.class.getDeclaredMethod("hidden", int.class);
        Field secret = ReflectedStranger.class.getDeclaredField("secret");
        open.setAccessible(true);
        secret.setAccessible(true);
        for (int i = 0; i < HOT; i++) {
            Check.equal(8, callChecked(open, stranger));
            Check.equal(7, peek(secret, stranger));
        }
        Check.thrown(IllegalAccessException.class,
                () -> callChecked(ReflectedStranger.class.getDeclaredMethod("hidden", int.class), stranger));
        secret.setAccessible(false);
        Check.thrown(IllegalAccessException.class, () -> peek(secret, stranger));
    }

    public static void main(String[] args) throws Exception {
        methods();
        constructors();
        fields();
        access();
    }
}

/** Not nested, since a nestmate's private members are accessible. */
class ReflectedStranger {
    private int secret = 7;

    private int hidden(int more) {
        return secret + more;
    }
}
