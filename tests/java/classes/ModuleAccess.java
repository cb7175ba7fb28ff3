// libraries: asm
import static org.objectweb.asm.Opcodes.*;

import java.lang.module.Configuration;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.objectweb.asm.Type;

/** Reading and exporting decide which classes a class may name, also when they change at run time. */
public class ModuleAccess {
    static ModuleFinder finderOf(ModuleDescriptor descriptor) {
        ModuleReference reference = new ModuleReference(descriptor, null) {
            @Override
            public ModuleReader open() {
                throw new UnsupportedOperationException();
            }
        };
        return new ModuleFinder() {
            public Optional<ModuleReference> find(String name) {
                return name.equals(descriptor.name()) ? Optional.of(reference) : Optional.empty();
            }

            public Set<ModuleReference> findAll() {
                return Set.of(reference);
            }
        };
    }

    static ModuleLayer.Controller defineIn(Forge forge) {
        ModuleFinder finder = ModuleFinder.compose(
                finderOf(ModuleDescriptor.newModule("library").version("1.5").exports("open")
                        .exports("chosen", Set.of("user")).packages(Set.of("closed")).build()),
                finderOf(ModuleDescriptor.newModule("user").requires("library").packages(Set.of("user")).build()),
                finderOf(ModuleDescriptor.newModule("stranger").packages(Set.of("stranger")).build()));
        Configuration configuration =
                ModuleLayer.boot().configuration().resolve(finder, ModuleFinder.of(), Set.of("user", "stranger"));
        return ModuleLayer.defineModules(configuration, List.of(ModuleLayer.boot()), name -> forge);
    }

    static void name(Forge forge, String fromPackage, String type) {
        Forge.show(fromPackage + " names " + type, () -> forge.run(fromPackage, code -> code.visitLdcInsn(Type.getObjectType(type))));
    }

    public static void main(String[] args) throws Exception {
        Forge forge = new Forge();
        ModuleLayer.Controller controller = defineIn(forge);
        Module library = controller.layer().findModule("library").get();
        Module stranger = controller.layer().findModule("stranger").get();
        controller.addOpens(stranger, "stranger", Forge.class.getModule());
        controller.addOpens(controller.layer().findModule("user").get(), "user", Forge.class.getModule());
        String[] types = {"open/A", "chosen/B", "closed/C", "loose/D"};
        for (String type : types) forge.type(ACC_PUBLIC, type, Forge.OBJECT);
        Check.same(library, forge.loadClass("closed.C").arrayType().getModule());
        Check.same(forge.getUnnamedModule(), forge.loadClass("loose.D").getModule());
        Check.same(String.class.getModule(), int[].class.getModule());

        for (String from : new String[] {"user/", "stranger/", ""}) {
            for (String type : types) name(forge, from, type);
        }
        controller.addReads(stranger, library).addReads(stranger, forge.getUnnamedModule());
        controller.addExports(library, "closed", stranger).addExports(library, "chosen", forge.getUnnamedModule());
        for (String from : new String[] {"stranger/", ""}) {
            for (String type : types) name(forge, from, type);
        }
        Forge.show("cast", () -> (String) forge.loadClass("open.A").getConstructor().newInstance());

        Forge taken = new Forge();
        taken.type(ACC_PUBLIC, "closed/Early", Forge.OBJECT);
        taken.loadClass("closed.Early");
        Check.thrown(LayerInstantiationException.class, () -> defineIn(taken));
        Check.thrown(LayerInstantiationException.class, () -> defineIn(forge));

        Check.equal("java.util.concurrent", ClassLoader.getPlatformClassLoader().loadClass("java.util.concurrent.Future").getPackage().getName());
        Check.that(List.of(Package.getPackages()).contains(String.class.getPackage()), "the boot loader's packages are listed");
    }
}
