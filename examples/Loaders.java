import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;

/** Loads a hundred plug-ins, each with a class loader of its own, and forgets to unregister every fifth. */
public class Loaders {
    static class PluginLoader extends ClassLoader {
        PluginLoader(String name) { super(name, null); }
    }

    static final List<Runnable> listeners = new ArrayList<>();

    static Runnable load(String name) {
        Class<?>[] interfaces = {Runnable.class};
        return (Runnable) Proxy.newProxyInstance(new PluginLoader(name), interfaces, (self, method, arguments) -> null);
    }

    public static void main(String[] args) {
        for (int i = 0; i < 100; i++) {
            Runnable plugin = load("plugin-" + i);
            listeners.add(plugin);
            plugin.run();
            if (i % 5 != 0) listeners.remove(listeners.size() - 1);
        }
        System.gc();
        System.out.println(listeners.size());
    }
}
