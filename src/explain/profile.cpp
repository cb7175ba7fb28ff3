#include "explain/profile.h"

#include <algorithm>

#include "base/text.h"
#include "runtime/code_space.h"

namespace ijen::explain {
namespace {

using B = Bytecode;
using Role = MethodRecord::Role;

// Time that is spent deeper than this below a line is not that line's doing: it only started a framework.
constexpr size_t kReach = 16;
// In a method of so little bytecode, getting there is most of the time.
constexpr size_t kSmallMethod = 40;
constexpr size_t kMostCosts = 100'000, kMostAllocations = 50'000;

uint64_t key_of(Place place) { return uint64_t{place.method} << 32 | static_cast<uint32_t>(place.bci); }

std::string_view label_of(Work work) {
  switch (work) {
    case Work::Loading: return "[loading classes]";
    case Work::Verifying: return "[verifying]";
    case Work::LinkingCalls: return "[linking a call site]";
    case Work::CompilingBaseline: return "[baseline compiler]";
    default: return "[runtime]";
  }
}

// Other work is the VM's, whichever line happened to need it first.
bool is_programs(Work work) { return work == Work::None || work == Work::Initializing; }

const Method* code_of(const MethodRecord& record) {
  return record.live != nullptr && record.live->kind == MethodKind::Bytecode ? record.live : nullptr;
}

bool allocates(B bytecode) { return in_range(bytecode, B::new_, B::anewarray) || bytecode == B::multianewarray; }

bool joins_strings(const Method* method, int bci) {
  if (method == nullptr) return false;
  Instruction instruction(method->code().bytes(), bci);
  return instruction.raw_bytecode() == B::invokedynamic &&
         method->origin().file->member(instruction.pool_index()).name.starts_with("makeConcat");
}

bool locks(const Method& method, int bci, B bytecode) {
  return in_range(bytecode, B::monitorenter, B::monitorexit) ||
         (method.is_synchronized() && (bci == 0 || in_range(bytecode, B::ireturn, B::return_)));
}

}  // namespace

void Profile::add_frame(Place place, Activity activity) {
  if (!catalog_[place.method].is_hidden) frames_.push_back({place, activity});
}

// Returns the code of the newest frame, if that is compiled.
Unit* Profile::decode(const RawStack& stack, size_t most_frames) {
  frames_.clear();
  Unit* newest = nullptr;
  for (const RawFrame& raw : stack.frames()) {
    if (frames_.size() >= most_frames) break;
    if (!is_generated_code(from_low_address<void>(raw.address))) {
      const Method& method = *from_low_address<Method>(raw.address);
      add_frame({catalog_.id_of(method), raw.bci},
                method.kind == MethodKind::Native ? Activity::Native : Activity::Interpreter);
      continue;
    }
    Unit* unit = compilations_.unit_at(raw.address);
    if (unit == nullptr) continue;
    if (&raw == stack.storage) newest = unit;
    uint32_t position = unit->position_at(raw.address);
    if (!unit->is_optimized()) {
      add_frame({unit->method, raw.bci != RawFrame::kByAddress ? raw.bci : static_cast<int>(position)},
                Activity::Baseline);
      continue;
    }
    auto origin = std::bit_cast<ir::Origin>(position);
    for (; unit->caller_of(origin); origin = unit->caller_of(origin))
      add_frame(unit->place_of(origin), Activity::Inlined);
    add_frame(unit->place_of(origin), Activity::Optimized);
  }
  return newest;
}

void Profile::add_times(int64_t nanoseconds) {
  methods_.resize(catalog_.size());
  for (const SampledFrame& frame : frames_) {
    catalog_[frame.place.method].is_wanted = true;
    for (Time* time : {&methods_[frame.place.method], &places_[key_of(frame.place)]}) {
      if (std::exchange(time->last_sample, samples) != samples) time->total += nanoseconds;
      if (&frame != frames_.data()) continue;
      time->self += nanoseconds;
      if (frame.activity < Activity::Optimized) time->unoptimized += nanoseconds;
    }
  }
}

Profile::Time Profile::time_of(Place place) const {
  auto found = places_.find(key_of(place));
  return found != places_.end() ? found->second : Time();
}

// Of the frames within reach, the newest of those that are most the user's.
size_t Profile::find_owner(size_t from) {
  while (from + 1 < frames_.size() && frames_[from].activity == Activity::Native) ++from;
  size_t owner = from;
  for (size_t i = from + 1; i < std::min(from + kReach, frames_.size()); ++i) {
    if (catalog_.ownership(frames_[i].place.method) > catalog_.ownership(frames_[owner].place.method)) owner = i;
  }
  return owner;
}

Profile::Blame Profile::find_blame(bool is_allocation) {
  auto record = [&](size_t index) -> MethodRecord& { return catalog_[frames_[index].place.method]; };
  auto blame = [&](Expense expense, size_t site) {
    size_t owner = find_owner(site);
    return Blame{expense, frames_[owner].place, owner > site ? frames_[owner - 1].place.method : 0,
                 frames_[site].place};
  };
  auto varies = [&](size_t index) {
    const Method* method = index < frames_.size() ? code_of(record(index)) : nullptr;
    return method != nullptr && has_varied_receivers(*method, frames_[index].place.bci) && find_owner(index) == index;
  };
  for (size_t i = std::min(kReach, frames_.size() - 1); i-- > 0;) {
    if (record(i).role != Role::MakesThrowable) continue;
    Blame thrower = blame(Expense::Throwing, i + 1);
    thrower.site = frames_[i].place;
    return thrower;
  }
  size_t owner = find_owner(0);
  if (owner > 0 && record(owner - 1).role == Role::Reflects) return blame(Expense::Reflecting, 0);
  if (joins_strings(code_of(record(owner)), frames_[owner].place.bci)) return blame(Expense::Joining, 0);
  if (const Method* method = code_of(record(0))) {
    int bci = frames_[0].place.bci;
    auto bytecode = static_cast<B>(method->code().bytes()[bci]);
    if (bytecode == B::athrow) return blame(Expense::Throwing, 0);
    if (locks(*method, bci, bytecode)) return blame(Expense::Locking, 0);
    // One frame further in, it is still the line's own object: a box or an iterator, say.
    if ((is_allocation || allocates(bytecode)) && owner <= 1) return blame(Expense::Allocating, 0);
    if (varies(0)) return blame(Expense::Dispatching, 0);
    bool is_small = method->code().bytes().size() <= kSmallMethod;
    if (is_small && varies(1)) return blame(Expense::Dispatching, 1);
    // The first stores to a new object wait for its memory.
    bool fills_object = is_small && record(0).name == "<init>" && frames_.size() > 1 && find_owner(1) <= 2;
    if (fills_object) return blame(Expense::Allocating, 1);
  }
  return blame(owner > 0 ? Expense::Calling : Expense::Computing, 0);
}

Profile::Cost& Profile::cost_of(Blame blame) {
  catalog_[blame.owner.method].is_wanted = true;
  if (costs.size() >= kMostCosts && !costs.contains(blame)) blame = {blame.expense, blame.owner, 0, blame.owner};
  return costs[blame];
}

void Profile::add_sample(const RawStack& stack) {
  ++samples;
  Unit* unit = decode(stack, SIZE_MAX);
  if (unit != nullptr) unit->sampled += stack.nanoseconds;
  add_times(stack.nanoseconds);
  if (stack.work == Work::Loading || stack.work == Work::Verifying) class_loading += stack.nanoseconds;
  if (!frames_.empty() && is_programs(stack.work)) cost_of(find_blame(false)).nanoseconds += stack.nanoseconds;

  auto put_on_top = [&](std::string_view label, Activity activity) {
    frames_.insert(frames_.begin(), {{catalog_.label(label)}, activity});
  };
  if (stack.service_name != nullptr && frames_.empty()) {
    bool is_optimizer = std::string_view(stack.service_name) == "Optimizer";
    put_on_top(is_optimizer ? "[optimizer]" : "[runtime]", is_optimizer ? Activity::Compiler : Activity::Runtime);
  } else if (frames_.empty() ||
             (stack.is_in_vm && (frames_[0].activity != Activity::Native || !is_programs(stack.work)))) {
    put_on_top(label_of(stack.work), stack.work == Work::CompilingBaseline ? Activity::Compiler : Activity::Runtime);
  }
  if (stack.count == RawStack::kMostFrames) frames_.push_back({{catalog_.label("[deep stacks]")}, Activity::Runtime});
  Activity activity = frames_[0].activity == Activity::Inlined ? Activity::Optimized : frames_[0].activity;
  by_activity[static_cast<size_t>(activity)] += stack.nanoseconds;
  flame.add(frames_, stack.nanoseconds);
}

void Profile::add_allocation(const RawStack& stack, std::string_view type, uint64_t bytes) {
  allocated_bytes += bytes;
  decode(stack, kReach + kReach / 2);
  if (frames_.empty() || !is_programs(stack.work)) return;
  cost_of(find_blame(true)).bytes += bytes;
  Allocation allocation{frames_[find_owner(0)].place, frames_[0].place, type};
  if (allocations.size() < kMostAllocations || allocations.contains(allocation)) allocations[allocation] += bytes;
}

void Profile::add_collection(int64_t nanoseconds, const RawStack* requester) {
  by_activity[static_cast<size_t>(Activity::Collector)] += nanoseconds;
  frames_.clear();
  if (requester != nullptr) decode(*requester, SIZE_MAX);
  if (frames_.empty()) {
    unrequested_collections += nanoseconds;
  } else {
    ++samples;
    add_times(nanoseconds);
    Place owner = frames_[find_owner(0)].place;
    cost_of({Expense::Collecting, owner, 0, owner}).nanoseconds += nanoseconds;
  }
  frames_.insert(frames_.begin(), {{catalog_.label("[garbage collection]")}, Activity::Collector});
  flame.add(frames_, nanoseconds);
}

}  // namespace ijen::explain
