#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "classfile/bytecodes.h"
#include "runtime/method.h"

// [DESIGN] Feedback vectors
// A method that warms up gets a vector with a slot for each call, type test, branch and switch. The interpreter and
// baseline code both write it, and the optimizer reads it. A call's slot is also its inline cache, so caching a target
// and profiling the receiver are the same act, and no code is patched. Threads share slots: a class and its target
// change in one 64-bit store and never change again. Counts are not atomic, so they are approximate.
namespace ijen {

class OptimizedCode;
struct CallerProfile;

constexpr bool has_receiver_slot(Bytecode bytecode) {
  using enum Bytecode;
  return bytecode == invokevirtual || bytecode == invokeinterface || in_range(bytecode, checkcast, instanceof);
}

struct BranchSlot {
  uint32_t taken, not_taken;
};

struct PolymorphicCache {
  static constexpr int kSize = 15;
  std::atomic<uint64_t> entries[kSize];
  uint32_t counts[kSize];
  uint32_t megamorphic_count;  // Receivers that found the cache full.
};

struct ReceiverCount {
  Class* type;
  uint32_t count;
  uint32_t value;  // The high half of its entry.
};

// For invokevirtual, invokeinterface, checkcast and instanceof. An entry is a Class (low half) and the Method to call,
// or the answer of the test (high half).
struct ReceiverSlot {
  std::atomic<uint64_t> first;
  uint32_t count;  // Of `first`; or of all calls, if the method needs no dispatch.
  Low<PolymorphicCache> more;
  union {
    uint32_t null_count;     // Of a type test.
    uint32_t direct_callee;  // Of a call that needs no dispatch.
  };
  Low<Method> owner;  // The method in whose arena the slot is.

  void add(Class& type, uint32_t value, uint32_t times = 1);  // After a miss.
  void add_unlisted(uint32_t times);
  void forget_dead();  // While classes are unloaded.

  std::vector<ReceiverCount> receivers() const;  // The most frequent first.
  uint32_t total() const;
  uint32_t megamorphic_count() const { return more != nullptr ? more->megamorphic_count : 0; }
};

// Something that happened at an instruction and that optimized code would have bet against.
enum class Surprise : uint8_t {
  NullPointer,  // The lower tiers record these five themselves when they throw or catch.
  OutOfBounds,
  OtherThrow,      // A failed cast, array store or division; or any exception that passed through this instruction.
  HandlerEntered,  // At a handler's first instruction.
  WrongClass,      // The rest come from deoptimization.
  Unreached,
  LoopPredicate,
  WrongValue,
  NotReady,  // Saved code has come to a class before this run has. It is never recorded.
};

// Baseline code, and where a frame that is already built can enter it: the entry, loop heads and handlers.
struct BaselineCode {
  struct Landing {
    int32_t bci;
    uint32_t offset;
  };

  const uint8_t* code;
  uint32_t size;
  std::span<Landing> landings;  // By ascending bci.
  bool has_frames = false;      // During a full collection.

  const uint8_t* address_of(int bci) const;
};

class FeedbackVector {
 public:
  static FeedbackVector& of(Method& method);                   // Made on first use; any thread, and it never collects.
  static FeedbackVector& make(Method& method, Method& owner);  // An empty one, in the arena of `owner`.

  BranchSlot& branch(int bci) { return slot<BranchSlot>(bci); }
  ReceiverSlot& receivers(int bci) { return slot<ReceiverSlot>(bci); }
  uint32_t& call_count(int bci) { return slot<uint32_t>(bci); }      // invokestatic, invokespecial, invokedynamic
  uint32_t* switch_counts(int bci) { return &slot<uint32_t>(bci); }  // One for each case, then the default's.
  // The address that baseline code calls through, where no dispatch is needed: a Method or a CallerProfile.
  uint32_t& direct_callee(int bci);

  bool saw(Surprise surprise, int bci) const;
  void record(Surprise surprise, int bci);
  void forget_dead_receivers();  // While classes are unloaded.

  uint32_t calls = 0;  // Since the vector was made.
  uint32_t heat = 0;   // Calls plus loop iterations below the optimizer, since the last deoptimization.
  uint32_t calls_at_last_look = 0, heat_at_last_call = 0;  // For the tiering policy.
  uint32_t deoptimizations = 0;
  Low<Method> method;
  Low<BaselineCode> baseline;
  Low<OptimizedCode> optimized;  // Valid code for the method's entry.
  Low<OptimizedCode> osr_list;   // Valid code for loop heads.
  Low<uint8_t> surprises;        // A bit set for each bytecode index; null until the first.
  Low<uint64_t> slots;
  Low<Method> owner;  // Other than `method` in a CallerProfile.
  Low<CallerProfile> profiles;
  std::atomic<bool> has_planned_profiles{false};
  std::atomic<bool> is_recalled{false};  // The start-up cache has added what earlier runs saw.
  uint8_t evictions = 0;                 // How often its code has been freed as cold.
  bool not_optimizable = false;
  std::atomic<bool> queued{false};  // For the optimizer's use.

  // For each bytecode index, the index of its slot in `slots`.
  uint16_t* slot_indexes() { return reinterpret_cast<uint16_t*>(this + 1); }

 private:
  template <class T>
  T& slot(int bci) {
    return *reinterpret_cast<T*>(slots.get() + slot_indexes()[bci]);
  }
};

// Sends calls back to baseline code, or the interpreter, and lets the method warm up again.
void return_to_lower_tier(Method& method);
// If cold_code.h has put the method to sleep, makes its best code its entry again. True if that is optimized code.
bool wake_code(FeedbackVector& vector);
const uint8_t* lower_tier_entry(const Method& method);

}  // namespace ijen
