import java.io.InputStream;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;

/** Short-lived objects and reflection as programs have them, rather than in isolation. */
public class ShapeObjects {
    record Address(String city, Integer floor) {}
    record Customer(String name, Address address) {}

    static int floorOf(Customer customer) {
        return Optional.ofNullable(customer).map(Customer::address).filter(a -> !a.city().isEmpty())
                .map(Address::floor).map(floor -> floor * 200).orElse(-1);
    }

    static int lengthOf(Customer customer) {
        return Optional.ofNullable(customer).map(Customer::name).filter(n -> n.length() > 2).map(String::length).orElse(0);
    }

    static Callable<Object> optionals() {
        Customer[] customers = new Customer[256];
        for (int i = 1; i < customers.length; i++) {
            customers[i] = new Customer("c" + i, i % 9 == 0 ? null : new Address(i % 7 == 0 ? "" : "Ijen", i % 30));
        }
        return () -> {
            long total = 0;
            for (int i = 0; i < 3_000_000; i++) total += floorOf(customers[i & 255]) + lengthOf(customers[i * 7 & 255]);
            return total;
        };
    }

    record Division(long quotient, long remainder) {}
    record Range(long low, long high) {
        Range including(long value) { return value < low ? new Range(value, high) : new Range(low, Math.max(high, value)); }
    }

    static Division divide(long value, int by) {
        return value < 0 ? new Division(-(-value / by), -value % by) : new Division(value / by, value % by);
    }

    static long spread(int seed) {
        Range range = new Range(0, 0);
        for (int i = -50; i < 50; i++) {
            Division hours = divide((long) seed * i, 3600);
            range = range.including(hours.quotient() + divide(hours.remainder(), 60).quotient());
        }
        return range.high() - range.low();
    }

    static BigDecimal invoice(BigDecimal[] prices, int quantity) {
        BigDecimal total = BigDecimal.ZERO;
        for (BigDecimal price : prices) {
            BigDecimal net = price.multiply(BigDecimal.valueOf(quantity));
            total = total.add(net.add(net.multiply(BigDecimal.valueOf(19, 2))).setScale(2, RoundingMode.HALF_UP));
        }
        return total;
    }

    static Callable<Object> decimals() {
        BigDecimal[] prices = IntStream.range(0, 20).mapToObj(i -> BigDecimal.valueOf(199 + 350 * i, 2)).toArray(BigDecimal[]::new);
        return () -> IntStream.range(0, 50_000).mapToLong(i -> invoice(prices, 11 + i % 90).longValue()).sum();
    }

    interface Visitor {
        void circle(double radius);
        void box(double width, double height);
    }

    interface Figure { void accept(Visitor visitor); }

    record Circle(double radius) implements Figure { public void accept(Visitor v) { v.circle(radius); } }
    record Box(double width, double height) implements Figure { public void accept(Visitor v) { v.box(width, height); } }
    record Square(double side) implements Figure { public void accept(Visitor v) { v.box(side, side); } }

    static final class Area implements Visitor {
        double sum;
        int corners;

        public void circle(double radius) { sum += 3 * radius * radius; }

        public void box(double width, double height) {
            sum += width * height;
            corners += 4;
        }
    }

    static long measure(List<Figure> figures) {
        Area area = new Area();
        for (Figure figure : figures) figure.accept(area);
        return (long) area.sum + area.corners;
    }

    static Callable<Object> visitors() {
        List<List<Figure>> drawings = new ArrayList<>();
        for (int size = 0; size < 16; size++) {
            List<Figure> figures = new ArrayList<>();
            for (int i = 0; i < size % 6; i++) figures.add(i % 3 == 0 ? new Circle(i + size) : i % 3 == 1 ? new Box(i, size) : new Square(i));
            drawings.add(figures);
        }
        return () -> {
            long total = 0;
            for (int i = 0; i < 3_000_000; i++) total += measure(drawings.get(i & 15));
            return total;
        };
    }

    public static final class Bean {
        private int id;
        private long stamp;
        private double price;
        private boolean open;
        private String name = "name";

        public int getId() { return id; }
        public void setId(int id) { this.id = id; }
        public long getStamp() { return stamp; }
        public void setStamp(long stamp) { this.stamp = stamp; }
        public double getPrice() { return price; }
        public void setPrice(double price) { this.price = price; }
        public boolean getOpen() { return open; }
        public void setOpen(boolean open) { this.open = open; }
        public String getName() { return name; }
        public void setName(String name) { this.name = name; }
    }

    record Property(Method getter, Method setter) {}

    static List<Property> propertiesOf(Class<?> type) throws ReflectiveOperationException {
        List<Property> properties = new ArrayList<>();
        for (String name : List.of("Id", "Stamp", "Price", "Open", "Name")) {
            Method getter = type.getMethod("get" + name);
            properties.add(new Property(getter, type.getMethod("set" + name, getter.getReturnType())));
        }
        return properties;
    }

    static Callable<Object> mapper() throws ReflectiveOperationException {
        List<Property> properties = propertiesOf(Bean.class);
        return () -> {
            Bean from = new Bean();
            for (int i = 0; i < 500_000; i++) {
                Bean to = new Bean();
                for (Property property : properties) property.setter().invoke(to, property.getter().invoke(from));
                to.id += i;
                to.stamp += to.id;
                to.price += 0.25;
                from = to;
            }
            return from.stamp + (long) from.price;
        };
    }

    static final class BeanLoader extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    record Mapping(Object from, Object to, List<Property> properties, Field[] fields) {}

    /** Sixty classes of bean, so that each reflective site has hundreds of members. */
    static List<Mapping> mappings() throws Exception {
        byte[] bytes;
        try (InputStream in = Bean.class.getResourceAsStream("ShapeObjects$Bean.class")) {
            bytes = in.readAllBytes();
        }
        List<Mapping> mappings = new ArrayList<>();
        for (int i = 0; i < 60; i++) {
            Class<?> type = new BeanLoader().define(bytes);
            Object from = type.getConstructor().newInstance();
            type.getMethod("setId", int.class).invoke(from, 1000 + i);
            type.getMethod("setStamp", long.class).invoke(from, 1000L * i);
            Field[] fields = type.getDeclaredFields();
            Field.setAccessible(fields, true);
            mappings.add(new Mapping(from, type.getConstructor().newInstance(), propertiesOf(type), fields));
        }
        return mappings;
    }

    static void copyProperties(Mapping mapping) throws ReflectiveOperationException {
        for (Property property : mapping.properties()) property.setter().invoke(mapping.to(), property.getter().invoke(mapping.from()));
    }

    static void copyFields(Mapping mapping) throws ReflectiveOperationException {
        for (Field field : mapping.fields()) field.set(mapping.to(), field.get(mapping.from()));
    }

    static Callable<Object> crowd(boolean byFields) throws Exception {
        List<Mapping> mappings = mappings();
        return () -> {
            long total = 0;
            for (int i = 0; i < 2000; i++) {
                for (Mapping mapping : mappings) {
                    if (byFields) copyFields(mapping);
                    else copyProperties(mapping);
                    total += mapping.fields()[0].getInt(mapping.to());
                }
            }
            return total;
        };
    }

    public static void main(String[] args) throws Exception {
        Rounds.run(30, switch (args[0]) {
            case "optionals" -> optionals();
            case "records" -> () -> IntStream.range(0, 30_000).mapToLong(ShapeObjects::spread).sum();
            case "decimals" -> decimals();
            case "visitors" -> visitors();
            case "mapper" -> mapper();
            case "many-methods" -> crowd(false);
            case "many-fields" -> crowd(true);
            default -> throw new IllegalArgumentException(args[0]);
        });
    }
}
