#include "classfile/class_writer.h"

#include <algorithm>
#include <cstring>

namespace ijen {

ClassWriter::ClassWriter(uint16_t flags, std::string_view name, std::string_view super) : flags_(flags) {
  this_class_ = class_ref(name);
  super_class_ = class_ref(super);
}

// The entry has just been written at `start`; it is taken back if an earlier one is the same.
PoolIndex ClassWriter::keep_entry(int start, int slots) {
  const int length = pool_.size() - start;
  const uint8_t* bytes = pool_.bytes().data();
  for (const Entry& earlier : entries_) {
    if (earlier.length != length || std::memcmp(bytes + earlier.start, bytes + start, length) != 0) continue;
    pool_.truncate(start);
    return earlier.index;
  }
  entries_.push_back({static_cast<PoolIndex>(pool_size_), start, length});
  pool_size_ += slots;
  return entries_.back().index;
}

PoolIndex ClassWriter::entry(Tag tag, std::initializer_list<uint16_t> fields) {
  const int start = pool_.size();
  pool_.u8(static_cast<unsigned>(tag));
  for (uint16_t field : fields) pool_.u16(field);
  return keep_entry(start, tag == Tag::Long ? 2 : 1);
}

PoolIndex ClassWriter::utf8(std::string_view text) {
  const int start = pool_.size();
  pool_.u8(static_cast<unsigned>(Tag::Utf8));
  pool_.u16(text.size());
  pool_.append({reinterpret_cast<const uint8_t*>(text.data()), text.size()});
  return keep_entry(start, 1);
}

PoolIndex ClassWriter::long_constant(uint64_t bits) {
  auto quarter = [&](int shift) { return static_cast<uint16_t>(bits >> shift); };
  return entry(Tag::Long, {quarter(48), quarter(32), quarter(16), quarter(0)});
}

PoolIndex ClassWriter::member(Tag tag, std::string_view holder, std::string_view name, std::string_view descriptor) {
  return entry(tag, {class_ref(holder), entry(Tag::NameAndType, {utf8(name), utf8(descriptor)})});
}

PoolIndex ClassWriter::placeholder(std::string_view type) {
  return entry(Tag::Dynamic, {0, entry(Tag::NameAndType, {utf8("_"), utf8(type)})});
}

void ClassWriter::add_interface(std::string_view name) {
  PoolIndex index = class_ref(name);
  if (std::find(interfaces_.begin(), interfaces_.end(), index) == interfaces_.end()) interfaces_.push_back(index);
}

void ClassWriter::add_field(uint16_t flags, std::string_view name, std::string_view descriptor) {
  ++field_count_;
  for (uint16_t value : {flags, utf8(name), utf8(descriptor), uint16_t{0}}) fields_.u16(value);
}

void ClassWriter::add_method(uint16_t flags, std::string_view name, std::string_view descriptor, const CodeWriter& code,
                             std::string_view declared_exception) {
  ++method_count_;
  for (uint16_t value : {flags, utf8(name), utf8(descriptor)}) methods_.u16(value);
  methods_.u16(declared_exception.empty() ? 1 : 2);
  methods_.u16(utf8("Code"));
  code.write_to(methods_);
  if (declared_exception.empty()) return;
  methods_.u16(utf8("Exceptions"));
  methods_.u32(4);
  methods_.u16(1);
  methods_.u16(class_ref(declared_exception));
}

void ClassWriter::add_hidden_native(uint16_t flags, std::string_view name, std::string_view descriptor) {
  ++method_count_;
  flags |= acc::kNative;
  for (uint16_t value : {flags, utf8(name), utf8(descriptor), uint16_t{1}, utf8("RuntimeVisibleAnnotations")})
    methods_.u16(value);
  methods_.u32(6);
  for (uint16_t value : {uint16_t{1}, utf8("Ljdk/internal/vm/annotation/Hidden;"), uint16_t{0}}) methods_.u16(value);
}

std::vector<uint8_t> ClassWriter::finish(uint16_t major_version) const {
  ByteWriter out;
  out.u32(0xCAFEBABE);
  out.u32(major_version);
  out.u16(pool_size_);
  out.append(pool_.bytes());
  for (uint16_t value : {flags_, this_class_, super_class_}) out.u16(value);
  out.u16(interfaces_.size());
  for (PoolIndex index : interfaces_) out.u16(index);
  out.u16(field_count_);
  out.append(fields_.bytes());
  out.u16(method_count_);
  out.append(methods_.bytes());
  out.u16(0);
  return out.take();
}

Bytecode for_kind(Bytecode for_int, Kind kind) {
  auto offset = std::string_view("IJFDL").find(descriptor_letter(stack_kind(kind)));
  return static_cast<Bytecode>(static_cast<size_t>(for_int) + offset);
}

void CodeWriter::emit(Bytecode operation, unsigned operand) {
  emit(operation);
  info(operation).length == 2 ? code_.u8(operand) : code_.u16(operand);
}

void CodeWriter::with_member(Bytecode operation, std::string_view holder, std::string_view name,
                             std::string_view descriptor, Tag tag) {
  if (!is_invoke(operation)) tag = Tag::Fieldref;
  if (operation == Bytecode::invokeinterface) tag = Tag::InterfaceMethodref;
  emit(operation, owner_.member(tag, holder, name, descriptor));
  if (operation != Bytecode::invokeinterface) return;
  code_.u8(parameter_slots(descriptor) + 1);
  code_.u8(0);
}

void CodeWriter::widen(Kind from, Kind to) {
  using enum Bytecode;
  from = stack_kind(from);
  if (from == stack_kind(to)) return;
  if (from == Kind::Int) return emit(to == Kind::Long ? i2l : to == Kind::Float ? i2f : i2d);
  emit(from == Kind::Float ? f2d : to == Kind::Float ? l2f : l2d);
}

int CodeWriter::branch(Bytecode operation) {
  const int start = bci();
  emit(operation, 0);
  return start;
}

void CodeWriter::write_to(ByteWriter& out) const {
  out.u32(Code::kBytecodeOffset + code_.size() + 2 + 8 * handlers_.size() + 2);
  out.u16(max_stack_);
  out.u16(max_locals_);
  out.u32(code_.size());
  out.append(code_.bytes());
  out.handlers(handlers_);
  out.u16(0);
}

}  // namespace ijen
