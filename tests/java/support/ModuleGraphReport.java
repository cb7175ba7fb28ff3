import java.lang.module.*;
import java.util.*;
import java.util.spi.ToolProvider;

/** Prints all that a program can see of the boot layer, in a fixed order, and checks what must hold of its objects. */
public class ModuleGraphReport {
  public static void main(String[] arguments) throws Exception {
    ModuleLayer layer = ModuleLayer.boot();
    Module self = ModuleGraphReport.class.getModule();
    Check.that(layer.parents().get(0) == ModuleLayer.empty(), "the empty layer");
    Check.that(layer.configuration().parents().get(0) == Configuration.empty(), "the empty configuration");
    Check.that(Object.class.getModule() == layer.findModule("java.base").get(), "java.base");
    Check.that(Object.class.getModule().getName() == "java.base", "an interned name");
    Check.that(self.getClassLoader() == ClassLoader.getSystemClassLoader(), "the application's loader");
    Check.that(self.getClassLoader().getParent() == ClassLoader.getPlatformClassLoader(), "the platform's loader");
    System.gc();

    List<Module> modules = layer.modules().stream().sorted(Comparator.comparing(Module::getName)).toList();
    for (Module module : modules) {
      ResolvedModule resolved = layer.configuration().findModule(module.getName()).get();
      ModuleDescriptor descriptor = module.getDescriptor();
      ClassLoader loader = module.getClassLoader();
      Check.that(layer.modules().contains(module) && layer.configuration().modules().contains(resolved),
          "hash tables find their members");
      Check.that(loader == null || loader == ClassLoader.getPlatformClassLoader() || loader == self.getClassLoader(),
          "a built-in loader");
      for (ModuleDescriptor.Requires requires : descriptor.requires()) {
        Check.that(descriptor.requires().contains(requires), "a set finds its member");
        for (var modifier : requires.modifiers())
          Check.that(modifier == ModuleDescriptor.Requires.Modifier.valueOf(modifier.name()), "enum constants");
      }
      System.out.println(module + " in " + (loader == null ? "boot" : loader.getName()) + " reads "
          + modules.stream().filter(module::canRead).toList() + " " + module.canRead(self));
      for (String name : new TreeSet<>(module.getPackages())) {
        System.out.println("  " + name + " " + module.isExported(name, self) + " " + module.isOpen(name, self) + " "
            + modules.stream().filter(other -> module.isExported(name, other)).count());
      }
    }
    System.out.println(ServiceLoader.load(ToolProvider.class).stream().map(p -> p.get().name()).sorted().toList());
    System.out.println(new TreeSet<>(System.getProperties().stringPropertyNames()).subSet("jdk.module", "jdk.modulf"));
    System.out.println(java.sql.Date.class.getModule() + " " + java.sql.Date.class.getClassLoader().getName());
    // Here the VM's own tables decide.
    try {
      System.out.println(jdk.internal.misc.VM.isBooted());
    } catch (IllegalAccessError refused) {
      System.out.println("not exported");
    }
  }
}
