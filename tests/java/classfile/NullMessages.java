// libraries: asm

import java.util.List;
import java.util.function.Supplier;
import org.objectweb.asm.Opcodes;

/** The text of NullPointerExceptions, with variable names and without. */
public class NullMessages implements Opcodes {
    static NullMessages shared;
    static int[][][][][][][] deep = new int[1][1][1][1][1][1][];
    NullMessages next;
    long wide;
    int index;
    Object[] objects;

    static NullMessages nothing(StringBuilder a, Object[][] b, long c, String d, List<String> e) {
        return null;
    }

    static int zero() {
        return 0;
    }

    static void show(Check.Action action) {
        System.out.println(Check.thrown(NullPointerException.class, action).getMessage());
    }

    static void actions(int[] ints, byte[] bytes, double[] doubles, char[] chars, Object lock, RuntimeException e) {
        show(() -> ints[0]++);
        show(() -> bytes[0] = 1);
        show(() -> doubles[0] = 1);
        show(() -> System.out.print(chars[0]));
        show(() -> System.out.print(chars.length));
        show(() -> shared.wide = 1);
        show(() -> shared.wide++);
        show(() -> lock.wait(1L, 1));
        show(() -> ints.clone());
        show(() -> {
            throw e;
        });
        show(() -> {
            synchronized (lock) {
                zero();
            }
        });
    }

    void causes(boolean flag, Integer boxed, List<String> list) {
        NullMessages chain = new NullMessages();
        chain.next = chain;
        Object[][] table = new Object[300][];
        show(() -> next.index++);
        show(() -> objects[0] = null);
        show(() -> chain.next.next.next.objects.hashCode());
        show(() -> chain.next.next.next.next.next.next.objects.hashCode());
        show(() -> table[100][0] = null);
        show(() -> table[299][0] = null);
        show(() -> table[chain.index][0] = null);
        show(() -> table[zero()][0] = null);
        show(() -> table[index + 1][0] = null);
        show(() -> deep[0][0][0][0][0][0][0]++);
        show(() -> (new Object[1])[0].toString());
        show(() -> (new Object[1][])[zero() * 2][0] = null);
        show(() -> nothing(null, null, 0, null, null).index++);
        show(() -> List.of(chain).get(0).objects.toString());
        show(() -> ((String) (Object) next).length());
        show(() -> ((Object) null).toString());
        show(() -> (flag ? next : shared).index++);
        show(() -> System.out.print(boxed + 1));
        show(() -> list.add("x"));
    }

    static void withoutMessage() {
        show(() -> {
            throw new NullPointerException();
        });
        show(() -> {
            throw new NullPointerException("own");
        });
        Supplier<NullPointerException> make = NullPointerException::new;
        System.out.println(make.get().getMessage());
        show(() -> System.arraycopy(null, 0, null, 0, 0));
    }

    /** `m` takes a long and two objects, and has no table of variables. */
    static void unnamed(int flags, String text) {
        String descriptor = "(JLjava/lang/Object;Ljava/lang/Object;)V";
        String call = flags == ACC_STATIC ? "invokestatic" : "invokevirtual";
        Forge forge = new Forge();
        forge.draft(V1_5, ACC_PUBLIC, "T", Forge.OBJECT).field(0, "f", "[I")
                .method(flags, "m", descriptor, Assembly.of(text + ", return"))
                .runs(Assembly.of("new T, dup, invokespecial T <init> ()V, lconst_0, aconst_null, aconst_null, "
                        + call + " T m " + descriptor + ", aconst_null"));
        show(() -> forge.run("T"));
    }

    public static void main(String[] args) {
        actions(null, null, null, null, null, null);
        new NullMessages().causes(true, null, null);
        withoutMessage();
        unnamed(ACC_STATIC, "aload 3, monitorenter");
        unnamed(0, "aload 3, monitorexit");
        unnamed(0, "aload 0, getfield T f [I, arraylength");
        unnamed(0, "aconst_null, astore 3, aload 3, monitorenter");
        unnamed(0, "aconst_null, astore 300, aload 300, monitorenter");
        unnamed(0, "aload 3, aconst_null, astore 3, monitorenter");
        unnamed(0, "aload 3, aload 4, swap, dup_x1, pop, monitorenter");
        unnamed(0, "aload 4, ifnull end, aconst_null, astore 3, end:, aload 3, monitorenter");
        unnamed(0, "aload 4, ifnonnull other, aconst_null, astore 3, goto end, other:, nop, end:, aload 3, monitorenter");
        unnamed(0, "again:, aload 3, monitorenter, aconst_null, astore 3, goto again");
        unnamed(0, "try a b b, aconst_null, astore 3, a:, aconst_null, athrow, b:, pop, aload 3, monitorenter");
    }
}
