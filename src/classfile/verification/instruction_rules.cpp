// JVMS 4.10.1.9: the types that each instruction needs and leaves.
#include <algorithm>

#include "base/text.h"
#include "classfile/stack_effect.h"
#include "classfile/verification/method_checker.h"

namespace ijen::verification {
namespace {

using enum Bytecode;

constexpr std::string_view kBadOperand = "Bad type on operand stack";

Type type_of_letter(char letter) { return Type::of_primitive(kind_of({&letter, 1})); }

}  // namespace

void MethodChecker::enter(const MemberInfo& method) {
  locals_.assign(code_.max_locals(), Type::Top);
  stack_.resize(code_.max_stack());
  depth_ = 0;
  entry_locals_ = 0;
  this_is_uninitialized_ = file_.utf8(method.name) == "<init>" && types_.current() != types_.object();
  if ((method.flags & acc::kStatic) == 0) {
    locals_[entry_locals_++] = this_is_uninitialized_ ? Type::UninitializedThis : types_.current();
  }
  Signature signature = types_.of_method(method.descriptor);
  for (Type type : signature.parameters) locals_[entry_locals_++] = type;
  result_ = signature.result;
}

void MethodChecker::set_frame(const FrameView& frame) {
  std::fill(std::copy(frame.locals.begin(), frame.locals.end(), locals_.begin()), locals_.end(), Type::Top);
  std::copy(frame.stack.begin(), frame.stack.end(), stack_.begin());
  depth_ = frame.stack.size();
  this_is_uninitialized_ = frame.this_is_uninitialized;
}

inline void MethodChecker::push_slot(Type type) {
  if (depth_ == stack_.size()) return void(reject("Operand stack overflow", "Exceeded max stack size."));
  stack_[depth_++] = type;
}

inline void MethodChecker::push(Type type) {
  push_slot(type);
  if (type.is_wide()) push_slot(type.second_half());
}

inline Type MethodChecker::pop_any() {
  if (depth_ != 0) return stack_[--depth_];
  reject("Operand stack underflow", "Attempt to pop empty stack.");
  return Type::Top;
}

inline Type MethodChecker::pop_slot(Type wanted) {
  Type type = pop_any();
  if (type != wanted && !failed_ && !types_.is_assignable(type, wanted)) reject_type(kBadOperand, type, wanted);
  return type;
}

inline Type MethodChecker::pop(Type wanted) {
  if (wanted.is_wide()) pop_slot(wanted.second_half());
  return pop_slot(wanted);
}

// Initialized or not.
Type MethodChecker::pop_reference() {
  Type type = pop_any();
  if (!type.is_reference()) reject_type(kBadOperand, type, types_.object());
  return type;
}

// Null, or an array whose descriptor goes on with one of these letters.
Type MethodChecker::pop_array(char element, char other_element) {
  Type type = pop_any();
  if (type == Type::Null) return type;
  if (types_.is_array(type) && (types_.name_of(type)[1] == element || types_.name_of(type)[1] == other_element))
    return type;
  reject(kBadOperand, concat("Invalid type: ", types_.describe(type)));
  return Type::Null;
}

inline void MethodChecker::load(int index, Kind kind) {
  Type type = locals_[index];
  Type wanted = kind == Kind::Reference ? types_.object() : Type::of_primitive(kind);
  bool fits = kind == Kind::Reference ? type.is_reference() : type == wanted;
  if (!fits || (type.is_wide() && locals_[index + 1] != type.second_half())) {
    reject_type("Bad local variable type", type, wanted);
  }
  push(type);
}

inline void MethodChecker::store(int index, Kind kind) {
  bool is_address = kind == Kind::Reference && depth_ != 0 && stack_[depth_ - 1] == Type::ReturnAddress;
  Type type = is_address ? pop_any() : kind == Kind::Reference ? pop_reference() : pop(Type::of_primitive(kind));
  if (failed_) return;
  // Overwriting one half of a long or double spoils the other.
  int last = index + slots_of(kind) - 1;
  if (locals_[index].is_second_half()) locals_[index - 1] = Type::Top;
  if (locals_[last].is_wide()) locals_[last + 1] = Type::Top;
  locals_[index] = type;
  if (type.is_wide()) locals_[last] = type.second_half();
}

void MethodChecker::shuffle(Instruction instruction) {
  StackEffect effect = variable_stack_effect(file_, instruction);
  Type popped[4];
  for (int i = effect.pops - 1; i >= 0; --i) {
    popped[i] = pop_any();
    if (popped[i] == Type::Top) reject(kBadOperand, "Type top cannot be moved");
  }
  // No cut may fall inside a long or double: the one below what is popped, and the one below what moves to the front.
  Type front = popped[effect.shuffle.empty() ? 0 : effect.shuffle[0] - '0'];
  if (popped[0].is_second_half() || front.is_second_half()) reject(kBadOperand, "Attempt to split a long or double");
  for (char digit : effect.shuffle) push_slot(popped[digit - '0']);
}

void MethodChecker::access_array(Bytecode operation) {
  const bool stores = operation >= iastore;
  const char element = "IJFDLBCS"[distance(stores ? iastore : iaload, operation)];
  const Type value = element == 'L' ? types_.object() : type_of_letter(element);
  if (stores) pop(value);
  pop(Type::Int);
  Type array = pop_array(element, element == 'L' ? '[' : element == 'B' ? 'Z' : element);
  if (stores) return;
  push(element != 'L' ? value : array == Type::Null ? array : types_.component_of(array));
}

void MethodChecker::push_constant(PoolIndex index) {
  switch (file_.tag(index)) {
    case Tag::String: return push(types_.string());
    case Tag::Class: return push(types_.named("java/lang/Class"));
    case Tag::MethodHandle: return push(types_.named("java/lang/invoke/MethodHandle"));
    case Tag::MethodType: return push(types_.named("java/lang/invoke/MethodType"));
    case Tag::Dynamic: return push(types_.of_field(descriptor_of(index)));
    default: return push(Type::of_primitive(constant_kind(file_, index)));
  }
}

void MethodChecker::leave(Bytecode operation) {
  if (operation == return_) {
    if (result_ != Type::Top) reject("Method expects a return value");
    if (this_is_uninitialized_ && file_.utf8(method_->name) == "<init>") {
      reject("Constructor must call super() or this() before return");
    }
    return;
  }
  Type type = operation == areturn ? pop_reference() : pop(type_of_letter(info(operation).pops[0]));
  if (result_ == Type::Top) reject("Method does not expect a return value");
  if (!failed_ && !types_.is_assignable(type, result_)) reject_type("Bad return type", type, result_);
}

void MethodChecker::check_protected(Type holder, PoolIndex member, Type receiver, Bytecode operation) {
  if (failed_ || receiver == types_.current() || holder == types_.current()) return;
  MemberRef reference = file_.member(member);
  if (!types_.is_foreign_protected(holder, reference)) return;
  // Arrays make Object.clone public.
  if (holder == types_.object() && types_.is_array(receiver) && reference.name == "clone") return;
  // An interface takes any object, but not so far as to reach Object's protected methods through one.
  if (receiver != types_.object() && types_.is_assignable(receiver, types_.current())) return;
  reject_type(operation == invokespecial ? "Bad access to protected <init> method"
                                         : concat("Bad access to protected data in ", info(operation).name),
              receiver, types_.current());
}

void MethodChecker::access_field(Instruction instruction) {
  const Bytecode operation = instruction.bytecode();
  const PoolIndex index = instruction.pool_index();
  const Type type = types_.of_field(descriptor_of(index));
  if (operation == putstatic || operation == putfield) pop(type);
  if (operation == getfield || operation == putfield) {
    Type holder = types_.of_class(read_u16(file_.entry(index)));
    // A constructor may set the fields of its own class before it calls another.
    if (operation == putfield && depth_ != 0 && stack_[depth_ - 1] == Type::UninitializedThis &&
        holder == types_.current() && types_.declares_field(file_.member(index))) {
      --depth_;
    } else {
      check_protected(holder, index, pop(holder), operation);
    }
  }
  if (operation == getstatic || operation == getfield) push(type);
}

bool MethodChecker::calls_constructor(Instruction instruction) const {
  return instruction.raw_bytecode() == invokespecial && file_.member(instruction.pool_index()).name[0] == '<';
}

void MethodChecker::check_special_holder(Type holder, PoolIndex index) {
  if (holder == types_.current() || (file_.super_class != 0 && holder == types_.of_class(file_.super_class))) return;
  for (PoolIndex interface : file_.interfaces()) {
    if (holder == types_.of_class(interface)) return;
  }
  if (!types_.is_assignable(types_.current(), holder)) {
    reject("Bad invokespecial instruction: current class isn't assignable to reference class.");
  } else if (file_.tag(index) == Tag::InterfaceMethodref) {
    reject("Bad invokespecial instruction: interface method reference is in an indirect superinterface.");
  }
}

void MethodChecker::construct(Type holder, PoolIndex index) {
  const Type blank = pop_reference();
  Type made = holder;
  if (blank == Type::UninitializedThis) {
    made = types_.current();
    if (holder != made && (file_.super_class == 0 || holder != types_.of_class(file_.super_class))) {
      reject_type("Bad <init> method call", holder, made);
    }
    this_is_uninitialized_ = false;
  } else if (blank.sort() == Type::Uninitialized) {
    Type allocated = types_.of_class(Instruction(code_.bytes(), static_cast<int>(blank.number())).pool_index());
    if (allocated != holder) reject_type("Call to wrong <init> method", holder, allocated);
    check_protected(holder, index, holder, invokespecial);
  } else {
    reject("Bad operand type when invoking <init>", concat("Type ", types_.describe(blank), " is initialized"));
  }
  std::replace(locals_.begin(), locals_.end(), blank, made);
  std::replace(stack_.begin(), stack_.begin() + static_cast<ptrdiff_t>(depth_), blank, made);
}

void MethodChecker::call(Instruction instruction) {
  const Bytecode operation = instruction.bytecode();
  const PoolIndex index = instruction.pool_index();
  const bool has_receiver = operation != invokestatic && operation != invokedynamic;
  const Type holder = has_receiver ? types_.of_class(read_u16(file_.entry(index))) : Type::Top;
  const bool constructs = calls_constructor(instruction);
  if (operation == invokespecial && !constructs) check_special_holder(holder, index);

  const Signature signature = types_.of_method(descriptor_of(index));
  for (size_t slot = signature.parameters.size(); slot > 0; --slot) pop_slot(signature.parameters[slot - 1]);
  if (constructs) {
    construct(holder, index);
  } else if (has_receiver) {
    Type receiver = pop_slot(operation == invokespecial ? types_.current() : holder);
    if (operation == invokevirtual) check_protected(holder, index, receiver, operation);
  }
  if (signature.result != Type::Top) push(signature.result);
}

void MethodChecker::use_class(Instruction instruction) {
  if (instruction.raw_bytecode() == new_) return push({Type::Uninitialized, static_cast<uint32_t>(bci_)});
  const Type type = types_.of_class(instruction.pool_index());
  switch (instruction.raw_bytecode()) {
    case anewarray: pop(Type::Int); return push(types_.array_of(type));
    case multianewarray:
      for (int i = 0; i < instruction.bytes()[3]; ++i) pop(Type::Int);
      return push(type);
    default: pop(types_.object()); return push(instruction.raw_bytecode() == checkcast ? type : Type::Int);
  }
}

bool MethodChecker::execute(Instruction instruction) {
  static constexpr std::string_view kPrimitiveArrays[] = {"[Z", "[B", "[C", "[S", "[I", "[F", "[J", "[D"};
  const Bytecode operation = instruction.bytecode();
  const Kind kind = local_kind(operation);
  switch (rule_of(operation)) {
    case Rule::Load:
      if (check_local(instruction.local(), slots_of(kind))) load(instruction.local(), kind);
      break;
    case Rule::Store:
      if (check_local(instruction.local(), slots_of(kind))) store(instruction.local(), kind);
      return true;
    case Rule::Increment:
      if (check_local(instruction.local(), 1) && locals_[instruction.local()] != Type::Int) {
        reject_type("Bad local variable type", locals_[instruction.local()], Type::Int);
      }
      break;
    case Rule::Null:
      push(!return_addresses_.empty() && return_addresses_[bci_] ? Type::ReturnAddress : Type::Null);
      break;
    case Rule::Constant:
      if (check_constant(instruction)) push_constant(instruction.pool_index());
      break;
    case Rule::Array: access_array(operation); break;
    case Rule::Shuffle: shuffle(instruction); break;
    case Rule::Switch:
      if (check_switch(instruction)) pop(Type::Int);
      break;
    case Rule::Return: leave(operation); break;
    case Rule::Field:
      if (check_field_operand(instruction)) access_field(instruction);
      break;
    case Rule::Call:
      if (!check_call_operands(instruction)) break;
      call(instruction);
      return operation == invokespecial;
    case Rule::Class:
      if (check_class_operand(instruction)) use_class(instruction);
      break;
    case Rule::NewArray:
      if (!check_array_type(instruction)) break;
      pop(Type::Int);
      push(types_.named(kPrimitiveArrays[static_cast<int>(newarray_kind(instruction.bytes()[1]))]));
      break;
    case Rule::Length:
      if (Type type = pop_any(); type != Type::Null && !types_.is_array(type)) {
        reject(kBadOperand, concat("Invalid type: ", types_.describe(type)));
      }
      push(Type::Int);
      break;
    case Rule::Throw: pop(throwable()); break;
    case Rule::Subroutine: reject("Bad instruction"); break;
    case Rule::Plain: {
      std::string_view operands = info(operation).pops;
      for (auto letter = operands.rbegin(); letter != operands.rend(); ++letter) {
        *letter == 'L' ? pop_reference() : pop(type_of_letter(*letter));
      }
      if (Kind result = traits(operation).result; result != Kind::Void) push(Type::of_primitive(result));
    }
  }
  return false;
}

}  // namespace ijen::verification
