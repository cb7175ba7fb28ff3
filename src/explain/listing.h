#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ijen {
class Class;
class Method;
}  // namespace ijen

namespace ijen::explain {

struct Share {
  std::string name;
  uint64_t count;
};

// A method's bytecode and what its inline caches hold, as text that outlives its class.
struct Listing {
  struct Row {
    int bci, line;  // The line is zero if it is unknown.
    std::string text;
  };
  struct Catch {
    int from, to, target;
    std::string type;  // Empty for `finally`.
  };
  struct Call {
    enum class Kind : uint8_t { Dispatched, ReflectedCall, ReflectedField };

    int bci;
    Kind kind;
    std::string callee;
    std::vector<Share> seen;  // Receiver classes, or the members that reflection reached; the most frequent first.
    uint64_t overflow;        // Calls that found the cache full.
  };

  explicit Listing(const Method& method);
  int line_of(int bci) const;
  const Call* call_at(int bci) const;

  std::vector<Row> rows;
  std::vector<Catch> handlers;
  std::vector<Call> calls;  // Those that have run since the method warmed up.
};

// Whether the instruction is a call that goes to several classes in turn, so that the processor cannot foresee it.
bool has_varied_receivers(const Method& method, int bci);

}  // namespace ijen::explain
