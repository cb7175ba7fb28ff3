// flags: -Xmx512m
// libraries: asm
// jdk: 17
// stress: no
// skip: reference cached interpreter baseline
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntSupplier;

/** 200,000 classes that stay loaded, half in one loader and half in 10,000, all called from one site. */
public class ManyClasses {
    public static void main(String[] args) throws Exception {
        int count = args.length > 0 ? Integer.parseInt(args[0]) : 200_000;
        List<IntSupplier> all = new ArrayList<>();
        Forge loader = new Forge();
        for (int i = 0; i < count; i++) {
            if (i >= count / 2 && i % 10 == 0) loader = new Forge();
            String name = "p" + i % 1000 + "/C" + i;
            int number = i;
            byte[] bytes = new Forge.Draft(Forge.V17, Forge.ACC_PUBLIC, name, Forge.OBJECT, "java/util/function/IntSupplier")
                    .method(Forge.ACC_PUBLIC, "getAsInt", "()I", code -> {
                        code.visitLdcInsn(number);
                        code.visitInsn(Forge.IRETURN);
                    }).bytes();
            all.add((IntSupplier) loader.define(name.replace('/', '.'), bytes).getConstructor().newInstance());
        }
        System.gc();
        long sum = 0;
        for (IntSupplier each : all) sum += each.getAsInt();
        Check.equal((long) count * (count - 1) / 2, sum);
    }
}
