import java.io.*;
import java.lang.annotation.*;
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.math.*;
import java.net.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.security.MessageDigest;
import java.text.*;
import java.time.*;
import java.time.format.DateTimeFormatter;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.jar.*;
import java.util.regex.*;
import java.util.spi.ToolProvider;
import java.util.stream.*;

/**
 * The run from which the base image is made. It uses the parts of the library that most programs use, often enough for
 * them to warm up. What comes first lies first in the image, so the commonest parts lead.
 */
public class Training {
  private static final int ROUNDS = 30;
  private static final List<String> WORDS = List.of(
      "Anchor buoy Compass dock estuary ferry gale harbour inlet jetty keel lagoon mast north oar pier quay".split(" "));
  private static final PrintStream SINK = new PrintStream(OutputStream.nullOutputStream());

  @Retention(RetentionPolicy.RUNTIME)
  @interface Label {
    String value();
  }

  enum Tide { LOW, RISING, HIGH }

  @Label("reading")
  record Reading(String place, Tide tide, double depth) {
    @Label("deeper")
    public Reading deeper(int by) {
      return new Reading(place, tide, depth + by);
    }
  }

  interface Exercise {
    void run(int round) throws Throwable;
  }

  public static void main(String[] arguments) throws Throwable {
    System.out.print("");
    Path scratch = Files.createTempDirectory("ijen-training");
    try {
      repeat(round -> loadClasses());
      repeat(Training::text);
      repeat(Training::collections);
      repeat(round -> files(scratch.resolve("round" + round)));
      repeat(Training::reflection);
      repeat(Training::streams);
      repeat(Training::threads);
      repeat(Training::numbersAndTimes);
      repeat(Training::handles);
      if (ModuleLayer.boot().findModule("java.xml").isPresent()) repeat(Markup::run);
      compile(scratch);
    } finally {
      try (Stream<Path> made = Files.walk(scratch)) {
        made.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
      }
    }
  }

  private static void repeat(Exercise exercise) throws Throwable {
    for (int round = 0; round < ROUNDS; round++) exercise.run(round);
  }

  private static void loadClasses() throws Exception {
    URL jar = Training.class.getProtectionDomain().getCodeSource().getLocation();
    try (URLClassLoader loader = new URLClassLoader(new URL[] {jar}, ClassLoader.getPlatformClassLoader())) {
      SINK.println(loader.loadClass("Training$Exercise").getPackage());
      SINK.println(Collections.list(loader.getResources("META-INF/MANIFEST.MF")));
      ServiceLoader.load(Runnable.class, loader).forEach(Runnable::run);
      try (InputStream in = loader.getResourceAsStream("Training.java")) {
        SINK.println(in.readAllBytes().length);
      }
      loader.loadClass("no.such.Type");
    } catch (ClassNotFoundException expected) {
      expected.printStackTrace(SINK);
    }
  }

  private static void text(int round) {
    StringBuilder line = new StringBuilder();
    for (String word : WORDS) line.append(word.toUpperCase(Locale.ROOT).replace('A', 'a')).append(round).append(", ");
    String joined = line.toString().trim();
    for (String part : joined.split(",\\s*")) {
      SINK.println(part.substring(1).toLowerCase() + ' ' + part.indexOf("R") + part.endsWith("1") + part.compareTo("M"));
      SINK.println(new String(part.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8).equalsIgnoreCase(part));
    }
    for (Matcher found = Pattern.compile("(?<word>[A-Za-z]+)(\\d{1,2})|\\s").matcher(joined); found.find(); )
      SINK.println(found.group("word"));
    for (StringTokenizer tokens = new StringTokenizer(joined, ", "); tokens.hasMoreTokens(); ) tokens.nextToken();
    SINK.printf("%-8s %5d %.2f%n", joined.replaceAll("[0-9]+", "#").strip(), Integer.parseInt("" + round), round / 7.0);
    SINK.println(MessageFormat.format("{0} of {1}", round, new StringBuffer("\u00e9\u0394").append(Long.toHexString(round))));
  }

  private static void collections(int round) {
    for (Map<String, Integer> map : List.<Map<String, Integer>>of(new HashMap<>(), new LinkedHashMap<>(), new TreeMap<>(),
        new ConcurrentHashMap<>(), new Hashtable<>(), new IdentityHashMap<>(), new WeakHashMap<>())) {
      for (String word : WORDS) map.merge(word, map.computeIfAbsent(word + round, String::length), Integer::sum);
      map.entrySet().removeIf(entry -> entry.getValue() % 3 == 0);
      SINK.println(new HashMap<>(map).equals(Collections.unmodifiableMap(map)) + " " + map.remove("oar") + map.values());
    }
    for (Collection<String> words : List.<Collection<String>>of(new ArrayList<>(), new LinkedList<>(), new ArrayDeque<>(),
        new HashSet<>(), new TreeSet<>(), new PriorityQueue<>(), new Stack<>(), new CopyOnWriteArrayList<>())) {
      words.addAll(WORDS);
      words.remove("keel");
      String[] sorted = words.toArray(new String[0]);
      Arrays.sort(sorted, Comparator.comparing(String::length).thenComparing(Comparator.naturalOrder()));
      SINK.println(words.contains("pier") + Arrays.toString(sorted) + Set.copyOf(words).size());
    }
    BitSet bits = new BitSet();
    new Random(round).ints(20, 0, 200).forEach(bits::set);
    SINK.println(bits + " " + EnumSet.allOf(Tide.class) + new EnumMap<>(Map.of(Tide.valueOf("LOW"), round)));
  }

  private static void files(Path directory) throws Exception {
    Path list = Files.write(Files.createDirectories(directory).resolve("words.txt"), WORDS);
    try (BufferedReader in = new BufferedReader(new InputStreamReader(new FileInputStream(list.toFile())));
        PrintWriter out = new PrintWriter(new FileWriter(new File(directory.toFile(), "words.properties")))) {
      for (String line; (line = in.readLine()) != null; ) out.println(line + "=" + line.length());
    }
    try (InputStream in = Files.newInputStream(directory.resolve("words.properties"))) {
      new Properties().load(in);
    }
    File archive = new File(directory.toFile(), "words.jar").getCanonicalFile();
    try (JarOutputStream out = new JarOutputStream(new FileOutputStream(archive), new Manifest())) {
      for (String word : Files.readAllLines(list)) {
        out.putNextEntry(new JarEntry("words/" + word));
        new DataOutputStream(out).writeUTF(word);
      }
    }
    try (JarFile jar = new JarFile(archive)) {
      for (JarEntry entry : Collections.list(jar.entries())) jar.getInputStream(entry).transferTo(SINK);
    }
    byte[] digest = MessageDigest.getInstance("SHA-256").digest(Files.readAllBytes(list));
    SINK.println(Base64.getEncoder().encodeToString(digest) + archive.toURI().toURL() + Files.isRegularFile(list));
  }

  private static void reflection(int round) throws Exception {
    for (Class<?> type : List.of(Reading.class, ArrayList.class, Tide.class, String.class)) {
      for (Method method : type.getMethods())
        SINK.println(method.getName() + method.getGenericReturnType() + method.isAnnotationPresent(Label.class));
      for (Field field : type.getDeclaredFields()) SINK.println(Modifier.isStatic(field.getModifiers()));
      SINK.println(type.getSimpleName() + type.getAnnotation(Label.class) + type.getGenericSuperclass());
    }
    Object reading = Reading.class.getDeclaredConstructors()[0].newInstance("quay", Tide.HIGH, 1.5);
    Field place = Reading.class.getDeclaredField("place");
    place.setAccessible(true);
    SINK.println(place.get(Reading.class.getMethod("deeper", int.class).invoke(reading, round)));
    Class<?>[] interfaces = {Runnable.class};
    ((Runnable) java.lang.reflect.Proxy.newProxyInstance(null, interfaces, (proxy, method, passed) -> null)).run();
  }

  private static void streams(int round) {
    List<Reading> readings = IntStream.range(0, WORDS.size())
        .mapToObj(i -> new Reading(WORDS.get(i), Tide.values()[i % 3], i * 0.25 + round)).toList();
    Map<Tide, Double> totals = readings.stream().filter(reading -> reading.depth() > 1).distinct()
        .collect(Collectors.groupingBy(Reading::tide, TreeMap::new, Collectors.summingDouble(Reading::depth)));
    SINK.println(totals);
    SINK.println(readings.stream().map(Reading::place).sorted().limit(9).collect(Collectors.joining(", ")));
    SINK.println(WORDS.stream().flatMap(word -> word.chars().boxed()).collect(Collectors.toSet()).size());
    SINK.println(readings.stream().max(Comparator.comparingDouble(Reading::depth)).map(Reading::toString).orElse(""));
    SINK.println(WORDS.stream().collect(Collectors.toMap(word -> word, String::length)).size());
  }

  private static void threads(int round) throws Exception {
    ExecutorService pool = Executors.newFixedThreadPool(2);
    AtomicLong total = new AtomicLong();
    ThreadLocal<Integer> local = ThreadLocal.withInitial(() -> round);
    pool.submit(() -> total.addAndGet(local.get())).get();
    SINK.println(CompletableFuture.supplyAsync(total::get, pool).thenApply(sum -> sum + 1).join());
    pool.shutdown();
    pool.awaitTermination(1, TimeUnit.MINUTES);
  }

  private static void numbersAndTimes(int round) {
    BigDecimal share = new BigDecimal("1234.56").multiply(BigDecimal.valueOf(round)).divide(BigDecimal.TEN, 2, RoundingMode.UP);
    SINK.println(NumberFormat.getInstance().format(share) + Double.parseDouble(share.toString()) + BigInteger.TWO.pow(70));
    LocalDateTime time = LocalDateTime.parse("2020-02-03T04:05:06").plus(Duration.ofHours(round));
    SINK.println(time.atZone(ZoneId.systemDefault()).format(DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm")));
    SINK.println(new SimpleDateFormat("yyyy-MM-dd HH:mm:ss").format(new Date(round * 86_400_000L)));
  }

  private static void handles(int round) throws Throwable {
    MethodHandle deeper =
        MethodHandles.lookup().findVirtual(Reading.class, "deeper", MethodType.methodType(Reading.class, int.class));
    MethodHandle bound = MethodHandles.insertArguments(deeper, 1, round).asType(MethodType.genericMethodType(1));
    MethodHandle always = MethodHandles.dropArguments(MethodHandles.constant(boolean.class, true), 0, Object.class);
    MethodHandle chosen = new MutableCallSite(MethodHandles.guardWithTest(always, bound, bound)).dynamicInvoker();
    SINK.println(chosen.invokeWithArguments(new Reading("dock", Tide.LOW, round)));
  }

  // Apart, since a JDK need not have the module.
  private static class Markup {
    static void run(int round) throws Exception {
      String text = WORDS.stream().map(word -> "<word round='" + round + "'>" + word + " &amp;</word>")
          .collect(Collectors.joining("\n", "<?xml version='1.0'?><!-- words --><words>", "</words>"));
      byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
      javax.xml.parsers.DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(new ByteArrayInputStream(bytes))
          .getDocumentElement().getTextContent();
      javax.xml.parsers.SAXParserFactory.newInstance().newSAXParser()
          .parse(new ByteArrayInputStream(bytes), new org.xml.sax.helpers.DefaultHandler());
    }
  }

  // The compiler is part of every build, and of every program that runs from source.
  private static void compile(Path scratch) throws IOException {
    Optional<ToolProvider> compiler = ToolProvider.findFirst("javac");
    Path source = scratch.resolve("Training.java");
    try (InputStream in = Training.class.getResourceAsStream("Training.java")) {
      Files.copy(in, source);
    }
    if (compiler.isPresent() && compiler.get().run(SINK, System.err, "-d", scratch.toString(), source.toString()) != 0)
      throw new IllegalStateException("the training program does not compile");
  }
}
