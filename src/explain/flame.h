#pragma once

#include <array>
#include <span>
#include <unordered_map>
#include <vector>

#include "explain/catalog.h"

namespace ijen::explain {

// What a processor was doing. The first four are kinds of Java frame.
enum class Activity : uint8_t { Interpreter, Baseline, Optimized, Inlined, Native, Runtime, Collector, Compiler };
constexpr size_t kActivityCount = 8;
constexpr std::string_view kActivityNames[kActivityCount] = {"interpreter", "baseline", "optimized", "inlined",
                                                             "native",      "runtime",  "collector", "compiler"};
using TimeByActivity = std::array<int64_t, kActivityCount>;

struct SampledFrame {
  Place place;
  Activity activity;
};

// The tree of sampled calls. When it grows too large, its thinnest branches count for their callers.
class Flame {
 public:
  struct Node {
    uint32_t parent;  // It comes earlier. The root, which stands for no frame, is first.
    MethodId method;
    int64_t nanoseconds = 0;  // With its callees.
    TimeByActivity by_activity{};
  };

  void add(std::span<const SampledFrame> newest_first, int64_t nanoseconds);
  void prune(size_t most_nodes);
  const std::vector<Node>& nodes() const { return nodes_; }

 private:
  std::vector<Node> nodes_{Node{0, 0}};
  std::unordered_map<uint64_t, uint32_t> children_;  // By parent and method.
};

}  // namespace ijen::explain
