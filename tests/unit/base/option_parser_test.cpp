#include "base/option_parser.h"

#include <gtest/gtest.h>

#include "base/bits.h"

namespace ijen {
namespace {

using Strings = std::vector<std::string>;

Options parsed(const Strings& arguments) {
  Options result;
  EXPECT_EQ(parse_options(arguments, UnknownOptions::Refuse, result), "");
  return result;
}

std::string problem(const Strings& arguments, UnknownOptions unknown = UnknownOptions::Refuse) {
  Options result;
  return parse_options(arguments, unknown, result);
}

TEST(OptionParser, ReadsSizesInEveryUnit) {
  Options result = parsed({"-Xmx1g", "-Xmx2G", "-Xms512M", "-Xmn65536k", "-Xss0x100000", "-XX:MaxMetaspaceSize=4096"});
  EXPECT_EQ(result.max_heap, 2 * kGigabyte);
  EXPECT_EQ(result.initial_heap, 512 * kMegabyte);
  EXPECT_EQ(result.young_size, 64 * kMegabyte);
  EXPECT_EQ(result.stack_size, kMegabyte);
  EXPECT_EQ(result.max_metaspace, 4096U);
  EXPECT_EQ(parsed({"-XX:ThreadStackSize=512"}).stack_size, 512 * kKilobyte);
}

TEST(OptionParser, NamesAMalformedValue) {
  for (const char* option :
       {"-Xmx", "-Xmxm", "-Xmx1.5g", "-Xmx512MB", "-Xmx-1", "-Xmx1k", "-Xms99999999999t", "-Xss1k", "-Xtier:fast",
        "-Xstress:gc=0", "-XX:MaxRAMPercentage=101", "-XX:MaxRAMPercentage=", "--patch-module=m", "-agentlib:jdwp"}) {
    EXPECT_TRUE(problem({option}).starts_with(std::string("Invalid option ") + option + ": ")) << option;
  }
  EXPECT_NE(problem({"-Xms2g", "-Xmx1g"}), "");
}

TEST(OptionParser, AcceptsOnlyKnownHotSpotFlags) {
  EXPECT_EQ(
      problem({"-XX:+UseG1GC", "-XX:TieredStopAtLevel=1", "-XX:G1HeapRegionSize=4m", "-Xshare:auto", "-Xlog:gc*"}), "");
  for (const char* option :
       {"-XX:+UseG1", "-XX:", "-XX:+", "-Xinterpret", "-eager", "--frobnicate", "-XX:+UseSerialGC UseParallelGC"}) {
    EXPECT_EQ(problem({option}), std::string("Unrecognized option: ") + option);
  }
  EXPECT_EQ(problem({"-XX:+Novel", "-XX:+IgnoreUnrecognizedVMOptions"}), "");
  EXPECT_EQ(problem({"-Xnovel"}, UnknownOptions::Ignore), "");
  EXPECT_NE(problem({"-novel"}, UnknownOptions::Ignore), "");
}

TEST(OptionParser, TurnsModuleOptionsIntoProperties) {
  Options result =
      parsed({"-Da=1", "-Dempty", "-Da=b=c", "--add-opens=m/p=x", "--add-opens=m/q=x", "--module-path=lib"});
  using Properties = decltype(result.properties);
  EXPECT_EQ(result.properties, (Properties{{"a", "b=c"},
                                           {"empty", ""},
                                           {"jdk.module.addopens.0", "m/p=x"},
                                           {"jdk.module.addopens.1", "m/q=x"},
                                           {"jdk.module.path", "lib"}}));
}

TEST(OptionParser, KeepsAssertionDirectivesInOrder) {
  Options result = parsed({"-ea", "-da:p.q...", "-enableassertions:p.q.C", "-ea:...", "-esa"});
  EXPECT_TRUE(result.user_assertions && result.system_assertions);
  Strings directives;
  for (const auto& [name, is_package, enabled] : result.assertion_directives) {
    directives.push_back((enabled ? "+" : "-") + name + (is_package ? "/" : ""));
  }
  EXPECT_EQ(directives, (Strings{"-p.q/", "+p.q.C", "+/"}));
}

TEST(OptionParser, SwitchesTakeTheLastSign) {
  EXPECT_TRUE(parsed({"-XX:+DisableExplicitGC"}).disable_explicit_gc);
  EXPECT_FALSE(parsed({"-XX:+DisableExplicitGC", "-XX:-DisableExplicitGC"}).disable_explicit_gc);
}

TEST(OptionParser, SplitsAVariableAtUnquotedSpace) {
  Strings arguments;
  EXPECT_EQ(split_options("  -Da=\"x y\"\t'-Db=it\"s' -ea\r\n", arguments), "");
  EXPECT_EQ(arguments, (Strings{"-Da=x y", "-Db=it\"s", "-ea"}));
  EXPECT_EQ(split_options("-Da='x", arguments), "Unmatched quote");
}

}  // namespace
}  // namespace ijen
