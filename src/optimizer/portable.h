#pragma once

#include <optional>
#include <vector>

#include "runtime/assumptions.h"
#include "runtime/lasting.h"

// [DESIGN] Portable code
// Code for later runs is compiled apart from the code for this one, by the same passes, with three differences. It
// knows only lasting classes. It takes no value from the heap, since another run has other objects and its statics may
// have other values. And it does not take for granted what this run has loaded, initialized or resolved: where the
// bytecode needs one of those, a gate tests for it (parse_portable.cpp).
namespace ijen {

class Field;

// A class that code knows by name. The code may be installed once the class is this ready, unless it is disputed.
struct ClassNeed {
  uint16_t number;
  Readiness readiness;
};

struct PortableCode {
  OptimizedCode* code;  // Not installed.
  std::vector<ClassNeed> needs;
  std::vector<Assumption> assumptions;  // About the hierarchy.
  std::vector<Low<Method>> inlined;
  std::vector<uint32_t> code_references;  // As the assembler has them.
};

// The lasting classes of this run, by number; null where there is none. They must be pinned.
struct LastingClasses {
  std::span<Class* const> by_number;
  std::span<const uint8_t>
      is_core;  // Nonzero if every run has initialized the class by the time that it has a `System`.
};

// Empty if the code would not hold in another run. Any number of threads may do this at once.
std::optional<PortableCode> compile_portable(Thread& thread, const LastingClasses& classes, Method& method,
                                             int osr_bci);

namespace ir {

class Compilation;
struct Block;
struct Node;

// Such a Call finds its Method in the pool slot at `access.offset`, and `method` only tells the arguments.
bool calls_through_pool(const Node& call);

// What one compilation of portable code has relied on.
class Portability {
 public:
  Portability(const LastingClasses& classes, const Method& root);
  ~Portability();
  Portability(const Portability&) = delete;
  Portability& operator=(const Portability&) = delete;

  static Portability* current();  // On this thread.

  // Most saved code runs too little to repay the memory that these passes spend, and hot code is compiled again.
  // Allocating on the stack would also depend on what names mean in callees that are not parsed.
  static bool does_without(std::string_view pass);
  // How often earlier runs have done something that happens this often for each entry.
  float count_of(float frequency) const;

  void refuse() { is_refused_ = true; }  // The code has something that does not last.
  bool is_refused() const { return is_refused_; }

  bool lasts(const Class& type) const;
  // The code takes a name to mean this class. False if it may not.
  bool rely_on(const Class& type, Readiness at_install = Readiness::Absent);
  // Whether the class is initialized whenever the code is entered, or initializing in that thread. Asking makes it so
  // for a core class.
  bool is_ready_at_entry(const Class& type);
  // Whether the value is the same in every run of this VM on this JDK.
  static bool is_fixed(const Field& field);

  // A test that the code has made, for the parser to find again. `subject` is a Class or a pool slot.
  struct Gate {
    const void* subject;
    const void* loader;  // If set, the test is that this loader has been asked for the class.
    Readiness readiness;
    const Block* block;
  };
  std::vector<Gate> gates;
  std::vector<uint32_t> code_references;

  // Checks the finished graph, and takes what its code needs.
  bool describe(const Compilation& compilation, PortableCode& result);

 private:
  void need_instances_of(const Class& type);
  void check_address(uint32_t address);
  void check_method(const Method& method);

  const LastingClasses& classes_;
  const Method& root_;
  std::vector<ClassNeed> needs_;
  bool is_refused_ = false;
};

}  // namespace ir
}  // namespace ijen
