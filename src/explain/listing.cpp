#include "explain/listing.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "explain/words.h"
#include "runtime/constant_pool.h"
#include "runtime/feedback.h"
#include "runtime/member_shape.h"
#include "runtime/reflective_sites.h"

namespace ijen::explain {
namespace {

using B = Bytecode;

constexpr size_t kLongestString = 40;

std::string class_text(const ClassFile& file, PoolIndex index) {
  return std::string(simple_name(type_text(file.class_name(index))));
}

template <class T>
std::string real_text(T value) {
  char text[32];
  return {text, std::to_chars(text, std::end(text), value).ptr};
}

// Programs keep passwords and whole documents in constants, so only the start of a string is shown.
std::string string_text(std::string_view rest) {
  std::string text = "\"";
  for (size_t i = 0; i < kLongestString && !rest.empty(); ++i) append_utf8(text, take_character(rest));
  return text + (rest.empty() ? "\"" : "...\"");
}

std::string constant_text(const ClassFile& file, PoolIndex index) {
  switch (file.tag(index)) {
    case Tag::Integer: return concat(static_cast<int32_t>(file.number_bits(index)));
    case Tag::Long: return concat(static_cast<int64_t>(file.number_bits(index)));
    case Tag::Float: return real_text(Value{file.number_bits(index)}.as<float>());
    case Tag::Double: return real_text(Value{file.number_bits(index)}.as<double>());
    case Tag::Class: return class_text(file, index);
    case Tag::String: return string_text(file.class_name(index));
    case Tag::MethodType: return std::string(file.class_name(index));
    case Tag::MethodHandle: return constant_text(file, file.handle_member(index));
    case Tag::Dynamic:
    case Tag::InvokeDynamic: return std::string(file.member(index).name);
    default: return concat(class_text(file, file.member(index).holder), '.', file.member(index).name);
  }
}

std::string operand_text(const ClassFile& file, Instruction instruction) {
  B bytecode = instruction.bytecode();
  if (bytecode == B::bipush) return concat(static_cast<int>(static_cast<int8_t>(instruction.bytes()[1])));
  if (bytecode == B::sipush) return concat(read_s16(instruction.bytes() + 1));
  if (bytecode == B::iinc) return concat(instruction.local(), ", ", instruction.increment());
  if (bytecode == B::newarray) return std::string(primitive_name(newarray_kind(instruction.bytes()[1])));
  if (in_range(bytecode, B::iload, B::aload) || in_range(bytecode, B::istore, B::astore))
    return concat(instruction.local());
  if (traits(bytecode).jumps == BytecodeTraits::kToTarget) return concat(instruction.target());
  if (traits(bytecode).jumps == BytecodeTraits::kToCases) return concat(instruction.case_count(), " cases");
  bool has_constant = in_range(bytecode, B::ldc, B::ldc2_w) || in_range(bytecode, B::getstatic, B::anewarray) ||
                      in_range(bytecode, B::checkcast, B:: instanceof) || bytecode == B::multianewarray;
  return has_constant ? constant_text(file, instruction.pool_index()) : "";
}

std::string instruction_text(const ClassFile& file, Instruction instruction) {
  std::string_view name = info(instruction.bytecode()).name;
  if (name.ends_with('_')) name.remove_suffix(1);
  std::string operands = operand_text(file, instruction);
  return concat(name, operands.empty() ? "" : " ", operands);
}

// The resolved method of a call that has an inline cache; else null.
const Method* cached_callee(const Method& method, Instruction instruction) {
  B bytecode = instruction.raw_bytecode();
  if (method.feedback == nullptr || (bytecode != B::invokevirtual && bytecode != B::invokeinterface)) return nullptr;
  PoolEntry entry = pool_slot(method.origin(), instruction).load();
  if ((entry.ready & ready_bit(bytecode)) == 0) return nullptr;
  bool is_cached = (entry.flags & PoolEntry::kNeedsDispatch) != 0 || entry.as<Method>()->kind == MethodKind::Reflective;
  return is_cached ? entry.as<Method>() : nullptr;
}

Listing::Call::Kind kind_of_call(const Method& callee) {
  using enum Listing::Call::Kind;
  if (callee.kind != MethodKind::Reflective) return Dispatched;
  ReflectiveOperation operation = reflective_operation(*callee.site->target);
  return operation == ReflectiveOperation::Get || operation == ReflectiveOperation::Set ? ReflectedField
                                                                                        : ReflectedCall;
}

std::string name_seen(Listing::Call::Kind kind, ReceiverCount seen) {
  if (kind == Listing::Call::Kind::Dispatched) return type_text(seen.type->name);
  if (kind == Listing::Call::Kind::ReflectedCall) return from_low_address<Method>(seen.value)->qualified_name();
  return concat(seen.type->java_name(), '.', seen.type->fields[seen.value].name());
}

}  // namespace

Listing::Listing(const Method& method) {
  // Only verified code is known to be well formed.
  if (method.kind != MethodKind::Bytecode || method.holder->state == ClassState::Loaded) return;
  const ClassFile& file = *method.origin().file;
  Code code = method.code();
  for (Instruction at(code.bytes(), 0); at.bci() < std::ssize(code.bytes()); at = {code.bytes(), at.next_bci()}) {
    rows.push_back({at.bci(), std::max(file.line_number(code, at.bci()), 0), instruction_text(file, at)});
    const Method* callee = cached_callee(method, at);
    if (callee == nullptr) continue;
    const ReceiverSlot& slot = method.feedback->receivers(at.bci());
    if (slot.total() == 0) continue;
    Call& call = calls.emplace_back(
        Call{at.bci(), kind_of_call(*callee), constant_text(file, at.pool_index()), {}, slot.megamorphic_count()});
    for (ReceiverCount seen : slot.receivers()) {
      bool is_named = call.kind == Call::Kind::Dispatched || !MemberShape::is_shape(seen.value);
      is_named ? call.seen.push_back({name_seen(call.kind, seen), seen.count}) : void(call.overflow += seen.count);
    }
  }
  for (int i = 0; i < code.handler_count(); ++i) {
    Handler row = code.handler(i);
    handlers.push_back({row.from, row.to, row.target, row.type != 0 ? type_text(file.class_name(row.type)) : ""});
  }
}

int Listing::line_of(int bci) const {
  auto after = std::partition_point(rows.begin(), rows.end(), [&](const Row& row) { return row.bci <= bci; });
  return after == rows.begin() ? 0 : after[-1].line;
}

const Listing::Call* Listing::call_at(int bci) const {
  auto found = std::partition_point(calls.begin(), calls.end(), [&](const Call& call) { return call.bci < bci; });
  return found != calls.end() && found->bci == bci ? &*found : nullptr;
}

bool has_varied_receivers(const Method& method, int bci) {
  constexpr size_t kFewestClasses = 3;
  constexpr double kLargestShare = 0.8;
  const Method* callee = cached_callee(method, {method.code().bytes(), bci});
  if (callee == nullptr || callee->kind == MethodKind::Reflective) return false;
  const ReceiverSlot& slot = method.feedback->receivers(bci);
  std::vector<ReceiverCount> seen = slot.receivers();
  return seen.size() >= kFewestClasses && seen.front().count < kLargestShare * slot.total();
}

}  // namespace ijen::explain
