#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/bits.h"

// [DESIGN] Flat classes
// The unchanging part of a class is one block with no pointers: this header, the offsets of the pool's entries,
// the bytes of the class file, then index tables. It can be copied or mapped anywhere. Names are views into the block,
// so there is no symbol table to fill at start-up or to purge when a class dies. Rare attributes are found by name when
// someone asks.
namespace ijen {

using Bytes = std::span<const uint8_t>;
using PoolIndex = uint16_t;

namespace acc {
constexpr uint16_t kPublic = 0x1, kPrivate = 0x2, kProtected = 0x4, kStatic = 0x8, kFinal = 0x10;
constexpr uint16_t kSynchronized = 0x20, kSuper = 0x20, kVolatile = 0x40, kBridge = 0x40, kTransient = 0x80;
constexpr uint16_t kVarargs = 0x80, kNative = 0x100, kInterface = 0x200, kAbstract = 0x400, kStrict = 0x800;
constexpr uint16_t kSynthetic = 0x1000, kAnnotation = 0x2000, kEnum = 0x4000, kModule = 0x8000;
}  // namespace acc

// The JDK's annotations for the VM. The parser sets them only for privileged classes.
namespace hint {
constexpr uint16_t kCallerSensitive = 0x1, kHidden = 0x2, kForceInline = 0x4, kDontInline = 0x8, kStable = 0x10;
constexpr uint16_t kLambdaForm = 0x20, kScoped = 0x40, kReservedStack = 0x80, kContended = 0x100;
constexpr uint16_t kIntrinsicCandidate = 0x200;
}  // namespace hint

enum class Tag : uint8_t {
  Unused = 0,
  Utf8 = 1,
  Integer = 3,
  Float,
  Long,
  Double,
  Class,
  String,
  Fieldref,
  Methodref,
  InterfaceMethodref,
  NameAndType,
  MethodHandle = 15,
  MethodType,
  Dynamic,
  InvokeDynamic,
  Module,
  Package,
};

enum class ReferenceKind : uint8_t {
  GetField = 1,
  GetStatic,
  PutField,
  PutStatic,
  InvokeVirtual,
  InvokeStatic,
  InvokeSpecial,
  NewInvokeSpecial,
  InvokeInterface,
};

// Equal for equal members, so most comparisons of names and descriptors are one integer test.
uint32_t member_hash(std::string_view name, std::string_view descriptor);

// A field or a method. Offsets count from the start of the block.
struct MemberInfo {
  uint32_t hash;
  uint16_t flags;
  uint16_t hints;
  PoolIndex name;
  PoolIndex descriptor;
  uint32_t attributes;  // Of attributes_count.
  uint32_t code;        // Of the body of a method's Code attribute, or zero.
};

struct MemberRef {
  PoolIndex holder;  // For Dynamic and InvokeDynamic, the index of the bootstrap method.
  std::string_view name;
  std::string_view descriptor;
};

struct Handler {
  uint16_t from, to, target;
  PoolIndex type;  // Zero catches everything.
};

// A view of the body of a Code attribute.
class Code {
 public:
  explicit Code(const uint8_t* body) : body_(body) {}

  int max_stack() const { return read_u16(body_); }
  int max_locals() const { return read_u16(body_ + 2); }
  Bytes bytes() const { return {body_ + kBytecodeOffset, read_u32(body_ + 4)}; }
  int handler_count() const { return read_u16(handlers()); }
  Handler handler(int index) const {
    const uint8_t* row = handlers() + 2 + 8 * static_cast<size_t>(index);
    return {read_u16(row), read_u16(row + 2), read_u16(row + 4), read_u16(row + 6)};
  }
  const uint8_t* attributes() const { return handlers() + 2 + 8 * static_cast<size_t>(handler_count()); }

  static constexpr int kBytecodeOffset = 8;

 private:
  const uint8_t* handlers() const { return bytes().data() + bytes().size(); }

  const uint8_t* body_;
};

class ClassFile {
 public:
  uint64_t content_hash;  // Of the file's bytes, if the parser was given it.
  uint32_t block_size;
  uint32_t file_size;
  uint16_t major_version, minor_version;
  uint16_t flags, hints;
  PoolIndex this_class, super_class;
  uint16_t pool_size;
  uint16_t slot_count;  // No constant from here on can be resolved. Most files end with many texts.
  // Each invokedynamic instruction links on its own, so the parser writes a number below this into the
  // instruction's two zero bytes (big-endian).
  uint16_t dynamic_site_count;
  bool has_malformed_dynamic_site;  // Some instruction's two bytes were not zero, which the verifier must refuse.
  bool is_checked : 1, is_privileged : 1, is_from_library : 1;  // As ParseOptions had them.
  // Only an excerpt knows these, so that nobody need search the methods that it leaves out.
  bool lacks_subroutines : 1;
  bool lacks_late_puts : 1;  // No instruction outside an initializer writes a field with a name of one of its finals.

  const uint8_t* at(uint32_t offset) const {
    return reinterpret_cast<const uint8_t*>(this) + static_cast<int32_t>(offset);
  }

  // An excerpt (see excerpt.h) answers as the block that it was made from does, but it holds neither the file's bytes
  // in order nor the attributes of code. These two lead to them.
  const ClassFile& whole() const { return *table<ClassFile>(whole_); }
  Code whole_code(Code code) const;

  std::string_view name() const { return class_name(this_class); }
  std::span<const PoolIndex> interfaces() const { return {table<PoolIndex>(interfaces_), interface_count_}; }
  std::span<const MemberInfo> fields() const { return {table<MemberInfo>(members_), field_count_}; }
  std::span<const MemberInfo> methods() const { return {table<MemberInfo>(members_) + field_count_, method_count_}; }
  Code code(const MemberInfo& method) const { return Code(at(method.code)); }

  // Unused for an index out of range.
  Tag tag(PoolIndex index) const { return index < pool_size ? static_cast<Tag>(entry(index)[-1]) : Tag::Unused; }
  // The bytes after the tag.
  const uint8_t* entry(PoolIndex index) const { return at(table<uint32_t>(sizeof(ClassFile))[index]); }
  std::string_view utf8(PoolIndex index) const {
    const uint8_t* text = entry(index);
    return {reinterpret_cast<const char*>(text + 2), read_u16(text)};
  }
  // Also the text of a String or a MethodType.
  std::string_view class_name(PoolIndex index) const { return utf8(read_u16(entry(index))); }
  MemberRef member(PoolIndex index) const {
    const uint8_t* reference = entry(index);
    const uint8_t* name_and_type = entry(read_u16(reference + 2));
    return {read_u16(reference), utf8(read_u16(name_and_type)), utf8(read_u16(name_and_type + 2))};
  }
  // Integer and Float are zero-extended.
  uint64_t number_bits(PoolIndex index) const {
    const uint8_t* bits = entry(index);
    bool wide = tag(index) == Tag::Long || tag(index) == Tag::Double;
    return wide ? uint64_t{read_u32(bits)} << 32 | read_u32(bits + 4) : read_u32(bits);
  }
  // The two halves of a MethodHandle.
  ReferenceKind handle_kind(PoolIndex index) const { return static_cast<ReferenceKind>(entry(index)[0]); }
  PoolIndex handle_member(PoolIndex index) const { return read_u16(entry(index) + 1); }

  int bootstrap_method_count() const { return bootstrap_count_; }
  // A BootstrapMethods row: the handle's pool index, the argument count, then the arguments, each a big-endian u16.
  const uint8_t* bootstrap_method(uint16_t index) const { return at(table<uint32_t>(bootstraps_)[index]); }

  // An attribute's body; data() is null if there is none. `table` points at an attributes_count.
  Bytes find_attribute(const uint8_t* table, std::string_view name) const;
  Bytes attribute(const MemberInfo& member, std::string_view name) const {
    return find_attribute(at(member.attributes), name);
  }
  const uint8_t* attributes() const { return at(attributes_); }
  // One that this version of the format does not define (NestHost before 55, say) counts as absent.
  Bytes attribute(std::string_view name) const;
  int line_number(Code code, int bci) const;  // -1 if unknown.

 private:
  friend class BlockBuilder;
  friend class ExcerptBuilder;

  template <class T>
  const T* table(uint32_t offset) const {
    return reinterpret_cast<const T*>(at(offset));
  }

  uint16_t interface_count_, field_count_, method_count_, bootstrap_count_;
  uint32_t interfaces_, members_, bootstraps_, attributes_, whole_;
};

struct Attribute {
  PoolIndex name;
  Bytes body;
};

// `for (Attribute attribute : Attributes(table))`, where `table` points at an attributes_count.
class Attributes {
 public:
  struct Iterator {
    const uint8_t* position;
    int left;

    Attribute operator*() const { return {read_u16(position), {position + 6, read_u32(position + 2)}}; }
    void operator++() {
      position += 6 + size_t{read_u32(position + 2)};
      --left;
    }
    bool operator!=(int end) const { return left != end; }
  };

  explicit Attributes(const uint8_t* table) : table_(table) {}
  Iterator begin() const { return {table_ + 2, read_u16(table_)}; }
  static int end() { return 0; }

 private:
  const uint8_t* table_;
};

}  // namespace ijen
