#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

// [DESIGN] Events
// What the VM does on a program's behalf is told to one observer, which exists only under -Xexplain. Without it an
// event is a test of one pointer, on a path that is slow already, and generated code has no trace of it. Events come
// from running threads, and but for `installed` never from a safe region; the observer neither collects nor throws.
namespace ijen {

class Class;
class FeedbackVector;
class Method;
class OptimizedCode;
class Ref;
class Thread;
enum class Surprise : uint8_t;
namespace ir {
class Compilation;
}

// Something that the VM does in the middle of a program's own work. It may run Java code, and so nest.
enum class Work : uint8_t { None, Loading, Verifying, Initializing, LinkingCalls, CompilingBaseline, Collecting };

// The machine code from `offset` on stands for `position`: a bytecode index, or in optimized code an ir::Origin.
struct CodePosition {
  uint32_t offset;
  uint32_t position;
};

// Optimized code adds to these itself, without a lock.
struct HandlerCounts {
  uint64_t caught = 0;
  uint64_t frames_unwound = 0;
};

class Observer {
 public:
  virtual void began_phase(std::string_view name) = 0;  // Of start-up.
  virtual void began_program() = 0;                     // Its `main` has been found.
  virtual void ended(Thread& thread) = 0;               // The world is stopped for good.

  // These four come on the thread that they concern.
  virtual void thread_started(Thread& thread) = 0;
  virtual void thread_ending() = 0;
  virtual void began(Work work, const Class* subject) = 0;
  virtual void finished_work() = 0;

  virtual void installed(std::string_view name, const uint8_t* code, size_t bytes) = 0;  // Any machine code.
  virtual void compiled_baseline(const FeedbackVector& feedback, const uint8_t* code, size_t bytes,
                                 std::span<const CodePosition> positions) = 0;
  // `code` is null unless it was installed.
  virtual void optimized(const ir::Compilation& compilation, const OptimizedCode* code, std::string_view outcome,
                         int64_t start_time) = 0;
  virtual void deoptimized(const OptimizedCode& code, const Method& method, int bci, Surprise surprise) = 0;
  // Linking a class broke an assumption; or, if `linked` is null, a call site's new target did.
  virtual void invalidated(const OptimizedCode& code, const Class* linked) = 0;

  virtual HandlerCounts& counts_of_handler(const Method& method, int target_bci) = 0;  // They never move.
  virtual void allocated(Thread& thread, Ref object) = 0;  // One for which the thread's buffer had no room.
  virtual void unloading() = 0;  // Before code is freed, and the classes that a full collection has not reached.

 protected:
  ~Observer() = default;
};

inline Observer* observer = nullptr;

// The layer that observes defines this, and boot calls it first of all if options.explain is set. Returns a message
// for the user if it cannot, else "".
std::string start_observer();

class WorkScope {
 public:
  explicit WorkScope(Work work, const Class* subject = nullptr) {
    if (observer != nullptr) observer->began(work, subject);
  }
  ~WorkScope() {
    if (observer != nullptr) observer->finished_work();
  }
  WorkScope(const WorkScope&) = delete;
  WorkScope& operator=(const WorkScope&) = delete;
};

}  // namespace ijen
