#pragma once

#include <atomic>
#include <span>

#include "runtime/frame.h"

// [DESIGN] Optimized code
// Optimized code can be left at every place where it can be stopped, since each Site says how to rebuild interpreter
// frames there. So invalidating code needs no stack walk: with the world stopped, each marker becomes a call that
// deoptimizes, and a frame finds out when it is returned to. A failed guard only retires the code: no new call enters
// it, while frames that are in it go on until they fail a guard themselves.
namespace ijen {

class OptimizedCode;

// A position in a method, and in the methods that it is inlined into. Scopes outlive their code: traces hold them.
struct Scope {
  Low<Method> method;
  int32_t bci;  // May be kEntryBci.
  Low<const Scope> caller;
  int32_t visible_frames;  // How many frames a stack trace shows for this scope and its callers.
};

enum class SiteKind : uint8_t {
  Guard,             // Never returned to, so it has no marker and no reference map.
  SlowPath,          // A call of a saving stub; the instruction can be run again.
  Reexecute,         // A call that keeps no register; the instruction can be run again.
  AfterCall,         // A call that stands for the invoke at the scope's position.
  AfterUnboxedCall,  // The same, but the invoke would have given a box of the result, or null for none.
};

// A place where optimized code can be stopped: a call, a poll or a failed guard.
class Site {
 public:
  Low<const Scope> scope;
  uint16_t locks_held;  // Entries of the lock stack that this physical frame owns.
  SiteKind kind;
  Kind result;  // Of an AfterCall.
  Low<OptimizedCode> code;
  uint32_t return_offset;
  uint32_t details_offset;  // See site_format.h.
  // What the first exception here found, if that holds for all: the landing pad's address, or kPassesThrough when the
  // frame has neither handlers nor locks. Generated code reads it, and only while the site's marker is intact.
  mutable uint32_t unwinding = 0;
  static constexpr uint32_t kPassesThrough = 1;

  // Where to jump with an exception in the result register, the frame pointer set and the stack pointer at
  // `frame_size()` below it. Null if the site has none, or if its code is no longer valid.
  const uint8_t* landing_pad() const;
  uint32_t frame_size() const;
};

// An instruction whose memory fault stands for a failed null check.
struct NullFault {
  uint32_t offset;
  uint32_t continuation_offset;
};

// The machine code of a method or of one of its loops. It lives in the metaspace of the method's loader.
class OptimizedCode {
 public:
  Low<Method> method;
  int32_t osr_bci = kEntryBci;
  Low<const uint8_t> start;
  uint32_t size = 0;
  uint32_t frame_size = 0;
  Low<const uint8_t> deoptimization_entry;  // What an overwritten marker calls.
  Low<const uint8_t> details;
  uint32_t details_size = 0;
  Low<OptimizedCode> next_osr;
  std::span<const Site> sites;             // In the order of their addresses.
  std::span<const NullFault> null_faults;  // Likewise.
  // The classes and objects that it knows. Only its frames keep them alive; otherwise it goes with any of them.
  std::span<const Low<Lifetime>> lifetimes;
  std::span<const Low<Ref>> constants;
  std::span<const Low<const Method>> bodies;  // Those of Assumption::not_replaced.
  bool has_frames = false;                    // During a full collection.

  bool is_saved() const { return low_address(start) >= address_map::kSavedCode; }  // By an earlier run.
  bool is_in_use() const { return state_.load(std::memory_order_relaxed) == State::InUse; }
  bool is_invalid() const { return state_.load(std::memory_order_relaxed) == State::Invalid; }

  void publish();          // Only install_code calls this.
  bool retire();           // False if it was retired already.
  bool is_needed() const;  // At the end of a full collection.
  void invalidate();       // With the world stopped.

 private:
  enum class State : uint8_t { InUse, Retired, Invalid };

  std::atomic<State> state_{State::InUse};
};

// At the end of a full collection: frees the code that no frame is in and that is retired or has lost what it knows.
void sweep_optimized_code();

// With the world stopped, after a redefinition.
void invalidate_code_of_replaced_methods();

// For a return address with no marker: a guard's, or one that invalidation has overwritten with a call.
const Site& overwritten_site(const uint8_t* return_address);

// The runtime call of a failed guard or an overwritten marker.
void deoptimize(Thread& thread);
// Under -Xstress:deopt every guard counts this down, and leaves its code when it is negative.
int32_t* guards_until_drill();
// For a frame with no landing pad in which a handler matches thread.exception. Newer frames have released their locks.
void deoptimize_to_throw(Thread& thread, const Frame& frame);

// Valid code for this loop head, or null. It is entered like a method, after the old frame is popped, with the result
// register pointing at that frame's locals and operand stack (Values in ascending order). It takes over its locks.
const uint8_t* find_osr_entry(Method& method, int bci);

// Where optimized code goes on after a memory fault at `pc` that stands for a null check; else null. Signal-safe.
const uint8_t* null_fault_continuation(const uint8_t* pc);
// Null if `pc` is in no optimized code. Signal-safe.
const OptimizedCode* optimized_code_at(const uint8_t* pc);

}  // namespace ijen
