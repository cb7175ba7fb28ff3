#include "cache/code_table.h"

#include <algorithm>
#include <cstdio>

#include "base/options.h"
#include "base/text.h"
#include "runtime/code_space.h"
#include "runtime/constant_pool.h"
#include "runtime/dispatch.h"
#include "runtime/feedback.h"
#include "runtime/safepoint.h"

namespace ijen::cache {
namespace {

// A path that is rare in this run too costs less in the interpreter than the whole method does in baseline code.
constexpr uint8_t kMostFailures = 4;
// A gate opens for good when the interpreter passes it, unless its class is being initialized or a null comes by.
constexpr uint8_t kMostEarlyArrivals = 60;
constexpr int32_t kTicksForSample = 4093;
constexpr uint8_t kSamplesWhenHot = 24;
// What the optimizer might inline.
constexpr size_t kLargestProfiledCallee = 450;
constexpr uint32_t kFewestProfiledCalls = 50;
// Soon enough to pass the need for a profile on down a chain of calls.
constexpr int32_t kBudgetAfterWithdrawal = 2 * kFewestProfiledCalls;

const SavedCode& saved_of(const OptimizedCode& code) { return reinterpret_cast<const SavedCode&>(code); }

void log(const OptimizedCode& code, const char* event) {
  if (options.log_compilation)
    std::fprintf(stderr, "[saved] %s @%d: %s\n", code.method->qualified_name().c_str(), code.osr_bci, event);
}

}  // namespace

CodeTable::CodeTable(const Image& image, const ClassTable& classes, int64_t peak_time)
    : image_(image),
      classes_(classes),
      code_(image.code()),
      uses_(code_.size()),
      has_no_users_(image.classes().size()),
      peak_time_(peak_time) {}

void CodeTable::announce(Class& type) const {
  if (code_.empty()) return;
  for (const MethodRecord& record : image_.methods_of(type.number)) {
    if (record.bci != kEntryBci || record.code == MethodRecord::kNoCode) continue;
    type.methods[record.index].saved_code_tries = kSavedCodeTries;
    type.methods[record.index].budget = 0;
  }
}

StartupCache::Offer CodeTable::offer(Thread& thread, Method& method, int bci) {
  const MethodRecord* record = code_.empty() || is_abandoned() ? nullptr : image_.find_method(method, bci);
  if (record == nullptr || record->code == MethodRecord::kNoCode) return {};
  SavedCode& saved = code_[record->code];
  Use& use = uses_[record->code];
  if (use.status == Status::Waiting) {
    for (ClassNeed need : saved.needs) {
      if (classes_.is_barred(need.number)) return {};
      if (need.readiness != Readiness::Absent && readiness_of(need.number) < need.readiness)
        return {.may_come_later = true};
    }
    // No safepoint comes between those tests and this, so a dispute that they missed will find the code.
    Status waiting = Status::Waiting;
    if (!use.status.compare_exchange_strong(waiting, Status::Withdrawn)) return {};
    bool holds = install_code(thread, saved.code, saved.assumptions.span());
    use.status = holds ? Status::Installed : Status::Refused;
    installed_count_ += holds ? 1 : 0;
    log(saved.code, holds ? "installed" : "out of date");
    if (options.perf_map) name_code(saved.code.start, saved.code.size, concat(method.qualified_name(), " [saved]"));
  }
  return {use.status == Status::Installed && saved.code.is_in_use() ? saved.code.start.get() : nullptr};
}

const OptimizedCode* CodeTable::find(const uint8_t* pc) const {
  auto after = std::ranges::upper_bound(code_, pc, {}, [](const SavedCode& saved) { return saved.code.start.get(); });
  return after != code_.begin() && pc < after[-1].code.start.get() + after[-1].code.size ? &after[-1].code : nullptr;
}

void CodeTable::for_each_class(const OptimizedCode& code, FunctionRef<void(const Class&)> visit) const {
  for (ClassNeed need : saved_of(code).needs) {
    if (const Class* type = classes_.find(need.number)) visit(*type);
  }
}

bool CodeTable::has_failed_too_often(const OptimizedCode& code, Surprise surprise) {
  Use& use = use_of(code);
  uint8_t& count = surprise == Surprise::NotReady ? use.early_arrivals : use.failures;
  uint8_t most = surprise == Surprise::NotReady ? kMostEarlyArrivals : kMostFailures;
  count = std::min<int>(count + 1, most);
  if (count == most) log(code, surprise == Surprise::NotReady ? "its classes are not ready" : "it fails too often");
  return count == most;
}

bool CodeTable::seeks_peak() const { return !code_.empty() && monotonic_nanoseconds() >= peak_time_; }

void CodeTable::withdraw(Method& method, int bci) {
  const MethodRecord* record = image_.find_method(method, bci);
  if (record == nullptr || record->code == MethodRecord::kNoCode) return;
  OptimizedCode& code = code_[record->code].code;
  Status status = uses_[record->code].status.exchange(Status::Withdrawn);
  if (status == Status::Refused) uses_[record->code].status = status;
  if (!code.retire()) return;
  FeedbackVector::of(method);
  method.saved_code_tries = 0;
  method.budget = kBudgetAfterWithdrawal;
  log(code, "withdrawn for profiling");
}

void CodeTable::withdraw_with_callees(Method& method, int bci) {
  const MethodRecord* record = image_.find_method(method, bci);
  if (record == nullptr || record->code == MethodRecord::kNoCode || uses_[record->code].status == Status::Withdrawn)
    return;
  withdraw(method, bci);
  for (Method* inlined : code_[record->code].inlined) {
    // The memory of a class that is absent, or that is being built, does not pass this.
    if (inlined->holder != nullptr && classes_.find(inlined->holder->number) == inlined->holder)
      withdraw(*inlined, kEntryBci);
  }
}

void CodeTable::sample(Thread& thread, bool is_in_loop) {
  thread.saved_code_ticks = kTicksForSample;
  const OptimizedCode* code = find(caller_of(thread.exit_frame).pc);
  if (code == nullptr || !seeks_peak()) return;
  Use& use = use_of(*code);
  if (use.samples < kSamplesWhenHot) {
    ++use.samples;
    return;
  }
  withdraw_with_callees(*code->method, code->osr_bci);
  withdraw_with_callees(*code->method, kEntryBci);
  // The frame may never return, so it has to be thrown out.
  if (is_in_loop && !code->is_invalid())
    with_world_stopped(thread, [&] { const_cast<OptimizedCode*>(code)->invalidate(); });
}

void CodeTable::profile_callees(FeedbackVector& caller) {
  if (!seeks_peak()) return;
  auto profile = [&](Method* callee) {
    if (callee != nullptr && callee->kind == MethodKind::Bytecode &&
        low_address(callee->entry) >= address_map::kSavedCode &&
        callee->code().bytes().size() <= kLargestProfiledCallee)
      withdraw_with_callees(*callee, kEntryBci);
  };
  const Method& method = *caller.method;
  Bytes code = method.code().bytes();
  for (Instruction call(code, 0); call.bci() < std::ssize(code); call = {code, call.next_bci()}) {
    Bytecode bytecode = call.raw_bytecode();
    if (!is_invoke(bytecode)) continue;
    uint32_t count = has_receiver_slot(bytecode) ? caller.receivers(call.bci()).total() : caller.call_count(call.bci());
    PoolEntry entry = pool_slot(method.origin(), call).load();
    if (count < kFewestProfiledCalls || (entry.ready & ready_bit(bytecode)) == 0) continue;
    if (!has_receiver_slot(bytecode) || (entry.flags & PoolEntry::kNeedsDispatch) == 0) {
      profile(entry.as<Method>());
      continue;
    }
    for (ReceiverCount seen : caller.receivers(call.bci()).receivers())
      profile(find_target(*seen.type, *entry.as<Method>()));
  }
}

void CodeTable::invalidate_if(Thread& thread, FunctionRef<bool(const SavedCode&)> is_doomed) {
  with_world_stopped(thread, [&] {
    for (size_t i = 0; i < code_.size(); ++i) {
      if (uses_[i].status != Status::Waiting && is_doomed(code_[i])) code_[i].code.invalidate();
    }
  });
}

void CodeTable::invalidate_users_of(Thread& thread, uint16_t number) {
  if (code_.empty() || number >= image_.classes().size() || !image_.classes()[number].is_known_to_code) return;
  if (has_no_users_[number]) return;
  invalidate_if(thread, [&](const SavedCode& saved) {
    return std::ranges::find(saved.needs, number, &ClassNeed::number) != saved.needs.end();
  });
  has_no_users_[number] = true;
}

void CodeTable::abandon(Thread& thread, Fate fate) {
  common_fate_ = std::max<Fate>(common_fate_, fate);
  invalidate_if(thread, [](const SavedCode& /*saved*/) { return true; });
}

CodeTable::Fate CodeTable::fate_of(const MethodRecord& record) const {
  if (record.code >= code_.size()) return Fate::Wrong;
  const SavedCode& saved = code_[record.code];
  const Use& use = uses_[record.code];
  auto is_disputed = [&](ClassNeed need) { return classes_.is_disputed(need.number); };
  if (use.status == Status::Refused || use.failures == kMostFailures || std::ranges::any_of(saved.needs, is_disputed))
    return Fate::Wrong;
  if (is_abandoned()) return common_fate_;
  if (use.status == Status::Waiting) return Fate::Unused;
  // Unloading and sampling invalidate code too, but through no fault of its own.
  auto is_gone = [&](ClassNeed need) { return classes_.is_barred(need.number); };
  if (saved.code.is_invalid() && use.status == Status::Installed && !std::ranges::any_of(saved.needs, is_gone))
    return Fate::Wrong;
  return use.failures != 0 ? Fate::Surprised : Fate::Used;
}

}  // namespace ijen::cache
