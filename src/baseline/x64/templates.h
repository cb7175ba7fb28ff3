#pragma once

#include <deque>
#include <initializer_list>
#include <optional>

#include "base/function_ref.h"
#include "baseline/x64/virtual_stack.h"
#include "runtime/constant_pool.h"
#include "runtime/unoptimized_frame.h"

// [DESIGN] Bytecode templates
// Each bytecode is described once, as code that emits code. The interpreter runs each description once, at start-up,
// and decodes operands at run time; the baseline compiler runs one for each instruction and knows its operands. What
// differs is behind the virtual functions below. Both tiers use one frame layout and write the same feedback, so a
// frame can move from the first to the second in the middle of a loop with a single jump.
//
// Registers: rax, rbx, rcx, rdx and r12 are scratch, r13 and r14 belong to the tier, and the rest to VirtualStack.
namespace ijen {

class Templates : protected MacroAssembler {
 protected:
  // `method` is null for the interpreter.
  Templates(const Method* method, const RegExp& stack_origin) : stack_(*this, stack_origin), method_(method) {}

  // An argument of a runtime call: a 32-bit number, a register, or nothing.
  struct Argument {
    Argument() : is_given(false), is_register(false), value(0) {}
    Argument(uint32_t number) : is_given(true), is_register(false), value(number) {}
    Argument(const Reg64& source) : is_given(true), is_register(true), value(source.getIdx()) {}

    bool is_given, is_register;
    uint32_t value;
  };

  // A runtime call that is emitted after the rest. It comes back to `resume`, with its result in rax, if that is bound.
  struct SlowPath {
    Label entry, resume;
    RuntimeCall call;
    uint32_t marker;
    Argument first, second;
    bool shrinks_frame = false;  // The frame may reach past the end of the stack, so the call runs above most of it.
  };

  void emit(Bytecode bytecode);
  void emit_frame_link();
  void save_lock_depth();
  // After the frame is built: the stack check and the budget. Then the method's lock and finalizer registration.
  void emit_entry_check(bool is_large_frame);
  void emit_entry_actions();
  void emit_loop_check();
  void emit_slow_paths();
  static RegExp header_field(size_t offset) { return Xbyak::util::rbp - UnoptimizedFrame::kHeaderBytes + offset; }

  // Operands. Each leaves the scratch registers that it does not name alone.
  struct Local {
    RegExp address;  // May use rax.
    int index;       // Negative if it is known only at run time.
  };
  virtual Local local_operand() = 0;
  virtual void push_immediate_operand(Bytecode bytecode) = 0;  // bipush, sipush, or iinc's increment.
  virtual std::optional<uint64_t> known_number() = 0;          // Of ldc.
  virtual std::optional<PoolEntry> known_pool_entry() = 0;
  virtual void load_pool_entry(Bytecode bytecode) = 0;  // To rax; uses rcx.
  virtual std::optional<Kind> known_field_kind() = 0;
  virtual void load_newarray_component() = 0;  // Its Class to rax. The stack is flushed, and any register may be lost.
  virtual RegExp method_field(size_t offset) = 0;  // May use rbx.

  // Feedback. Both may use rcx and r12.
  virtual void load_feedback_slot() = 0;                      // To r12; zero if there is none.
  virtual void load_direct_callee(const Method& callee) = 0;  // To rbx; only where the pool entry is known.
  virtual void count(size_t offset_in_slot) = 0;

  // Control. `settle` brings the operand stack into the form that every instruction may expect, keeping the flags.
  virtual void settle() = 0;
  virtual void take_branch(Bytecode bytecode) = 0;
  virtual void switch_on(const Reg64& key) = 0;
  virtual void go_to_next() = 0;                       // Ends one of several variants of a template.
  virtual void pass_arguments(Bytecode bytecode) = 0;  // Keeps rax and r12.
  virtual void take_result(Bytecode bytecode) = 0;     // Right after the call, marker included.
  virtual void drop_dimensions() = 0;                  // Of multianewarray; keeps rax.

  virtual uint32_t marker_for(StackUse use) = 0;
  virtual void save_position() = 0;  // Before a runtime call.
  // Around one that may move the frame to another thread's stack.
  virtual void save_stack_position() {}
  virtual void restore_position() {}

  VirtualStack stack_;
  const Method* const method_;
  bool uses_locks_ = true;

 private:
  // A pool entry: known now, or else in rax, with the operand stack flushed.
  using Resolved = std::optional<PoolEntry>;
  Resolved resolve(Bytecode bytecode);
  void test_pool_flag();  // Of the entry in rax, to the carry flag.
  void load_pool_value(const Reg64& target, const Resolved& entry);

  SlowPath& slow_path(RuntimeCall call, StackUse use, Argument first = {}, Argument second = {});
  SlowPath& entry_slow_path(RuntimeCall call, Argument first = {});
  Label& thrower(RuntimeCall call, Argument first = {}, Argument second = {});
  void call_runtime_here(RuntimeCall call, StackUse use);
  void null_check(const Reg64& object);
  // Emits `variant` for the known kind, or else for each of `kinds`, chosen at run time by cl.
  void for_each_kind(std::optional<Kind> known, std::initializer_list<Kind> kinds, FunctionRef<void(Kind)> variant);
  // Emits `then` if the method is synchronized, and `otherwise` if it is not.
  void if_synchronized(FunctionRef<void()> then, FunctionRef<void()> otherwise);

  // templates.cpp
  void load_constant(Bytecode bytecode);
  void load_local(Kind kind);
  void store_local(Kind kind, Local local);
  void increment_local();
  void shuffle(Bytecode bytecode);
  void branch(Bytecode bytecode);
  void invoke(Bytecode bytecode);
  void skip_object_constructor();
  void count_locks_held();
  void release_method_lock();
  void return_from_method(Bytecode bytecode);
  void monitor(Bytecode bytecode);

  // arithmetic_templates.cpp
  void arithmetic(Bytecode bytecode);
  template <class Emit>
  void integer_operation(Kind kind, const Emit& operation);
  void integer_division(Kind kind, const Reg64& result);
  void shift(Bytecode bytecode, Kind kind);
  void floating_operation(Bytecode bytecode, Kind kind);
  void negate(Kind kind);
  void convert(Kind from, Kind to);
  void compare(Bytecode bytecode, Kind kind);
  void narrow(Kind kind, const Reg64& value);
  void push_floating(Kind kind);

  // object_templates.cpp
  RegExp element_address(Kind kind, const Reg64& array, const Reg64& index);
  void load_element(Kind kind);
  void store_element(Kind kind);
  void array_length();
  void access_field(Bytecode bytecode);
  void access_field(Bytecode bytecode, const Resolved& entry, Kind kind);
  void new_instance();
  void new_array(Bytecode bytecode);
  void new_multi_array();
  void test_type(Bytecode bytecode);

  std::deque<SlowPath> slow_paths_;
};

}  // namespace ijen
