import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import javax.tools.ToolProvider;

/** Runs random programs on the JDK's own JVM and in each of Ijen's modes, and narrows down a difference. */
public final class Fuzz {
    private static final int BATCH = 20, SECONDS_PER_PROGRAM = 20;
    private static final List<String> REFERENCE =
            List.of(System.getProperty("java.home") + "/bin/java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");
    private static final Map<String, String> MODES = new LinkedHashMap<>();

    static {
        MODES.put("interpreter", "-Xint");
        MODES.put("baseline", "-Xtier:baseline -Xbaseline-threshold:3 -Xmn256k");
        MODES.put("early", "-Xbatch -Xbaseline-threshold:2 -Xoptimizer-threshold:20 -Xmn256k");
        MODES.put("warm", "-Xbatch -Xbaseline-threshold:2 -Xoptimizer-threshold:150");
        MODES.put("gc", "-Xbatch -Xbaseline-threshold:2 -Xoptimizer-threshold:70 -Xstress:gc=300");
        MODES.put("cached", "-Xmn256k");
        MODES.put("deopt", "-Xbatch -Xbaseline-threshold:2 -Xoptimizer-threshold:40 -Xstress:deopt");
    }

    private final String ijen;
    private final Path work;

    private Fuzz(String ijen, Path work) {
        this.ijen = ijen;
        this.work = work;
    }

    private List<String> command(String mode, String... more) {
        List<String> command = new ArrayList<>(List.of(ijen));
        command.addAll(List.of(MODES.get(mode).split(" ")));
        command.addAll(List.of("-Xcache:dir=" + work.resolve("cache"), "-Xcache:readonly"));
        command.addAll(List.of(more));
        return command;
    }

    /** Gives javac's complaints, or "". */
    private String compile(Map<String, List<String>> programs) throws IOException {
        List<String> arguments = new ArrayList<>(List.of("-proc:none", "-nowarn", "-cp", work.toString(), "-d", work.toString()));
        for (var program : programs.entrySet()) {
            arguments.add(Files.write(work.resolve(program.getKey() + ".java"), program.getValue()).toString());
        }
        var complaints = new ByteArrayOutputStream();
        int status = ToolProvider.getSystemJavaCompiler().run(null, null, complaints, arguments.toArray(String[]::new));
        return status == 0 ? "" : complaints.toString();
    }

    /** The lines that a main class prints, and a last one if it does not end well. */
    private List<String> run(List<String> vm, String main, List<String> arguments) throws Exception {
        List<String> command = new ArrayList<>(vm);
        command.addAll(List.of("-cp", work.toString(), main));
        command.addAll(arguments);
        Path output = work.resolve("output");
        Process process = new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(output.toFile()).start();
        boolean ended = process.waitFor((long) SECONDS_PER_PROGRAM * (1 + arguments.size()), TimeUnit.SECONDS);
        process.destroyForcibly().waitFor();
        List<String> lines = new ArrayList<>(new String(Files.readAllBytes(output)).lines().toList());
        if (!ended || process.exitValue() != 0) lines.add(ended ? "exit status " + process.exitValue() : "timed out");
        return lines;
    }

    /** Gives the number of differences. A crash ends a run, so the programs after it get another. */
    private int compareBatch(List<String> names, List<String> expected, String mode) throws Exception {
        if (names.isEmpty()) return 0;
        List<String> actual = run(command(mode), "World", names);
        for (int i = 0; i < names.size(); i++) {
            if (i < actual.size() && actual.get(i).equals(expected.get(i))) continue;
            System.out.println(names.get(i) + " differs in mode " + mode + ", run after " + i + " others:");
            actual.stream().skip(i).limit(i < actual.size() && actual.get(i).startsWith(names.get(i)) ? 1 : 6)
                    .forEach(line -> System.out.println("    " + line));
            // A VM that fails at once is unlikely to do better with the rest.
            if (i == 0 && run(command(mode), "World", List.of()).size() > 0) return names.size();
            return 1 + compareBatch(names.subList(i + 1, names.size()), expected.subList(i + 1, names.size()), mode);
        }
        return 0;
    }

    /** Fills the cache with code for all that the programs have run twice. */
    private void train(List<String> names) throws Exception {
        String directory = "-Xcache:dir=" + work.resolve("cache");
        run(List.of(ijen, directory, "-Xcache:clear"), "World", List.of());
        run(List.of(ijen, directory, "-Xcache:train", "-Xbaseline-threshold:2"), "World", names);
    }

    private boolean compare(long first, long count, List<String> modes) throws Exception {
        int differences = 0;
        for (long start = first; start < first + count; start += BATCH) {
            Map<String, List<String>> programs = new LinkedHashMap<>();
            LongStream.range(start, Math.min(start + BATCH, first + count))
                    .forEach(seed -> programs.put(ProgramGenerator.className(seed), ProgramGenerator.generate(seed)));
            String complaints = compile(programs);
            if (!complaints.isEmpty()) throw new IllegalStateException(complaints);
            List<String> names = List.copyOf(programs.keySet());
            List<String> expected = run(REFERENCE, "World", names);
            if (expected.size() != names.size()) throw new IllegalStateException(String.join("\n", expected));
            if (modes.contains("cached")) train(names);
            for (String mode : modes) differences += compareBatch(names, expected, mode);
        }
        System.out.println(count + " programs, " + differences + " differences");
        return differences == 0;
    }

    private boolean differs(List<String> vm, String name, List<String> expected) throws Exception {
        return !run(vm, "World", List.of(name)).equals(expected);
    }

    /** The end of the statement that starts at `start`, with any blocks of its own. */
    private static int endOfStatement(List<String> lines, int start) {
        int indent = lines.get(start).indexOf(lines.get(start).trim());
        int end = start;
        while (lines.get(end).endsWith("{")) {
            do end++; while (lines.get(end).indexOf(lines.get(end).trim()) > indent);
        }
        return end + 1;
    }

    private boolean stillDiffers(List<String> lines, String name, List<String> vm) throws Exception {
        if (!compile(Map.of(name, lines)).isEmpty()) return false;
        // Starting Ijen is quicker, and the interpreter is the tier least likely to be wrong.
        List<String> expected = run(vm.contains("-Xint") ? REFERENCE : command("interpreter"), "World", List.of(name));
        return expected.size() == 1 && differs(vm, name, expected);
    }

    /** Deletes each statement, or else what surrounds its block, if the difference stays. The last go first. */
    private List<String> reduce(List<String> program, String name, List<String> vm) throws Exception {
        List<String> lines = program;
        for (int depth : new int[] {2, 1, 3, 4, 5, 2, 1}) {
            for (int start = lines.size() - 1; start > 1; start--) {
                String text = lines.get(start).trim();
                if (lines.get(start).indexOf(text) != 4 * depth || text.startsWith("}")) continue;
                int end = endOfStatement(lines, start);
                List<String> without = new ArrayList<>(lines);
                without.subList(start, end).clear();
                List<String> unwrapped = new ArrayList<>(without);
                for (int i = end - 2; i > start; i--) unwrapped.add(start, lines.get(i).substring(4));
                if (stillDiffers(without, name, vm)) {
                    lines = without;
                } else if (depth > 1 && end > start + 1 && stillDiffers(unwrapped, name, vm)) {
                    lines = unwrapped;
                }
            }
        }
        return lines;
    }

    private boolean narrow(long seed, String mode, boolean reduces) throws Exception {
        String name = ProgramGenerator.className(seed);
        List<String> program = ProgramGenerator.generate(seed);
        compile(Map.of(name, program));
        List<String> expected = run(REFERENCE, "World", List.of(name));
        if (!differs(command(mode), name, expected)) {
            System.out.println(name + " gives the right answer in mode " + mode + " when it runs alone");
            return true;
        }
        List<String> suspects = new ArrayList<>();
        for (int i = 0; i < ProgramGenerator.METHODS; i++) suspects.add(name + ".m" + i);
        suspects.addAll(List.of(name + ".", "World", "java."));
        String filter = "-Xoptimize-only:";
        for (String suspect : suspects) {
            if (!differs(command(mode, filter + suspect), name, expected)) continue;
            filter += suspect;
            break;
        }
        List<String> vm = command(mode, filter);
        System.out.println("Wrong with: " + String.join(" ", vm) + " -cp " + work + " World " + name);
        for (String pass : System.getProperty("passes").split("\\s+")) {
            if (!differs(command(mode, filter, "-Xdisable-pass:" + pass), name, expected)) System.out.println("Right without pass " + pass);
        }
        if (reduces) compile(Map.of(name, reduce(program, name, vm)));
        System.out.println("The program is " + work.resolve(name + ".java"));
        return false;
    }

    /** One damaged byte can be several faults, of which either VM may name another first; the stage must agree. */
    private boolean mutants(String first, String count) throws Exception {
        List<String> expected = run(REFERENCE, "ClassMutants", List.of(first, count));
        List<String> actual = run(List.of(ijen), "ClassMutants", List.of(first, count));
        int differences = Math.abs(expected.size() - actual.size());
        for (int i = 0; i < Math.min(expected.size(), actual.size()); i++) {
            if (expected.get(i).split(":")[0].equals(actual.get(i).split(":")[0])) continue;
            System.out.printf("expected %.200s%n     got %.200s%n", expected.get(i), actual.get(i));
            differences++;
        }
        System.out.println(count + " mutants, " + differences + " differences");
        return differences == 0;
    }

    /** The script `fuzz` describes the arguments after the first two, which are the command and a directory. */
    public static void main(String[] args) throws Exception {
        Fuzz fuzz = new Fuzz(args[0], Path.of(args[1]));
        boolean agrees = switch (args[2]) {
            case "programs" -> fuzz.compare(Long.parseLong(args[3]), Long.parseLong(args[4]),
                    args.length > 5 ? List.of(args).subList(5, args.length) : List.copyOf(MODES.keySet()));
            case "narrow", "reduce" -> fuzz.narrow(Long.parseLong(args[3]), args[4], args[2].equals("reduce"));
            case "mutants" -> fuzz.mutants(args[3], args[4]);
            default -> throw new IllegalArgumentException("unknown command " + args[2]);
        };
        System.exit(agrees ? 0 : 1);
    }
}
