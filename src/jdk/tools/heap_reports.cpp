// What jmap and jcmd say about the heap.
#include <algorithm>
#include <unordered_map>
#include <vector>

#include "heap/heap.h"
#include "heap/mirrors.h"
#include "heap/object_layout.h"
#include "heap/pins.h"
#include "heap/statistics.h"
#include "jdk/printed.h"
#include "jdk/tools/tools.h"
#include "runtime/collection.h"
#include "runtime/safepoint.h"

namespace ijen::tools {
namespace {

struct Share {
  size_t instances = 0, bytes = 0;
  std::string name;
};

std::vector<Share> shares_of_live_objects(Thread& thread) {
  std::vector<Share> shares;
  with_world_stopped(thread, [&] {
    collect_garbage(thread);
    std::unordered_map<const Class*, Share> by_class;
    auto count = [&](Ref object, size_t bytes) {
      Share& share = by_class[&class_of(object)];
      ++share.instances;
      share.bytes += bytes;
    };
    for_each_old_object([&](Ref object) { count(object, size_of(object)); });
    for (const StrandedArray& array : stranded_arrays()) count(object_at(array.start), size_of(object_at(array.start)));
    for_each_mirror([&](Ref mirror) { count(mirror, size_of_mirror(mirror)); });
    for (const auto& [type, share] : by_class) shares.push_back({share.instances, share.bytes, type->java_name()});
  });
  return shares;
}

std::string usage_line(const char* name, Usage usage) {
  return printed(" %-10s committed %zuK, used %zuK\n", name, usage.committed / 1024, usage.used / 1024);
}

}  // namespace

std::string class_histogram(Thread& thread) {
  std::vector<Share> shares = shares_of_live_objects(thread);
  std::ranges::sort(
      shares, [](const Share& a, const Share& b) { return std::tie(b.bytes, a.name) < std::tie(a.bytes, b.name); });
  std::string text = " num     #instances         #bytes  class name\n" + std::string(55, '-') + '\n';
  Share total;
  size_t rank = 0;
  for (const Share& share : shares) {
    text += printed("%4zu: %13zu %14zu  %s\n", ++rank, share.instances, share.bytes, share.name.c_str());
    total.instances += share.instances;
    total.bytes += share.bytes;
  }
  return text + printed("Total %13zu %14zu\n", total.instances, total.bytes);
}

std::string heap_summary() {
  HeapUsage heap = heap_usage();
  return usage_line("heap", {heap.used(), heap.committed()}) + usage_line(" eden", heap.eden) +
         usage_line(" survivor", heap.survivor) + usage_line(" old", heap.old) +
         usage_line("Metaspace", metaspace_usage());
}

}  // namespace ijen::tools
