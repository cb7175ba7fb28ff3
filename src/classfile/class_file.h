#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/bits.h"

// [DESIGN] Flat classes
// The unchanging part of a class is one block with no pointers: this header, index tables, then the bytes of the
// class file. It can be copied or mapped anywhere. Names are views into the block, so there is no symbol table to
// fill at start-up or to purge when a class dies. Rare attributes are found by name when someone asks.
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
  uint32_t block_size;
  uint16_t major_version, minor_version;
  uint16_t flags, hints;
  PoolIndex this_class, super_class;
  uint16_t pool_size;
  // Each invokedynamic instruction links on its own, so the parser writes a number below this into the
  // instruction's two zero bytes (big-endian).
  uint16_t dynamic_site_count;

  const uint8_t* at(uint32_t offset) const { return reinterpret_cast<const uint8_t*>(this) + offset; }

  std::string_view name() const { return class_name(this_class); }
  std::span<const PoolIndex> interfaces() const;
  std::span<const MemberInfo> fields() const;
  std::span<const MemberInfo> methods() const;

  Tag tag(PoolIndex index) const;               // Unused for an index out of range.
  const uint8_t* entry(PoolIndex index) const;  // The bytes after the tag.
  std::string_view utf8(PoolIndex index) const;
  std::string_view class_name(PoolIndex index) const;  // Also the text of a String or a MethodType.
  MemberRef member(PoolIndex index) const;
  uint64_t number_bits(PoolIndex index) const;  // Integer and Float are zero-extended.
  // A BootstrapMethods row: the handle's pool index, the argument count, then the arguments, each a big-endian u16.
  const uint8_t* bootstrap_method(uint16_t index) const;

  // An attribute's body; data() is null if there is none. `table` points at an attributes_count.
  Bytes find_attribute(const uint8_t* table, std::string_view name) const;
  Bytes attribute(const MemberInfo& member, std::string_view name) const {
    return find_attribute(at(member.attributes), name);
  }
  Bytes attribute(std::string_view name) const;
  int line_number(Code code, int bci) const;  // -1 if unknown.
};

}  // namespace ijen
