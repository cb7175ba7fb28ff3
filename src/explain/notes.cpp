#include "explain/notes.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "explain/words.h"

namespace ijen::explain {
namespace {

using ir::Verdict;

constexpr size_t kMostCalls = 40;

bool is_call(const Choice& choice) { return choice.verdict <= Verdict::Intrinsic; }
bool is_allocation(const Choice& choice) { return !choice.allocated.empty(); }
uint32_t bits_of(ir::Origin origin) { return std::bit_cast<uint32_t>(origin); }

std::string_view kind_of(const Choice& choice) {
  if (is_call(choice)) return "call";
  if (choice.verdict == Verdict::LockRemoved) return "lock";
  return choice.verdict == Verdict::CheckRemoved || choice.verdict == Verdict::CheckHoisted ? "check" : "allocation";
}

// The entries of a map whose keys begin with a Place, for one method.
template <class Map, class Key>
auto entries_of(const Map& map, MethodId method, const Key& key_at) {
  struct Range {
    typename Map::const_iterator first, last;

    auto begin() const { return first; }
    auto end() const { return last; }
  };
  return Range{map.lower_bound(key_at(Place{method, 0})), map.lower_bound(key_at(Place{method + 1, 0}))};
}

}  // namespace

std::string_view state_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::Inlined: return "inlined";
    case Verdict::NotInlined: return "not-inlined";
    case Verdict::Intrinsic: return "intrinsic";
    case Verdict::CheckHoisted: return "hoisted";
    case Verdict::AllocationRemoved: return "scalars";
    case Verdict::AllocationKept: return "heap";
    case Verdict::AllocatedOnStack: return "stack";
    case Verdict::CheckRemoved:
    case Verdict::LockRemoved: return "removed";
  }
  return "";
}

Notes::Notes(Recording& recording) : recording_(recording), catalog_(recording.catalog) {
  std::vector<const Unit*> units;
  units.reserve(recording.compilations.newest.size());
  for (const auto& entry : recording.compilations.newest) units.push_back(entry.second.get());
  std::stable_sort(units.begin(), units.end(), [](const Unit* a, const Unit* b) { return a->sampled > b->sampled; });
  for (const Unit* unit : units) index(*unit);
}

// An iterator or a box is allocated in the library, but it is the user's line that asked for it.
Place Notes::lifted(const Unit& unit, const Choice& choice) {
  Place owner = choice.place;
  for (ir::Origin call = unit.caller_of(choice.origin); call; call = unit.caller_of(call)) {
    if (catalog_.ownership(unit.place_of(call).method) > catalog_.ownership(owner.method)) owner = unit.place_of(call);
  }
  return owner;
}

void Notes::index(const Unit& unit) {
  // Several passes look at an allocation in turn, and the last has the say.
  std::unordered_map<uint32_t, const Choice*> last_word;
  for (const Choice& choice : unit.choices) {
    if (is_allocation(choice)) last_word[bits_of(choice.origin)] = &choice;
  }
  for (const Choice& choice : unit.choices) {
    if (is_allocation(choice) && choice.origin && last_word[bits_of(choice.origin)] != &choice) continue;
    decided_[choice.place.method].push_back({&unit, &choice, choice.place.bci});
    if (!is_allocation(choice) && choice.verdict != Verdict::LockRemoved) continue;
    if (Place owner = lifted(unit, choice); owner != choice.place)
      decided_[owner.method].push_back({&unit, &choice, owner.bci});
  }
}

std::vector<Note::Call> Notes::calls_under(const Unit& unit, const Choice& call) {
  std::vector<Note::Call> calls;
  for (const Choice& choice : std::span(&call + 1, unit.choices.data() + unit.choices.size())) {
    if (!is_call(choice)) continue;
    int depth = 0;
    ir::Origin origin = choice.origin;
    do {
      depth += catalog_[unit.place_of(origin).method].is_hidden ? 0 : 1;
      origin = unit.caller_of(origin);
    } while (origin && origin != call.origin);
    if (!origin || calls.size() == kMostCalls) break;
    const MethodRecord& callee = catalog_[choice.callee];
    bool is_plumbing = callee.is_hidden || (callee.name == "<init>" && callee.holder == "java.lang.Object");
    if (!is_plumbing || choice.verdict == Verdict::NotInlined) calls.push_back({std::max(depth, 1), &choice});
  }
  return calls;
}

void Notes::add_decisions(MethodId method, std::vector<Note>& notes) {
  std::map<std::tuple<int, Verdict, MethodId, const char*, const char*, Place>, size_t> alike;
  std::set<std::pair<size_t, const Unit*>> counted;
  for (auto [unit, choice, bci] : decided_[method]) {
    auto [entry, is_new] = alike.try_emplace(
        {bci, choice->verdict, choice->callee, choice->allocated.data(), choice->reason.data(), choice->place},
        notes.size());
    if (is_new) {
      const MethodRecord& callee = catalog_[choice->callee];
      Note& note = notes.emplace_back(Note{bci, kind_of(*choice), state_of(choice->verdict)});
      note.subject = is_call(*choice) ? concat(callee.holder, '.', callee.name) : std::string(choice->allocated);
      note.reason = choice->reason;
      note.callee = choice->callee;
      note.escape_route = choice->escape_route;
      if (choice->place.method != method) note.inside = choice->place;
      if (choice->escape) note.escape = unit->place_of(choice->escape);
      if (choice->verdict == Verdict::Inlined) note.calls = calls_under(*unit, *choice);
    }
    if (!counted.emplace(entry->second, unit).second) continue;
    Note& note = notes[entry->second];
    note.weight += unit->sampled;
    std::vector<MethodId>& roots = note.compiled_into;
    if (std::find(roots.begin(), roots.end(), unit->method) == roots.end()) roots.push_back(unit->method);
  }
}

void Notes::add_allocations(MethodId method, std::vector<Note>& notes) {
  std::map<std::pair<int, std::string_view>, uint64_t> totals;
  auto key_at = [](Place place) { return Profile::Allocation{place}; };
  for (const auto& [allocation, bytes] : entries_of(recording_.profile.allocations, method, key_at)) {
    totals[{allocation.owner.bci, allocation.type}] += bytes;
  }
  for (const auto& [key, bytes] : totals) {
    notes.push_back({.bci = key.first,
                     .kind = "allocated",
                     .state = "sampled",
                     .subject = std::string(key.second),
                     .bytes = bytes});
  }
}

void Notes::add_caches(MethodId method, std::vector<Note>& notes) {
  using enum Listing::Call::Kind;
  auto was_built_in_place = [&](int bci) {
    return std::any_of(decided_[method].begin(), decided_[method].end(), [&](const Decided& decided) {
      const Choice& choice = *decided.choice;
      bool reaches_member =
          choice.verdict == Verdict::Inlined && catalog_[choice.callee].role != MethodRecord::Role::Reflects;
      return decided.bci == bci && (reaches_member || choice.verdict == Verdict::Intrinsic);
    });
  };
  for (const Listing::Call& call : catalog_.listing(method)->calls) {
    Note& note =
        notes.emplace_back(Note{.bci = call.bci, .subject = call.callee, .count = call.overflow, .shares = call.seen});
    note.kind = call.kind == Dispatched ? "inline-cache" : "reflection";
    if (call.kind == Dispatched) {
      note.state = call.overflow != 0 ? "megamorphic" : call.seen.size() > 1 ? "polymorphic" : "monomorphic";
    } else if (was_built_in_place(call.bci)) {
      note.state = "inlined";
    } else {
      note.state = call.kind == ReflectedField ? "accessor" : call.seen.empty() ? "native" : "inflated";
    }
  }
}

void Notes::add_mishaps(MethodId method, std::vector<Note>& notes) {
  const Compilations& compilations = recording_.compilations;
  auto key_at = [](Place place) { return std::pair(place, std::string_view()); };
  for (const auto& [key, setback] : entries_of(compilations.setbacks, method, key_at)) {
    notes.push_back({.bci = key.first.bci,
                     .kind = "deoptimization",
                     .state = "deoptimized",
                     .reason = key.second,
                     .compiled_into = {setback.compiled},
                     .count = setback.count});
  }
  if (auto history = compilations.histories.find(method); history != compilations.histories.end()) {
    if (!history->second.failure.empty())
      notes.push_back({0, "deoptimization", "refused", "", history->second.failure});
  }
  const std::vector<Listing::Catch>& rows = catalog_.listing(method)->handlers;
  for (const auto& [place, counts] : entries_of(compilations.handlers, method, std::identity())) {
    std::string types;
    for (const Listing::Catch& row : rows) {
      if (row.target == place.bci && types.find(row.type) == std::string::npos)
        types += concat(types.empty() ? "" : " | ", row.type);
    }
    if (counts.caught == 0) continue;
    notes.push_back({.bci = place.bci,
                     .kind = "handler",
                     .state = "caught",
                     .subject = types,
                     .count = counts.caught,
                     .frames_unwound = counts.frames_unwound});
  }
}

std::vector<Note> Notes::of(MethodId method) {
  std::vector<Note> notes;
  if (catalog_.listing(method) == nullptr) return notes;
  add_caches(method, notes);
  add_decisions(method, notes);
  add_allocations(method, notes);
  add_mishaps(method, notes);
  std::stable_sort(notes.begin(), notes.end(), [](const Note& a, const Note& b) { return a.bci < b.bci; });
  return notes;
}

}  // namespace ijen::explain
