#include "cache/saved_feedback.h"

#include <algorithm>
#include <bit>

#include "runtime/constant_pool.h"
#include "runtime/dispatch.h"
#include "runtime/feedback.h"
#include "runtime/site_format.h"

namespace ijen::cache {
namespace {

// Counts are scaled down to about this many calls, so that later runs still have a say.
constexpr int kCallBits = 16;
constexpr int kRecordedSurprises = static_cast<int>(Surprise::NotReady);

// Shows `count` each plain counter, and `receivers` each slot that holds classes, with its instruction.
template <class Count, class Receivers>
void for_each_slot(FeedbackVector& vector, const Count& count, const Receivers& receivers) {
  Bytes code = vector.method->code().bytes();
  count(vector.calls);
  for (Instruction at(code, 0); at.bci() < std::ssize(code); at = {code, at.next_bci()}) {
    Bytecode bytecode = at.raw_bytecode();
    if (has_receiver_slot(bytecode)) {
      if (!is_invoke(bytecode)) count(vector.receivers(at.bci()).null_count);
      receivers(vector.receivers(at.bci()), at);
    } else if (is_invoke(bytecode)) {
      count(vector.call_count(at.bci()));
    } else if (is_conditional_branch(bytecode)) {
      count(vector.branch(at.bci()).taken);
      count(vector.branch(at.bci()).not_taken);
    } else if (traits(bytecode).jumps == BytecodeTraits::kToCases) {
      for (int i = 0; i <= at.case_count(); ++i) count(vector.switch_counts(at.bci())[i]);
    }
  }
}

bool is_dispatched(const Method& method, Instruction at) {
  return !is_invoke(at.raw_bytecode()) || (pool_slot(*method.holder, at).load().flags & PoolEntry::kNeedsDispatch) != 0;
}

// What the inline cache holds beside the class, or nothing if the instruction cannot tell yet.
std::optional<uint32_t> cached_value(const Method& method, Instruction at, Class& receiver) {
  PoolEntry entry = pool_slot(*method.holder, at).load();
  if ((entry.ready & ready_bit(at.raw_bytecode())) == 0 || receiver.state == ClassState::Loaded) return std::nullopt;
  if (!is_invoke(at.raw_bytecode())) return receiver.is_subtype_of(*entry.as<Class>()) ? 1 : 0;
  if (!is_dispatched(method, at) || !receiver.is_subtype_of(*entry.as<Method>()->holder)) return std::nullopt;
  Method* target = find_target(receiver, *entry.as<Method>());
  return target != nullptr && !target->is_abstract() ? std::optional(low_address(target)) : std::nullopt;
}

}  // namespace

std::vector<uint8_t> encode_feedback(FeedbackVector& vector, const Census& census) {
  std::vector<uint8_t> out;
  int shift = std::max(static_cast<int>(std::bit_width(vector.calls)) - kCallBits, 0);
  auto write = [&](uint64_t number) { site_format::write_number(out, number); };
  // Whether something has happened at all matters most.
  auto write_count = [&](uint64_t count) { write(count == 0 ? 0 : std::max<uint64_t>(count >> shift, 1)); };
  for_each_slot(vector, write_count, [&](const ReceiverSlot& slot, Instruction at) {
    std::vector<ReceiverCount> seen;
    if (is_dispatched(*vector.method, at)) seen = slot.receivers();
    uint32_t others = slot.total();
    for (ReceiverCount receiver : seen) {
      // The collector may be unloading a class that the census does not hold, so only its address is safe to read.
      auto known = census.numbers.find(receiver.type);
      if (known == census.numbers.end()) continue;
      write(known->second);
      write_count(std::max(receiver.count, 1U));
      others -= std::min(others, receiver.count);
    }
    write(0);
    write_count(others);
  });
  if (const uint8_t* surprises = vector.surprises.acquire()) {
    for (size_t position = 0; position <= vector.method->code().bytes().size(); ++position) {
      if (surprises[position] == 0) continue;
      write(surprises[position]);
      write(position);
    }
  }
  write(0);
  return out;
}

void add_feedback(Bytes encoded, FeedbackVector& vector, const ClassTable& classes) {
  site_format::Reader in(encoded.data());
  auto add_count = [&](uint32_t& count) { count = std::min<uint64_t>(count + in.next(), INT32_MAX); };
  for_each_slot(vector, add_count, [&](ReceiverSlot& slot, Instruction at) {
    while (uint64_t number = in.next()) {
      auto count = static_cast<uint32_t>(in.next());
      Class* receiver = classes.find(number);
      std::optional<uint32_t> value = receiver != nullptr ? cached_value(*vector.method, at, *receiver) : std::nullopt;
      if (value) slot.add(*receiver, *value, count);
    }
    auto others = static_cast<uint32_t>(in.next());
    if (!is_dispatched(*vector.method, at)) {
      slot.count += others;
    } else if (others != 0) {
      slot.add_unlisted(others);
    }
  });
  while (uint64_t surprises = in.next()) {
    int bci = static_cast<int>(in.next()) - 1;
    for (int surprise = 0; surprise < kRecordedSurprises; ++surprise) {
      if ((surprises >> surprise & 1) != 0) vector.record(static_cast<Surprise>(surprise), bci);
    }
  }
}

uint64_t counted_steps(FeedbackVector& vector) {
  uint64_t steps = 0;
  for_each_slot(
      vector, [&](uint32_t count) { steps += count; },
      [&](const ReceiverSlot& slot, Instruction /*at*/) { steps += slot.total(); });
  return steps;
}

}  // namespace ijen::cache
