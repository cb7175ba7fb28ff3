#pragma once

#include <optional>

#include "explain/recording.h"

namespace ijen::explain {

// One fact about one instruction. docs/explain-json.md lists the kinds and their states.
struct Note {
  struct Call {
    int depth;
    const Choice* choice;
  };

  int bci;
  std::string_view kind, state;
  std::string subject;
  std::string_view reason;
  MethodId callee = 0;
  std::optional<Place> inside;  // Where it happens, if that is in library code that the instruction calls.
  std::optional<Place> escape;
  std::string_view escape_route;
  std::vector<MethodId> compiled_into;
  int64_t weight = 0;  // The time sampled in the code of those methods.
  uint64_t count = 0, bytes = 0, frames_unwound = 0;
  std::vector<Share> shares;
  std::vector<Call> calls;  // What the inlined callee calls in turn, depth first.
};

std::string_view state_of(ir::Verdict verdict);

// Gathers what the recording knows of each method's instructions.
class Notes {
 public:
  explicit Notes(Recording& recording);

  std::vector<Note> of(MethodId method);  // By instruction; for each, those of the hottest code first.

 private:
  struct Decided {
    const Unit* unit;
    const Choice* choice;
    int bci;
  };

  void index(const Unit& unit);
  Place lifted(const Unit& unit, const Choice& choice);
  std::vector<Note::Call> calls_under(const Unit& unit, const Choice& call);
  void add_decisions(MethodId method, std::vector<Note>& notes);
  void add_allocations(MethodId method, std::vector<Note>& notes);
  void add_caches(MethodId method, std::vector<Note>& notes);
  void add_mishaps(MethodId method, std::vector<Note>& notes);

  Recording& recording_;
  Catalog& catalog_;
  std::unordered_map<MethodId, std::vector<Decided>> decided_;
};

}  // namespace ijen::explain
