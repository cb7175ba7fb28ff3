#pragma once

#include <atomic>
#include <span>

#include "base/address_map.h"
#include "base/bits.h"
#include "base/function_ref.h"
#include "base/result.h"
#include "classfile/class_file.h"

// [DESIGN] Lasting classes
// Compiled code is full of the addresses of classes, methods and static fields. Rather than relocate it, the start-up
// cache gives a class a number and the same addresses in every run in which it has the same bytes and supertypes. Code
// from an earlier run is then mapped from the file as it is, and it can be entered before the classes that it mentions
// exist: no object has the address of an absent class in its header, and where the bytecode would load or initialize
// a class, the code tests the class's readiness and leaves that to the interpreter.
//
// Saved code also trusts what class names mean. It may, as long as the process has defined no other class by such a
// name, in any loader. When it does, the name is disputed, and the code is invalidated before that class can be used.
namespace ijen {

class Class;
class FeedbackVector;
class Method;
class Module;
class OptimizedCode;
class Thread;
enum class Surprise : uint8_t;
struct ParseOptions;

namespace lasting {

constexpr size_t kMostClasses = 1 << 16;
constexpr uintptr_t kReadiness = address_map::kLasting;        // A byte for each number.
constexpr uintptr_t kLibraryBase = kReadiness + kMostClasses;  // Where this run has the VM's own code.
constexpr uintptr_t kLiterals = kLibraryBase + 16;
constexpr uintptr_t kClasses = address_map::kLasting + kMegabyte;  // Each with its vtable.
constexpr uintptr_t kMembers = kClasses + 23 * kMegabyte;          // The methods of a class, then its pool.
constexpr uintptr_t kEnd = address_map::kFixedSpace;

}  // namespace lasting

// A thread may use a class's statics if this is at least its `readiness_needed`. Only the main thread gets to run saved
// code inside initializers, since that takes no more than this one comparison.
enum class Readiness : uint8_t { Absent, Loaded, InitializingInMain, Initialized };

inline std::atomic<Readiness>& readiness_of(uint16_t number) {
  return from_low_address<std::atomic<Readiness>>(lasting::kReadiness)[number];
}

void set_readiness(const Class& type, Readiness readiness);

// Takes the addresses from lasting::kReadiness to lasting::kEnd, and fills in the literals of an earlier run.
bool reserve_lasting_memory(std::span<const uint64_t> earlier_literals);

// Sixteen bytes that start with `bits`, at the same address in every later run. Null if there is no room.
const uint64_t* lasting_literal(uint64_t bits);
std::span<const uint64_t> lasting_literals();

// From lasting::kLibraryBase to a function of the VM; negative if it is in another library.
int64_t offset_in_library(const void* function);

// Method::saved_code_tries starts at this, and a method tries again every few calls.
constexpr uint8_t kSavedCodeTries = 8;

// What makes a class the one that an earlier run knew.
struct ClassIdentity {
  std::string_view name;
  const Module& module;
  const ClassFile* file = nullptr;  // Null for an array class or a primitive type.
  const Class* super = nullptr;     // Of an array class, its component.
  std::span<const Low<Class>> interfaces;
  const Class* nest_host = nullptr;
  bool is_hidden = false;
};

// What the runtime asks of the start-up cache, and tells it.
class StartupCache {
 public:
  // Each gives null unless an earlier run has parsed the same.
  virtual const ClassFile* find_library_class(std::string_view module, std::string_view name) = 0;
  virtual uint64_t hash_of_class(Bytes bytes) = 0;
  virtual const ClassFile* find_class(size_t file_size, const ParseOptions& wanted) = 0;

  // True if an earlier run verified the class against the same other classes, which this loads as verifying would.
  virtual Result<bool> was_verified(Thread& thread, Class& type) = 0;
  virtual void verified(const Class& type, std::span<Class* const> consulted) = 0;

  // The number of a class that is about to be built, or zero if it does not last. Every class must come here.
  virtual uint16_t identify(Thread& thread, const ClassIdentity& identity) = 0;
  // Zeroed memory for the parts of a class that has a number.
  virtual void* place_members(uint16_t number, size_t bytes) = 0;
  virtual void* place_class(uint16_t number, size_t bytes) = 0;
  virtual uint32_t place_mirror(uint16_t number, size_t bytes) = 0;  // Zero if it may go anywhere.
  virtual void defined(Class& type) = 0;                             // Just before it can be found.
  virtual void unloading(Thread& thread, const Class& type) = 0;

  struct Offer {
    const uint8_t* code = nullptr;
    bool may_come_later = false;
  };
  // Installs saved code for the method's entry or for a loop head, if there is any and it holds.
  virtual Offer offer_code(Thread& thread, Method& method, int bci) = 0;
  virtual const OptimizedCode* saved_code_at(const uint8_t* pc) = 0;  // Signal-safe.
  virtual void for_each_class_known_to(const OptimizedCode& saved, FunctionRef<void(const Class&)> visit) = 0;
  // Counts a failed guard, and tells whether the code has had too many.
  virtual bool has_failed_too_often(const OptimizedCode& saved, Surprise surprise) = 0;
  // The thread's saved_code_ticks have run out, at the entry or in a loop of the calling frame.
  virtual void sample(Thread& thread, bool is_in_loop) = 0;
  // Saved code gathers no feedback, so the methods that the optimizer may soon inline here must leave it.
  virtual void profile_callees(FeedbackVector& caller) = 0;
  virtual void abandon_code(Thread& thread) = 0;  // All of it, for the rest of the run.

  // For a compiler: resolves what saved code has run without, and adds the feedback of earlier runs. Never collects.
  virtual void recall(Thread& thread, Method& method, bool is_for_saving) = 0;

 protected:
  ~StartupCache() = default;
};

inline StartupCache* startup_cache = nullptr;  // Null if there is none.

inline uint16_t identify(Thread& thread, const ClassIdentity& identity) {
  return startup_cache != nullptr ? startup_cache->identify(thread, identity) : 0;
}

}  // namespace ijen
