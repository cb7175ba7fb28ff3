// libraries: asm
// skip: gc

import java.util.ArrayList;
import java.util.List;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Each type rule with code that breaks it and code that just keeps it, by stack maps and by type inference. */
public class VerifierRules implements Opcodes {
    static final String OBJECT = "java/lang/Object";
    static final String CONSTRUCT = "invokespecial java/lang/Object <init> ()V";
    static final int[] BOTH = {V1_5, V17}, NEW_ONLY = {V17}, OLD_ONLY = {V1_5};
    static final List<String> failures = new ArrayList<>();

    /** Links class T, which extends p.Base and has an int field f and this one method. Gives the error, or null. */
    static LinkageError link(int version, String signature, String text) throws Exception {
        Forge forge = new Forge();
        forge.type(ACC_PUBLIC, "p/Base", OBJECT).field(ACC_PROTECTED, "guarded", "I").says(ACC_PROTECTED, "m")
                .method(ACC_PROTECTED, "<init>", "(I)V", Assembly.of("aload 0, " + CONSTRUCT + ", return"));
        ClassWriter writer = new ClassWriter(0);
        writer.visit(version, ACC_PUBLIC, "T", null, "p/Base", null);
        writer.visitField(0, "f", "I", null, null);
        boolean constructs = signature.startsWith("<init>");
        MethodVisitor code = writer.visitMethod(constructs ? 0 : ACC_STATIC, constructs ? "<init>" : "m",
                signature.substring(signature.indexOf('(')), null, null);
        Assembly.of(text).accept(code);
        code.visitMaxs(4, 4);
        try {
            forge.define("T", writer.toByteArray());
            Class.forName("T", true, forge);
            return null;
        } catch (LinkageError error) {
            return error;
        }
    }

    static void expect(Class<?> wanted, int[] versions, String signature, String text) throws Exception {
        for (int version : versions) {
            LinkageError error = link(version, signature, version < V1_6 ? text.replaceAll(" frame [^,]*,", "") : text);
            if ((error == null ? null : error.getClass()) != wanted) failures.add(version + " " + signature + " " + text + ": " + error);
        }
    }

    static void good(String signature, String text) throws Exception {
        expect(null, BOTH, signature, text);
    }

    static void bad(String signature, String text) throws Exception {
        expect(VerifyError.class, BOTH, signature, text);
    }

    static void stack() throws Exception {
        bad("()V", "pop, return");
        good("()V", "lconst_0, lconst_0, return");
        bad("()V", "lconst_0, lconst_0, iconst_0, return");
        bad("()I", "iconst_0, fconst_0, iadd, ireturn");
        bad("()V", "lconst_0, pop, return");
        bad("()V", "lconst_0, dup, return");
        bad("()V", "lconst_0, iconst_0, swap, return");
        bad("()V", "lconst_0, iconst_0, pop2, return");
        bad("()V", "lconst_0, iconst_0, dup_x1, return");
        good("()I", "lconst_0, iconst_0, dup_x2, pop, pop2, ireturn");
        good("()F", "iconst_0, fconst_0, dup2, freturn");
        bad("()V", "iconst_0");
    }

    static void locals() throws Exception {
        bad("()I", "iload 0, ireturn");
        bad("(F)V", "iinc 0 1, return");
        bad("()V", "iconst_0, istore 4, return");
        bad("()V", "lconst_0, lstore 3, return");
        good("()J", "lconst_0, lstore 2, lload 2, lreturn");
        bad("(J)J", "iconst_0, istore 1, lload 0, lreturn");
        bad("(JJ)J", "lconst_0, lstore 1, lload 2, lreturn");
        bad("(J)I", "iload 1, ireturn");
        bad("(I)V", "aload 0, return");
    }

    static void results() throws Exception {
        bad("()I", "return");
        bad("()V", "iconst_0, ireturn");
        bad("()J", "iconst_0, ireturn");
        good("()Z", "bipush 7, ireturn");
        good("(Ljava/lang/Integer;)Ljava/lang/Number;", "aload 0, areturn");
        bad("(Ljava/lang/Number;)Ljava/lang/Integer;", "aload 0, areturn");
        good("(Ljava/lang/String;)Ljava/lang/Runnable;", "aload 0, areturn");
        bad("(Ljava/lang/String;)V", "aload 0, athrow");
    }

    static void arrays() throws Exception {
        good("([I)Ljava/lang/Cloneable;", "aload 0, areturn");
        expect(VerifyError.class, NEW_ONLY, "([I)Ljava/lang/Runnable;", "aload 0, areturn");
        expect(null, OLD_ONLY, "([I)Ljava/lang/Runnable;", "aload 0, areturn");
        good("([[I)[Ljava/lang/Object;", "aload 0, areturn");
        bad("([I)[Ljava/lang/Object;", "aload 0, areturn");
        bad("([B)[Z", "aload 0, areturn");
        good("([Z)I", "aload 0, iconst_0, baload, ireturn");
        bad("([C)I", "aload 0, iconst_0, saload, ireturn");
        bad("([I)V", "aload 0, iconst_0, aaload, return");
        good("([[I)[I", "aload 0, iconst_0, aaload, areturn");
        good("()Ljava/lang/String;", "aconst_null, iconst_0, aaload, areturn");
        bad("(Ljava/lang/Object;)I", "aload 0, arraylength, ireturn");
        bad("()V", "iconst_0, newarray 3, return");
        bad("()V", "iconst_0, iconst_0, multianewarray [I 2, return");
        bad("()V", "iconst_0, anewarray " + "[".repeat(255) + "I, return");
        bad("()V", "new [I, return");
    }

    static void construction() throws Exception {
        String base = "aload 0, invokespecial p/Base <init> ()V";
        good("()Ljava/lang/Object;", "new java/lang/Object, dup, astore 0, " + CONSTRUCT + ", aload 0, areturn");
        bad("()Ljava/lang/Object;", "new java/lang/Object, areturn");
        bad("()V", "new java/lang/String, " + CONSTRUCT + ", return");
        bad("()V", "new java/lang/Object, dup, " + CONSTRUCT + ", " + CONSTRUCT + ", return");
        bad("()V", "new T, checkcast T, return");
        bad("()V", "new T, getfield T f I, return");
        bad("(LT;)V", "aload 0, invokevirtual T <init> ()V, return");
        good("<init>()V", base + ", return");
        bad("<init>()V", "return");
        bad("<init>()V", "aload 0, " + CONSTRUCT + ", return");
        bad("<init>(I)V", "iload 1, ifeq end, " + base + ", end:, frame top I /, return");
        good("<init>()V", "aload 0, iconst_0, putfield T f I, " + base + ", return");
        bad("<init>()V", "aload 0, iconst_0, putfield T guarded I, " + base + ", return");
        bad("<init>()V", "try a b h, a:, " + base + ", b:, return, h:, frame / java/lang/Throwable, return");
        good("(I)V", "n:, new T, again:, frame I / @n, iload 0, ifeq end, nop, end:, frame I / @n, return");
    }

    static void protection() throws Exception {
        good("(LT;)I", "aload 0, getfield p/Base guarded I, ireturn");
        bad("(Lp/Base;)I", "aload 0, getfield p/Base guarded I, ireturn");
        bad("(Lp/Base;)V", "aload 0, iconst_0, putfield p/Base guarded I, return");
        bad("(Lp/Base;)V", "aload 0, invokevirtual p/Base m ()Ljava/lang/String;, return");
        bad("()V", "new p/Base, iconst_0, invokespecial p/Base <init> (I)V, return");
        good("<init>()V", "aload 0, iconst_0, invokespecial p/Base <init> (I)V, return");
        good("([I)V", "aload 0, invokevirtual java/lang/Object clone ()Ljava/lang/Object;, return");
        bad("(Ljava/lang/String;)V", "aload 0, invokevirtual java/lang/Object clone ()Ljava/lang/Object;, return");
        good("(LT;)V", "aload 0, invokespecial java/lang/Object hashCode ()I, return");
        bad("(Lp/Base;)V", "aload 0, invokespecial p/Base hashCode ()I, return");
        bad("(LT;)V", "aload 0, invokespecial java/lang/String hashCode ()I, return");
    }

    static void merges() throws Exception {
        String numbers = "(ILjava/lang/Integer;Ljava/lang/Long;)";
        String either = "aload 1, iload 0, ifeq end, pop, aload 2, end:, frame / java/lang/Number, areturn";
        good(numbers + "Ljava/lang/Number;", either);
        bad(numbers + "Ljava/lang/Long;", either);
        good("(I[Ljava/lang/Integer;[Ljava/lang/Long;)[Ljava/lang/Number;", either.replace("java/lang/Number", "[Ljava/lang/Number;"));
        bad("(I)V", "iload 0, ifeq end, iconst_0, end:, frame I /, return");
        bad("(I)V", "iconst_0, iload 0, ifeq end, pop, fconst_0, end:, frame I / I, return");
        bad("(I)I", "again:, frame I /, iload 0, pop, fconst_0, fstore 0, goto again");
        good("(I)V", "try a b h, a:, fconst_0, fstore 0, b:, return, h:, frame I / java/lang/Throwable, iload 0, return");
        bad("(I)V", "try a b h, a:, fconst_0, fstore 0, nop, b:, return, h:, frame I / java/lang/Throwable, iload 0, return");
        bad("()V", "try a b h java/lang/String, a:, nop, b:, return, h:, frame / java/lang/String, return");
    }

    static void versions() throws Exception {
        String noFrame = "iload 0, ifeq end, nop, end:, return";
        expect(VerifyError.class, new int[] {V1_7, V17}, "(I)V", noFrame);
        expect(null, new int[] {V1_1, V1_6}, "(I)V", noFrame);
        expect(VerifyError.class, NEW_ONLY, "()V", "return, pop, return");
        expect(null, OLD_ONLY, "()V", "return, pop, return");
        expect(VerifyError.class, new int[] {V1_4}, "()V", "ldc class T, return");
        good("()V", "ldc class T, return");
        String subroutine = "jsr s, return, s:, astore 0, ret 0";
        expect(null, new int[] {V1_1, V1_6}, "()V", subroutine);
        expect(VerifyError.class, NEW_ONLY, "()V", subroutine);
        expect(VerifyError.class, OLD_ONLY, "()V", "jsr s, return, s:, astore 0, aload 0, pop, ret 0");
        expect(VerifyError.class, OLD_ONLY, "()V", "jsr s, return, s:, athrow");
        expect(VerifyError.class, OLD_ONLY, "()V", "aconst_null, astore 0, ret 0");
        expect(VerifyError.class, OLD_ONLY, "()V", "jsr s, ret 0, s:, astore 0, ret 0");
        expect(VerifyError.class, OLD_ONLY, "(I)I", "jsr s, iload 0, ireturn, s:, astore 0, ret 0");
    }

    static void loading() throws Exception {
        good("(LAbsent;)LAbsent;", "aload 0, areturn");
        good("(LAbsent;)Ljava/lang/Object;", "aload 0, areturn");
        good("(LAbsent;)Ljava/lang/Runnable;", "aload 0, areturn");
        good("()LAbsent;", "aconst_null, areturn");
        good("(LT;)V", "aload 0, checkcast Absent, invokevirtual Absent m ()V, return");
        expect(NoClassDefFoundError.class, BOTH, "(LAbsent;)Ljava/lang/Number;", "aload 0, areturn");
        expect(NoClassDefFoundError.class, BOTH, "()V", "try a b h Absent, a:, nop, b:, return, h:, frame / Absent, return");
    }

    public static void main(String[] args) throws Exception {
        stack();
        locals();
        results();
        arrays();
        construction();
        protection();
        merges();
        versions();
        loading();
        Check.equal("", String.join("\n", failures));
        String message = link(V17, "()I", "nop, fconst_0, ireturn").getMessage();
        Check.that(message.startsWith("Bad type on operand stack\n") && message.contains("T.m()I @2: ireturn"), message);
    }
}
