import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.io.Serializable;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** The two parts of the library that lean hardest on reflection. */
public class ProxiesAndSerialization {
    public interface Counter {
        long add(int a, long b);

        void fail();

        default String label() {
            return "sum " + add(1, 2);
        }
    }

    record Adder() implements InvocationHandler, Serializable {
        @Override
        public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
            if (method.isDefault()) return InvocationHandler.invokeDefault(proxy, method, arguments);
            if (method.getName().equals("fail")) throw new IOException("checked");
            return (Integer) arguments[0] + (Long) arguments[1];
        }
    }

    static class Plain {
        int inherited = 1;
    }

    @SuppressWarnings("serial")
    static class Node extends Plain implements Serializable {
        static int created = 0;
        final String name;
        transient int cache = 5;
        Node next = this;

        Node(String name) {
            this.name = name;
            created++;
        }
    }

    record Order(List<String> items, double total, Thread.State state) implements Serializable {}

    @SuppressWarnings("unchecked")
    static <T> T copy(T object) throws Exception {
        var bytes = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(bytes)) {
            out.writeObject(object);
        }
        return (T) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    public static void main(String[] args) throws Exception {
        var counter = (Counter) Proxy.newProxyInstance(
                Counter.class.getClassLoader(), new Class<?>[] {Counter.class}, new Adder());
        Check.equal("sum 3", counter.label());
        Check.equal("checked", Check.thrown(UndeclaredThrowableException.class, counter::fail).getCause().getMessage());
        Check.equal(7L, copy(counter).add(3, 4));

        Node node = new Node("first");
        node.inherited = 2;
        Node read = copy(node);
        Check.equal("first 1 0 1", read.name + " " + read.inherited + " " + read.cache + " " + Node.created);
        Check.that(read.next == read, "the cycle survives");
        // This hashes every member's name, type and modifiers, so streams from other VMs depend on it.
        Check.equal(7949301140495331906L, ObjectStreamClass.lookup(Node.class).getSerialVersionUID());

        Order order = new Order(List.of("tea"), 2.5, Thread.State.NEW);
        Check.equal(order, copy(order));
        int step = args.length + 3;
        Check.equal(7, copy((IntUnaryOperator & Serializable) x -> x + step).applyAsInt(4));
    }
}
