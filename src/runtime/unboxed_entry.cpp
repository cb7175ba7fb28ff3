#include "runtime/unboxed_entry.h"

#include <algorithm>

#include "classfile/class_writer.h"
#include "runtime/engine.h"
#include "runtime/member_shape.h"

namespace ijen {
namespace {

using enum Bytecode;

// The accessor's handlers: two for a bad argument, then one around the call, which wraps what the member throws.
constexpr int kArgumentHandler = 0, kCallHandler = 2;

class EntryWriter {
 public:
  EntryWriter(Code boxed, MemberShape shape)
      : boxed_(boxed), call_(boxed.bytes(), boxed.handler(kCallHandler).from), shape_(shape) {}

  // The body of a Code attribute.
  ByteWriter write() {
    if (Instruction first(boxed_.bytes(), 0); call_.raw_bytecode() == invokespecial) {
      copy(first);
      emit(Bytecode::dup);
    }
    if (shape_.has_receiver()) load(Kind::Reference);
    for (int i = 0; i < shape_.parameter_count(); ++i) load(shape_.parameter(i));
    auto call_start = static_cast<uint16_t>(code_.size());
    copy(call_);
    auto call_end = static_cast<uint16_t>(code_.size());
    emit(shape_.result() == Kind::Void ? return_ : for_kind(ireturn, shape_.result()));

    Handler refusing = boxed_.handler(kArgumentHandler), wrapping = boxed_.handler(kCallHandler);
    auto tail = static_cast<uint16_t>(code_.size());
    code_.append(boxed_.bytes().subspan(refusing.target));
    std::vector<Handler> handlers{
        {call_start, call_end, static_cast<uint16_t>(tail + wrapping.target - refusing.target), wrapping.type}};
    if (call_start != 0) handlers.push_back({0, call_start, tail, refusing.type});

    ByteWriter body;
    body.u16(std::max(boxed_.max_stack(), next_local_ + 2));
    body.u16(next_local_);
    body.u32(code_.size());
    body.append(code_.bytes());
    body.handlers(handlers);
    body.u16(0);
    return body;
  }

 private:
  void emit(Bytecode operation) { code_.u8(static_cast<unsigned>(operation)); }
  void copy(Instruction instruction) { code_.append(boxed_.bytes().subspan(instruction.bci(), instruction.length())); }

  void load(Kind kind) {
    emit(for_kind(iload, kind));
    code_.u8(next_local_);
    next_local_ += slots_of(kind);
    if (kind == Kind::Reference) copy(next_cast());
  }

  // The receiver and each reference argument are cast as soon as they are loaded. Boxes pass through a local first.
  Instruction next_cast() {
    while (true) {
      Instruction source(boxed_.bytes(), next_bci_), cast(boxed_.bytes(), source.next_bci());
      next_bci_ = cast.bci();
      bool is_receiver = shape_.has_receiver() && source.raw_bytecode() == aload_1;
      if (cast.raw_bytecode() == checkcast && (is_receiver || source.raw_bytecode() == aaload)) return cast;
    }
  }

  Code boxed_;
  Instruction call_;
  MemberShape shape_;
  ByteWriter code_;
  int next_local_ = 0, next_bci_ = 0;
};

}  // namespace

void add_unboxed_entry(Class& accessor) {
  if (!accessor.name.starts_with("jdk/internal/reflect/GeneratedMethodAccessor") &&
      !accessor.name.starts_with("jdk/internal/reflect/GeneratedConstructorAccessor")) {
    return;
  }
  const Method& boxed = accessor.methods.back();
  Instruction call(boxed.code().bytes(), boxed.code().handler(kCallHandler).from);
  MemberRef member = accessor.file->member(call.pool_index());
  std::optional<MemberShape> shape =
      MemberShape::of_method(member.name, member.descriptor, call.raw_bytecode() == invokestatic);
  if (!shape) return;

  MetaArena& arena = accessor.arena();
  std::string descriptor = shape->descriptor();
  Method& entry = *arena.make<Method>();
  entry.holder = &accessor;
  entry.index = boxed.index;
  entry.flags = acc::kPublic | acc::kStatic;
  entry.made_descriptor = arena.copy(std::span(descriptor.c_str(), descriptor.size() + 1)).data();
  entry.argument_slots = parameter_slots(descriptor);
  entry.result = shape->result();
  entry.hash = shape->bits();
  entry.code_body = arena.copy(EntryWriter(boxed.code(), *shape).write().bytes()).data();
  prepare_method(entry);
  accessor.unboxed_entry = &entry;
}

}  // namespace ijen
