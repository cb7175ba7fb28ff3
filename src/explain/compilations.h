#pragma once

#include <map>
#include <memory>
#include <vector>

#include "explain/catalog.h"
#include "explain/thinned.h"
#include "optimizer/compilation.h"

namespace ijen::explain {

// An ir::Decision that has outlived its compilation.
struct Choice {
  ir::Verdict verdict;
  ir::Origin origin, escape;
  Place place;
  MethodId callee;
  std::string_view allocated, reason;
  std::string_view escape_route;  // "a store to C.f" or "a call of C.m"
};

// One piece of machine code.
struct Unit {
  struct Activation {
    MethodId method;
    ir::Origin call;
  };

  Place place_of(ir::Origin origin) const { return {activations[origin.activation].method, origin.bci}; }
  ir::Origin caller_of(ir::Origin origin) const { return activations[origin.activation].call; }
  bool is_optimized() const { return !activations.empty(); }
  uint32_t position_at(uint32_t address) const;

  MethodId method;
  uint32_t start, size;
  int osr_bci = -1;
  int64_t sampled = 0;  // Nanoseconds in its own code.
  std::vector<CodePosition> positions;
  std::vector<Activation> activations;
  std::vector<Choice> choices;
};

// What the compilers did, and what became of their code.
class Compilations {
 public:
  struct Event {
    int64_t start, nanoseconds;
    Place place;  // The bytecode index is negative for a method's entry.
    uint32_t bytes;
    std::string_view outcome;

    int64_t weight() const { return nanoseconds; }
  };
  struct Setback {
    uint64_t count = 0;
    MethodId compiled = 0;
  };
  struct History {
    uint32_t deoptimizations = 0;
    std::string_view failure;
  };

  explicit Compilations(Catalog& catalog) : catalog_(catalog) {}

  void add_baseline(const Method& method, const uint8_t* code, size_t bytes, std::span<const CodePosition> positions,
                    int64_t start_time);
  void add_optimized(const ir::Compilation& compilation, const OptimizedCode* code, std::string_view outcome,
                     int64_t start_time);
  void add_deoptimization(const OptimizedCode& code, const Method& method, int bci, Surprise surprise);
  void add_invalidation(const OptimizedCode& code, const Class* linked);
  HandlerCounts& counts_of_handler(const Method& method, int target_bci);

  Unit* unit_at(uint32_t address) const;

  std::map<Place, std::shared_ptr<Unit>> newest;                   // The optimized code for each entry and loop head.
  std::map<std::pair<Place, std::string_view>, Setback> setbacks;  // By place and cause.
  std::map<MethodId, History> histories;
  std::map<Place, HandlerCounts> handlers;
  Thinned<Event, 2000> baseline_events, optimizer_events;
  Thinned<Event, 1000> setback_events;

 private:
  Place wanted_place(const Method& method, int bci);
  Choice choice_of(const Unit& unit, const ir::Decision& decision);
  void add_unit(const std::shared_ptr<Unit>& unit);
  void add_setback(const OptimizedCode& code, Place place, std::string_view cause);

  Catalog& catalog_;
  std::map<uint32_t, std::shared_ptr<Unit>> by_address_;  // Freed code stays until its room is used again.
};

}  // namespace ijen::explain
