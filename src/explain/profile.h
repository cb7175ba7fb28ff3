#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "explain/compilations.h"
#include "explain/flame.h"
#include "explain/stack_capture.h"

namespace ijen::explain {

// Why a sample's time was spent.
enum class Expense : uint8_t {
  Computing,
  Calling,
  Joining,
  Dispatching,
  Allocating,
  Throwing,
  Reflecting,
  Locking,
  Collecting
};

// Adds up samples of time and of allocation: by call path, by instruction, and by whose fault they are.
class Profile {
 public:
  struct Time {
    int64_t self = 0, total = 0;  // Without and with callees.
    int64_t unoptimized = 0;      // The part of `self` below the optimizer.
    uint64_t last_sample = 0;     // So that recursion counts once.
  };
  struct Blame {
    Expense expense;
    Place owner;      // The nearest line that the user can change.
    MethodId callee;  // What that line called, if the time was spent further in.
    Place site;       // Where it was spent.

    auto operator<=>(const Blame&) const = default;  // NOLINT(modernize-use-nullptr)
  };
  struct Cost {
    int64_t nanoseconds = 0;
    uint64_t bytes = 0;
  };
  struct Allocation {
    Place owner, site;
    std::string_view type;

    auto operator<=>(const Allocation&) const = default;  // NOLINT(modernize-use-nullptr)
  };

  Profile(Catalog& catalog, Compilations& compilations) : catalog_(catalog), compilations_(compilations) {}

  void add_sample(const RawStack& stack);
  void add_allocation(const RawStack& stack, std::string_view type, uint64_t bytes);
  void add_collection(int64_t nanoseconds, const RawStack* requester);  // The stack of a call of System.gc, or null.

  Time time_of(Place place) const;
  Time time_of(MethodId method) const { return method < methods_.size() ? methods_[method] : Time(); }

  Flame flame;
  TimeByActivity by_activity{};
  std::map<Blame, Cost> costs;
  std::map<Allocation, uint64_t> allocations;  // In bytes.
  uint64_t samples = 0, allocated_bytes = 0;
  int64_t unrequested_collections = 0, class_loading = 0;  // In nanoseconds.

 private:
  Unit* decode(const RawStack& stack, size_t most_frames);
  void add_frame(Place place, Activity activity);
  void add_times(int64_t nanoseconds);
  size_t find_owner(size_t from);
  Blame find_blame(bool is_allocation);
  Cost& cost_of(Blame blame);

  Catalog& catalog_;
  Compilations& compilations_;
  std::vector<SampledFrame> frames_;  // Of the current sample: the visible ones, the newest first.
  std::vector<Time> methods_;
  std::unordered_map<uint64_t, Time> places_;
};

}  // namespace ijen::explain
