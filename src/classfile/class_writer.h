#pragma once

#include <string_view>
#include <vector>

#include "classfile/byte_writer.h"
#include "classfile/bytecodes.h"

namespace ijen {

class CodeWriter;

// The load, store or return for a kind, given the one for an int.
Bytecode for_kind(Bytecode for_int, Kind kind);

// Writes the small classes that the VM makes for itself. It checks no limit of the format and writes no stack maps.
class ClassWriter {
 public:
  ClassWriter(uint16_t flags, std::string_view name, std::string_view super = "java/lang/Object");

  // Equal constants share an entry.
  PoolIndex utf8(std::string_view text);
  PoolIndex class_ref(std::string_view name) { return entry(Tag::Class, {utf8(name)}); }
  PoolIndex string(std::string_view text) { return entry(Tag::String, {utf8(text)}); }
  PoolIndex int_constant(uint32_t bits) { return entry(Tag::Integer, {uint16_t(bits >> 16), uint16_t(bits)}); }
  PoolIndex long_constant(uint64_t bits);
  PoolIndex member(Tag tag, std::string_view holder, std::string_view name, std::string_view descriptor);
  // A Dynamic constant with no bootstrap method. Its value must be preset before it is loaded.
  PoolIndex placeholder(std::string_view type);

  void add_interface(std::string_view name);  // Unless it is there already.
  void add_field(uint16_t flags, std::string_view name, std::string_view descriptor);
  void add_method(uint16_t flags, std::string_view name, std::string_view descriptor, const CodeWriter& code,
                  std::string_view declared_exception = {});

  // Traces leave out its frames, if the class is a privileged one.
  void add_hidden_native(uint16_t flags, std::string_view name, std::string_view descriptor);

  std::vector<uint8_t> finish(uint16_t major_version = 61) const;

 private:
  struct Entry {
    PoolIndex index;
    int start, length;
  };

  PoolIndex entry(Tag tag, std::initializer_list<uint16_t> fields);
  PoolIndex keep_entry(int start, int slots);

  ByteWriter pool_, fields_, methods_;
  std::vector<Entry> entries_;
  std::vector<PoolIndex> interfaces_;
  int pool_size_ = 1, field_count_ = 0, method_count_ = 0;
  uint16_t flags_;
  PoolIndex this_class_, super_class_;
};

// The code of one method. Locals are below 256.
class CodeWriter {
 public:
  CodeWriter(ClassWriter& owner, int max_stack, int max_locals)
      : owner_(owner), max_stack_(max_stack), max_locals_(max_locals) {}

  int bci() const { return code_.size(); }
  void emit(Bytecode operation) { code_.u8(static_cast<unsigned>(operation)); }
  void emit(Bytecode operation, unsigned operand);  // Of one byte or two, as the instruction has it.
  void load(Kind kind, int local) { emit(for_kind(Bytecode::iload, kind), local); }
  void store(Kind kind, int local) { emit(for_kind(Bytecode::istore, kind), local); }
  void return_value(Kind kind) { emit(kind == Kind::Void ? Bytecode::return_ : for_kind(Bytecode::ireturn, kind)); }
  void widen(Kind from, Kind to);  // JLS 5.1.2; nothing if the kinds are the same on the operand stack.
  void push_string(std::string_view text) { emit(Bytecode::ldc_w, owner_.string(text)); }
  void with_class(Bytecode operation, std::string_view name) { emit(operation, owner_.class_ref(name)); }
  // Gets or puts a field, or calls a method. `tag` is needed only for invokestatic and invokespecial of an interface's.
  void with_member(Bytecode operation, std::string_view holder, std::string_view name, std::string_view descriptor,
                   Tag tag = Tag::Methodref);

  int branch(Bytecode operation);  // Gives what `bind` takes.
  void bind(int branch_bci) { code_.patch_u16(branch_bci + 1, bci() - branch_bci); }
  void add_handler(Handler row) { handlers_.push_back(row); }

  void write_to(ByteWriter& out) const;  // A Code attribute's length and body.

 private:
  ClassWriter& owner_;
  int max_stack_, max_locals_;
  ByteWriter code_;
  std::vector<Handler> handlers_;
};

}  // namespace ijen
