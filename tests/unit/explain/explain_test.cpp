#include <gtest/gtest.h>

#include <map>
#include <random>

#include "explain/address_table.h"
#include "explain/flame.h"
#include "explain/json.h"
#include "explain/thinned.h"
#include "explain/words.h"

namespace ijen::explain {
namespace {

std::string quoted(std::string_view text) {
  Json json;
  json.value(text);
  return json.text();
}

TEST(ExplainJson, EscapesWhatCouldEndAStringOrAScript) {
  EXPECT_EQ(quoted("a\"b\\c\n</script>"), R"("a\"b\\c\u000a\u003c/script>")");
}

TEST(ExplainJson, TurnsAnyBytesIntoUtf8) {
  EXPECT_EQ(quoted("\xC0\x80"), R"("\u0000")");                     // A class file's NUL,
  EXPECT_EQ(quoted("\xED\xA0\xBD\xED\xB8\x80"), "\"\U0001F600\"");  // and its surrogate pair.
  EXPECT_EQ(quoted("\xED\xA0\xBD!"), "\"\uFFFD!\"");                // Half a pair.
  EXPECT_EQ(quoted("caf\xE9"), "\"caf\u00E9\"");                    // Latin-1.
  EXPECT_EQ(quoted("\xC0\xBC"), R"("\u003c")");                     // '<' in too many bytes.
  EXPECT_EQ(quoted("\u65E5\U0001F600"), "\"\u65E5\U0001F600\"");
}

TEST(ExplainJson, SeparatesMembersAndElements) {
  Json json;
  json.object([&] {
    json.milliseconds("a", 1'500'000);
    json.milliseconds("b", 20'000'000);
    json.objects("c", std::vector{1, 2}, [&](int n) { json.field("odd", n == 1); });
    json.array("d", [] {});
  });
  EXPECT_EQ(json.text(), R"({"a":1.5,"b":20,"c":[{"odd":true},{"odd":false}],"d":[]})");
}

TEST(ExplainWords, WritesAmountsAndNames) {
  EXPECT_EQ(count_text(1'234'567), "1,234,567");
  EXPECT_EQ(size_text(1023), "1023 bytes");
  EXPECT_EQ(size_text(3 << 19), "1.5 MB");
  EXPECT_EQ(duration_text(50'000), "0.0 ms");
  EXPECT_EQ(duration_text(1'050'000'000), "1.05 s");
  EXPECT_EQ(type_text("[[Lp/C;"), "p.C[][]");
  EXPECT_EQ(simple_name("p.Outer$Inner"), "Inner");
  EXPECT_EQ(simple_name("p.Outer$1"), "Outer$1");
  EXPECT_EQ(simple_name(type_text("p/C$$Lambda+0x00000012")), "C$$Lambda");
}

struct Event {
  int time, size;
  int weight() const { return size; }
};

TEST(ExplainThinned, StaysBoundedAndKeepsTheWholeRunAndItsPeak) {
  Thinned<Event, 16> series;
  for (int time = 0; time < 100'000; ++time) series.add({time, time == 31'337 ? 9 : 1});
  const std::vector<Event>& items = series.items();
  EXPECT_EQ(series.count(), 100'000U);
  EXPECT_TRUE(items.size() > 8 && items.size() <= 16);
  EXPECT_EQ(items.front().time, 0);
  EXPECT_GT(items.back().time, 87'500);
  EXPECT_EQ(std::count_if(items.begin(), items.end(), [](Event event) { return event.time == 31'337; }), 1);
}

TEST(ExplainFlame, StaysBoundedAndKeepsItsHotPath) {
  Flame flame;
  const SampledFrame hot[] = {{{2}, Activity::Inlined}, {{1}, Activity::Optimized}};
  for (MethodId rare = 10; rare < 150'000; ++rare) {
    const SampledFrame cold[] = {{{rare}, Activity::Baseline}, {{1}, Activity::Interpreter}};
    flame.add(cold, 1);
    if (rare % 100 == 0) flame.add(hot, 1);
  }
  EXPECT_LE(flame.nodes().size(), 100'002U);
  flame.prune(3);
  ASSERT_EQ(flame.nodes().size(), 3U);
  EXPECT_EQ(flame.nodes()[1].nanoseconds, 149'990 + 1499);
  EXPECT_EQ(flame.nodes()[2].method, 2U);
  EXPECT_EQ(flame.nodes()[2].parent, 1U);
  EXPECT_EQ(flame.nodes()[2].by_activity[static_cast<size_t>(Activity::Inlined)], 1499);
}

TEST(ExplainAddressTable, AgreesWithAMap) {
  std::mt19937 random(1);
  AddressTable table;
  std::map<uint32_t, uint32_t> expected;
  for (uint32_t step = 1; step <= 20'000; ++step) {
    uint32_t address = 256 * (1 + random() % 5000);
    ASSERT_EQ(std::exchange(table[address], step), std::exchange(expected[address], step));
    if (step % 3000 != 0) continue;
    table.retain([](uint32_t /*address*/, uint32_t number) { return number % 2 == 0; });
    std::erase_if(expected, [](const auto& entry) { return entry.second % 2 != 0; });
  }
}

}  // namespace
}  // namespace ijen::explain
