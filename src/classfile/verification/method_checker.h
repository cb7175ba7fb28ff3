#pragma once

#include "classfile/bytecodes.h"
#include "classfile/verification/type_system.h"

namespace ijen::verification {

// The types in a frame at some instruction. Locals past the end of `locals` are top.
struct FrameView {
  std::span<const Type> locals, stack;
  bool this_is_uninitialized;
};

// Instructions that are checked alike. One jump on this is the only one that is hard to predict.
enum class Rule : uint8_t {
  Plain,
  Load,
  Store,
  Increment,
  Null,
  Constant,
  Array,
  Shuffle,
  Switch,
  Return,
  Field,
  Call,
  Class,
  NewArray,
  Length,
  Throw,
  Subroutine,
};

constexpr Rule derive_rule(Bytecode b) {
  using enum Bytecode;
  if (in_range(b, iload, aload_3)) return Rule::Load;
  if (in_range(b, istore, astore_3)) return Rule::Store;
  if (in_range(b, ldc, ldc2_w)) return Rule::Constant;
  if (in_range(b, iaload, saload) || in_range(b, iastore, sastore)) return Rule::Array;
  if (in_range(b, pop, swap)) return Rule::Shuffle;
  if (in_range(b, tableswitch, lookupswitch)) return Rule::Switch;
  if (in_range(b, ireturn, return_)) return Rule::Return;
  if (in_range(b, getstatic, putfield)) return Rule::Field;
  if (is_invoke(b)) return Rule::Call;
  if (b == new_ || b == anewarray || b == multianewarray || b == checkcast || b == instanceof) return Rule::Class;
  if (b == jsr || b == jsr_w || b == ret) return Rule::Subroutine;
  if (b == iinc) return Rule::Increment;
  if (b == aconst_null) return Rule::Null;
  if (b == newarray) return Rule::NewArray;
  if (b == arraylength) return Rule::Length;
  return b == athrow ? Rule::Throw : Rule::Plain;
}

inline Rule rule_of(Bytecode bytecode) {
#define IJEN_RULE(name, length, pops, pushes) derive_rule(Bytecode::name),
  static constexpr Rule kRules[] = {IJEN_BYTECODES(IJEN_RULE)};
#undef IJEN_RULE
  return kRules[static_cast<int>(bytecode)];
}

// One method's structural constraints and the type rules of its instructions, applied to a frame that a driver moves
// through the code. The first failure is kept; whatever is asked after it is harmless and means nothing.
class MethodChecker {
 public:
  static constexpr uint8_t kInstruction = 1, kJumpTarget = 2, kRangeStart = 4;

  MethodChecker(TypeSystem& types, ClassError& error) : types_(types), file_(types.file()), error_(error) {}

  TypeSystem& types() const { return types_; }
  Code code() const { return code_; }
  bool failed() const { return failed_ || types_.load_failed(); }
  // A class whose stack maps cannot even be read gets no second try by type inference.
  void forbid_fallback() { may_fall_back_ = false; }
  bool may_fall_back() const { return may_fall_back_; }
  uint8_t marks(int bci) const { return marks_[bci]; }
  bool is_instruction(int bci) const { return static_cast<size_t>(bci) < marks_.size() && marks_[bci] != 0; }

  // Finds the instructions and sets the frame to that on entry. The static constraints (JVMS 4.9.1) follow.
  bool begin(const MemberInfo& method, Code code);
  bool check_all_operands();  // Of unreachable code too, and marks the jump targets.
  bool check_catch_types();
  bool check_variable_tables();
  // See ExpandedCode.
  void set_return_addresses(std::vector<bool> bcis) { return_addresses_ = std::move(bcis); }

  FrameView frame() const { return {locals_, {stack_.data(), depth_}, this_is_uninitialized_}; }
  int entry_locals() const { return entry_locals_; }
  void set_frame(const FrameView& frame);
  void move_to(int bci) { bci_ = bci; }
  // Checks the operands other than jump targets and applies the instruction to the frame. Gives true if that may have
  // changed the locals.
  bool execute(Instruction instruction);
  bool calls_constructor(Instruction instruction) const;
  Type caught_type(const Handler& row) { return row.type != 0 ? types_.of_class(row.type) : throwable(); }

  // Each gives false.
  [[gnu::cold]] bool reject(std::string_view message, std::string_view reason = {});
  [[gnu::cold]] bool reject_with_number(std::string_view message, int number);
  [[gnu::cold]] bool reject_format(std::string_view message);
  [[gnu::cold]] bool reject_type(std::string_view message, Type found, Type wanted);

 private:
  std::string method_name() const;
  Type throwable() { return types_.named("java/lang/Throwable"); }
  PoolIndex descriptor_of(PoolIndex member) const {
    return read_u16(file_.entry(read_u16(file_.entry(member) + 2)) + 2);
  }

  // In code_constraints.cpp.
  bool mark_instructions();
  bool check_operands(Instruction instruction);
  bool check_local(int index, int slots) {
    return static_cast<size_t>(index) + slots <= locals_.size() || reject("Illegal local variable number");
  }
  bool check_field_operand(Instruction instruction);
  bool check_array_type(Instruction instruction);
  bool check_switch(Instruction instruction);
  bool check_target(int target);
  bool check_constant(Instruction instruction);
  bool check_class_operand(Instruction instruction);
  bool check_call_operands(Instruction instruction);
  bool check_handler_ranges();

  // In instruction_rules.cpp.
  void enter(const MemberInfo& method);
  void push_slot(Type type);
  void push(Type type);
  Type pop_any();
  Type pop_slot(Type wanted);
  Type pop(Type wanted);
  Type pop_reference();
  Type pop_array(char element, char other_element = 0);
  void load(int index, Kind kind);
  void store(int index, Kind kind);
  void shuffle(Instruction instruction);
  void access_array(Bytecode operation);
  void push_constant(PoolIndex index);
  void leave(Bytecode operation);
  void use_class(Instruction instruction);
  void access_field(Instruction instruction);
  void check_protected(Type holder, PoolIndex member, Type receiver, Bytecode operation);
  void call(Instruction instruction);
  void check_special_holder(Type holder, PoolIndex index);
  void construct(Type holder, PoolIndex index);

  TypeSystem& types_;
  const ClassFile& file_;
  ClassError& error_;
  bool failed_ = false;
  bool may_fall_back_ = true;

  const MemberInfo* method_ = nullptr;
  Code code_{nullptr};
  std::vector<uint8_t> marks_;
  std::vector<bool> return_addresses_;
  Type result_;
  int entry_locals_ = 0;
  int bci_ = 0;

  std::vector<Type> locals_, stack_;
  size_t depth_ = 0;
  bool this_is_uninitialized_ = false;
};

// The two drivers. Each gives whether the method is good.
bool check_stack_maps(MethodChecker& checker, const MemberInfo& method);
bool infer_types(MethodChecker& checker, const MemberInfo& method);

}  // namespace ijen::verification
