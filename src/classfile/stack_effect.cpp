#include "classfile/stack_effect.h"

namespace ijen {
namespace {

using enum Bytecode;

StackEffect call_effect(std::string_view descriptor, int slots) {
  auto parameter = Parameters(descriptor).begin();
  for (; parameter != Parameters::end(); ++parameter) slots += slots_of(kind_of({parameter.position, 1}));
  return {slots, stack_kind(kind_of({parameter.position + 1, 1}))};
}

}  // namespace

Kind constant_kind(const ClassFile& file, PoolIndex index) {
  switch (file.tag(index)) {
    case Tag::Integer: return Kind::Int;
    case Tag::Float: return Kind::Float;
    case Tag::Long: return Kind::Long;
    case Tag::Double: return Kind::Double;
    case Tag::Dynamic: return kind_of(file.member(index).descriptor);
    default: return Kind::Reference;
  }
}

StackEffect variable_stack_effect(const ClassFile& file, Instruction instruction) {
  auto descriptor = [&] { return file.member(instruction.pool_index()).descriptor; };
  switch (instruction.raw_bytecode()) {
    case pop: return {1, Kind::Void};
    case pop2: return {2, Kind::Void};
    case dup: return {1, Kind::Void, "00"};
    case dup_x1: return {2, Kind::Void, "101"};
    case dup_x2: return {3, Kind::Void, "2012"};
    case dup2: return {2, Kind::Void, "0101"};
    case dup2_x1: return {3, Kind::Void, "12012"};
    case dup2_x2: return {4, Kind::Void, "230123"};
    case swap: return {2, Kind::Void, "10"};
    case getstatic: return {0, stack_kind(kind_of(descriptor()))};
    case getfield: return {1, stack_kind(kind_of(descriptor()))};
    case putstatic: return {slots_of(kind_of(descriptor())), Kind::Void};
    case putfield: return {1 + slots_of(kind_of(descriptor())), Kind::Void};
    case invokestatic:
    case invokedynamic: return call_effect(descriptor(), 0);
    case invokevirtual:
    case invokespecial:
    case invokeinterface: return call_effect(descriptor(), 1);
    case multianewarray: return {instruction.bytes()[3], Kind::Reference};
    default: return {0, stack_kind(constant_kind(file, instruction.pool_index()))};
  }
}

}  // namespace ijen
