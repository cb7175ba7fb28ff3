// JVMS 4.9.1: what must hold of every instruction, reachable or not, whatever the types.
#include "base/text.h"
#include "classfile/stack_effect.h"
#include "classfile/verification/method_checker.h"

namespace ijen::verification {
namespace {

using enum Bytecode;

constexpr size_t kMaxDimensions = 255;

}  // namespace

bool MethodChecker::begin(const MemberInfo& method, Code code) {
  method_ = &method;
  code_ = code;
  failed_ = false;
  return_addresses_.clear();
  if (!mark_instructions()) return false;
  bci_ = 0;
  enter(method);
  return check_handler_ranges();
}

bool MethodChecker::check_all_operands() {
  const Bytes bytes = code_.bytes();
  for (bci_ = 0; bci_ < std::ssize(bytes); bci_ = Instruction(bytes, bci_).next_bci()) {
    if (!check_operands({bytes, bci_})) return false;
  }
  bci_ = 0;
  return true;
}

bool MethodChecker::mark_instructions() {
  const Bytes bytes = code_.bytes();
  marks_.assign(bytes.size(), 0);
  uint8_t* marks = marks_.data();
  for (int bci = 0; bci < std::ssize(bytes);) {
    marks[bci] = kInstruction;
    int length = checked_length(bytes, bci);
    if (length == 0) return move_to(bci), reject("Bad instruction");
    bci += length;
  }
  return true;
}

bool MethodChecker::check_target(int target) {
  if (!is_instruction(target)) return reject_with_number("Illegal target of jump or branch", target);
  marks_[target] |= kJumpTarget;
  return true;
}

bool MethodChecker::check_operands(Instruction instruction) {
  for_each_target(instruction, [this](int target) { check_target(target); });
  switch (rule_of(instruction.bytecode())) {
    case Rule::Load:
    case Rule::Store: return check_local(instruction.local(), slots_of(local_kind(instruction.bytecode())));
    case Rule::Increment: return check_local(instruction.local(), 1);
    case Rule::Subroutine: return instruction.bytecode() == ret ? check_local(instruction.local(), 1) : !failed_;
    case Rule::Constant: return check_constant(instruction);
    case Rule::Field: return check_field_operand(instruction);
    case Rule::Call: return check_call_operands(instruction);
    case Rule::Class: return check_class_operand(instruction);
    case Rule::NewArray: return check_array_type(instruction);
    case Rule::Switch: return check_switch(instruction) && !failed_;
    default: return !failed_;
  }
}

bool MethodChecker::check_field_operand(Instruction instruction) {
  PoolIndex index = instruction.pool_index();
  if (file_.tag(index) != Tag::Fieldref) return reject_with_number("Illegal type at constant pool entry", index);
  return !types_.is_array(types_.of_class(read_u16(file_.entry(index)))) || reject("Expecting reference to class");
}

bool MethodChecker::check_array_type(Instruction instruction) {
  return (instruction.bytes()[1] >= 4 && instruction.bytes()[1] <= 11) || reject("Illegal primitive array type");
}

bool MethodChecker::check_switch(Instruction instruction) {
  for (int i = 1; instruction.bytecode() == lookupswitch && i < instruction.case_count(); ++i) {
    if (instruction.case_key(i - 1) >= instruction.case_key(i)) return reject("Bad lookupswitch instruction");
  }
  for (int pad = 1; file_.major_version < 51 && (bci_ + pad) % 4 != 0; ++pad) {
    if (instruction.bytes()[pad] != 0) return reject("Nonzero padding byte in lookupswitch or tableswitch");
  }
  return true;
}

bool MethodChecker::check_constant(Instruction instruction) {
  PoolIndex index = instruction.pool_index();
  Tag tag = file_.tag(index);
  bool is_loadable = (tag >= Tag::Integer && tag <= Tag::String) || (tag >= Tag::MethodHandle && tag <= Tag::Dynamic);
  if (is_loadable && (tag != Tag::Class || file_.major_version >= 49) &&
      is_wide(constant_kind(file_, index)) == (instruction.bytecode() == ldc2_w)) {
    return true;
  }
  return reject_with_number("Illegal type at constant pool entry", index);
}

bool MethodChecker::check_class_operand(Instruction instruction) {
  PoolIndex index = instruction.pool_index();
  if (file_.tag(index) != Tag::Class) return reject_with_number("Illegal type at constant pool entry", index);
  size_t dimensions = file_.class_name(index).find_first_not_of('[');
  switch (instruction.bytecode()) {
    case new_: return dimensions == 0 || reject("Illegal new instruction");
    case anewarray:
      return dimensions < kMaxDimensions || reject("Illegal anewarray instruction, array has more than 255 dimensions");
    case multianewarray:
      return (instruction.bytes()[3] != 0 && instruction.bytes()[3] <= dimensions) ||
             reject("Illegal dimension in multianewarray instruction");
    default: return true;
  }
}

bool MethodChecker::check_call_operands(Instruction instruction) {
  const Bytecode operation = instruction.bytecode();
  const PoolIndex index = instruction.pool_index();
  const Tag tag = file_.tag(index);
  const Tag wanted = operation == invokedynamic     ? Tag::InvokeDynamic
                     : operation == invokeinterface ? Tag::InterfaceMethodref
                                                    : Tag::Methodref;
  bool takes_either = (operation == invokespecial || operation == invokestatic) && file_.major_version >= 52;
  if (tag != wanted && !(takes_either && tag == Tag::InterfaceMethodref)) {
    return reject_with_number("Illegal type at constant pool entry", index);
  }
  std::string_view name = file_.member(index).name;
  if (name[0] == '<' && (operation != invokespecial || name != "<init>"))
    return reject("Illegal call to internal method");
  if (operation == invokeinterface) {
    if (instruction.bytes()[3] != types_.of_method(descriptor_of(index)).parameters.size() + 1) {
      return reject("Inconsistent args count operand in invokeinterface");
    }
    if (instruction.bytes()[4] != 0) return reject("Fourth operand byte of invokeinterface must be zero");
  }
  return operation != invokedynamic || !file_.has_malformed_dynamic_site ||
         reject("Third and fourth operand bytes of invokedynamic must be zero");
}

bool MethodChecker::check_handler_ranges() {
  for (int i = 0, count = code_.handler_count(); i < count; ++i) {
    Handler row = code_.handler(i);
    if (!is_instruction(row.from)) return reject_format(concat("Illegal exception table start_pc ", row.from));
    if (row.to != marks_.size() && !is_instruction(row.to)) {
      return reject_format(concat("Illegal exception table end_pc ", row.to));
    }
    if (!is_instruction(row.target)) return reject_format(concat("Illegal exception table handler_pc ", row.target));
    marks_[row.from] |= kRangeStart;
    marks_[row.target] |= kJumpTarget;
  }
  return true;
}

bool MethodChecker::check_catch_types() {
  for (int i = 0, count = code_.handler_count(); i < count; ++i) {
    Handler row = code_.handler(i);
    if (row.type != 0 && !types_.is_assignable(types_.of_class(row.type), throwable())) {
      return reject_with_number("Catch type is not a subclass of Throwable in exception handler", row.target);
    }
  }
  return true;
}

bool MethodChecker::check_variable_tables() {
  for (Attribute attribute : Attributes(code_.attributes())) {
    if (file_.utf8(attribute.name) != "LocalVariableTable") continue;
    for (size_t row = 2; row < attribute.body.size(); row += 10) {
      int start = read_u16(&attribute.body[row]);
      int length = read_u16(&attribute.body[row + 2]);
      if (!is_instruction(start)) return reject_format(concat("Illegal local variable table start_pc ", start));
      if (start + length != std::ssize(marks_) && !is_instruction(start + length)) {
        return reject_format(concat("Illegal local variable table length ", length));
      }
    }
  }
  return true;
}

}  // namespace ijen::verification
