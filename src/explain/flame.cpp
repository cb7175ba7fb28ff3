#include "explain/flame.h"

#include <algorithm>

namespace ijen::explain {
namespace {

constexpr size_t kMostNodes = 100'000;

uint64_t key_of(uint32_t parent, MethodId method) { return uint64_t{parent} << 32 | method; }

}  // namespace

void Flame::add(std::span<const SampledFrame> newest_first, int64_t nanoseconds) {
  if (nodes_.size() > kMostNodes) prune(kMostNodes / 2);
  uint32_t node = 0;
  nodes_[0].nanoseconds += nanoseconds;
  for (auto frame = newest_first.rbegin(); frame != newest_first.rend(); ++frame) {
    auto [child, is_new] = children_.try_emplace(key_of(node, frame->place.method), nodes_.size());
    if (is_new) nodes_.push_back({node, frame->place.method});
    node = child->second;
    nodes_[node].nanoseconds += nanoseconds;
    nodes_[node].by_activity[static_cast<size_t>(frame->activity)] += nanoseconds;
  }
}

// No node has more time than its parent, so one that stays keeps its parent.
void Flame::prune(size_t most_nodes) {
  if (nodes_.size() <= most_nodes) return;
  std::vector<int64_t> times;
  times.reserve(nodes_.size());
  for (const Node& node : nodes_) times.push_back(node.nanoseconds);
  std::nth_element(times.begin(), times.begin() + most_nodes, times.end(), std::greater());
  int64_t least = times[most_nodes];
  auto ties = most_nodes - std::count_if(times.begin(), times.end(), [&](int64_t time) { return time > least; });

  std::vector<uint32_t> new_index(nodes_.size());
  children_.clear();
  uint32_t kept = 0;
  for (size_t i = 0; i < nodes_.size(); ++i) {
    Node node = nodes_[i];
    if (node.nanoseconds < least || (node.nanoseconds == least && ties == 0)) continue;
    ties -= node.nanoseconds == least;
    node.parent = new_index[node.parent];
    if (i != 0) children_[key_of(node.parent, node.method)] = kept;
    nodes_[new_index[i] = kept++] = node;
  }
  nodes_.resize(kept);
}

}  // namespace ijen::explain
