// The constant pool, the class's own header, and its fields and methods.
#include "classfile/format_check.h"

#include <algorithm>
#include <bit>
#include <cstdio>

#include "classfile/descriptor.h"
#include "classfile/format_checker.h"

namespace ijen {
namespace {

constexpr int kMaxArgumentSlots = 255;
constexpr uint16_t kVisibility = acc::kPublic | acc::kPrivate | acc::kProtected;

bool has_any(uint16_t flags, int mask) { return (flags & mask) != 0; }
bool has_all(uint16_t flags, int mask) { return (flags & mask) == mask; }
bool has_one_visibility_at_most(uint16_t flags) { return std::popcount<unsigned>(flags & kVisibility) <= 1; }

std::string hex(uint16_t flags) {
  char text[8];
  std::snprintf(text, sizeof(text), "0x%X", flags);
  return text;
}

}  // namespace

bool FormatChecker::fail(std::initializer_list<Part> message) {
  error_ = {"java/lang/ClassFormatError", {}};
  for (const Part& part : message) error_.message += part.number >= 0 ? concat(part.number) : concat(part.text);
  return false;
}

bool FormatChecker::fail_in_file(std::initializer_list<Part> what) {
  fail(what);
  error_.message += concat(" in class file ", name_);
  return false;
}

bool FormatChecker::fail_signature(std::string_view what, std::string_view name, std::string_view descriptor) {
  return fail({what, " \"", name, "\" in class ", name_, " has illegal signature \"", descriptor, "\""});
}

bool FormatChecker::check() {
  if (!check_pool_shape()) return false;
  for (int index = 1; index < file_.pool_size; ++index) {
    if (!check_entry_text(index)) return false;
  }
  if (!check_class_flags(file_.flags)) return false;
  if (module_tag_ != Tag::Unused) return fail_in_file({"Unknown constant tag ", static_cast<int>(module_tag_)});
  if (!is(file_.this_class, Tag::Class)) {
    return fail_in_file({"Invalid this class index ", file_.this_class, " in constant pool"});
  }
  if (file_.name().starts_with('[')) return fail_in_file({"Bad class name"});
  name_ = file_.name();
  if (!check_supertypes()) return false;
  for (const MemberInfo& field : file_.fields()) {
    if (!check_field(field)) return false;
  }
  if (!check_distinct(file_.fields(), "field")) return false;
  for (const MemberInfo& method : file_.methods()) {
    if (!check_method(method)) return false;
  }
  return check_distinct(file_.methods(), "method") && check_class_attributes();
}

bool FormatChecker::check_pool_shape() {
  for (int index = 1; index < file_.pool_size; ++index) {
    Tag tag = file_.tag(index);
    if (tag >= Tag::Module) {
      if (version_ < 53) return fail_in_file({"Unknown constant tag ", static_cast<int>(tag)});
      if (module_tag_ == Tag::Unused) module_tag_ = tag;
    } else if (tag >= Tag::MethodHandle && version_ < (tag == Tag::Dynamic ? 55 : 51)) {
      return fail_in_file({"Class file version does not support constant tag ", static_cast<int>(tag)});
    } else if (!check_entry_shape(index)) {
      return false;
    }
  }
  return true;
}

// That the entry's indices lead to entries of the right kinds.
bool FormatChecker::check_entry_shape(PoolIndex index) {
  const uint8_t* entry = file_.entry(index);
  auto leads_to = [&](int offset, Tag tag) {
    PoolIndex other = read_u16(entry + offset);
    return is(other, tag) || fail_in_file({"Invalid constant pool index ", other});
  };
  switch (file_.tag(index)) {
    case Tag::Utf8: return syntax_.is_utf8(file_.utf8(index)) || fail_in_file({"Illegal UTF8 string in constant pool"});
    case Tag::Class:
    case Tag::String:
    case Tag::MethodType: return leads_to(0, Tag::Utf8);
    case Tag::Fieldref:
    case Tag::Methodref:
    case Tag::InterfaceMethodref: return leads_to(0, Tag::Class) && leads_to(2, Tag::NameAndType);
    case Tag::NameAndType: return leads_to(0, Tag::Utf8) && leads_to(2, Tag::Utf8);
    case Tag::MethodHandle: return check_handle_shape(index);
    case Tag::Dynamic:
    case Tag::InvokeDynamic:
      bootstraps_needed_ = std::max(bootstraps_needed_, read_u16(entry) + 1);
      return leads_to(2, Tag::NameAndType);
    default: return true;
  }
}

bool FormatChecker::check_handle_shape(PoolIndex index) {
  PoolIndex member = file_.handle_member(index);
  auto require = [&](bool holds, std::string_view what) {
    return holds || fail({"Invalid constant pool index ", member, " in class file ", name_, " (not ", what, ")"});
  };
  switch (file_.handle_kind(index)) {
    case ReferenceKind::GetField:
    case ReferenceKind::GetStatic:
    case ReferenceKind::PutField:
    case ReferenceKind::PutStatic: return require(is(member, Tag::Fieldref), "a field");
    case ReferenceKind::InvokeVirtual:
    case ReferenceKind::NewInvokeSpecial: return require(is(member, Tag::Methodref), "a method");
    case ReferenceKind::InvokeStatic:
    case ReferenceKind::InvokeSpecial:
      return require(is(member, Tag::Methodref) || (version_ >= 52 && is(member, Tag::InterfaceMethodref)), "a method");
    case ReferenceKind::InvokeInterface: return require(is(member, Tag::InterfaceMethodref), "an interface method");
  }
  return fail_in_file({"Bad method handle kind at constant pool index ", index});
}

// That the names and descriptors that the entry leads to suit it.
bool FormatChecker::check_entry_text(PoolIndex index) {
  switch (Tag tag = file_.tag(index)) {
    case Tag::Class:
      return syntax_.is_class_name(file_.class_name(index)) ||
             fail_in_file({"Illegal class name \"", file_.class_name(index), "\""});
    case Tag::NameAndType: {
      PoolIndex name = read_u16(file_.entry(index));
      PoolIndex descriptor = read_u16(file_.entry(index) + 2);
      for (PoolIndex part : {descriptor, name}) {
        if (file_.utf8(part).empty())
          return fail({"Illegal zero length constant pool entry at ", part, " in class ", name_});
      }
      if (file_.utf8(descriptor).starts_with('(')) return check_method_signature(name, descriptor);
      return check_field_name(name) && check_field_descriptor(name, descriptor);
    }
    case Tag::Fieldref:
    case Tag::Dynamic: {
      MemberRef field = file_.member(index);
      return !field.descriptor.starts_with('(') ||
             fail_signature(tag == Tag::Dynamic ? "CONSTANT_Dynamic" : "Field", field.name, field.descriptor);
    }
    case Tag::Methodref:
    case Tag::InterfaceMethodref:
    case Tag::InvokeDynamic: {
      MemberRef method = file_.member(index);
      if (!method.descriptor.starts_with('(')) return fail_signature("Method", method.name, method.descriptor);
      if (tag != Tag::Methodref || !method.name.starts_with('<') || method.name == "<init>") return true;
      return fail_in_file({"Bad method name at constant pool index ", name_of_member(index)});
    }
    case Tag::MethodHandle: {
      ReferenceKind kind = file_.handle_kind(index);
      if (kind < ReferenceKind::InvokeVirtual || kind == ReferenceKind::InvokeInterface) return true;
      bool constructs = kind == ReferenceKind::NewInvokeSpecial;
      if (constructs == (file_.member(file_.handle_member(index)).name == "<init>")) return true;
      return fail_in_file({"Bad ", constructs ? "constructor" : "method", " name at constant pool index ",
                           name_of_member(file_.handle_member(index))});
    }
    case Tag::MethodType:
      return syntax_.is_method_descriptor(file_.class_name(index)) ||
             fail_signature("Method", "type", file_.class_name(index));
    default: return true;
  }
}

bool FormatChecker::check_field_name(PoolIndex name) {
  if ((notes_[name].roles & kFieldName) != 0) return true;
  notes_[name].roles |= kFieldName;
  return syntax_.is_field_name(file_.utf8(name)) ||
         fail({"Illegal field name \"", file_.utf8(name), "\" in class ", name_});
}

bool FormatChecker::check_field_descriptor(PoolIndex name, PoolIndex descriptor) {
  if ((notes_[descriptor].roles & kFieldDescriptor) != 0) return true;
  notes_[descriptor].roles |= kFieldDescriptor;
  return syntax_.is_field_descriptor(file_.utf8(descriptor)) ||
         fail_signature("Field", file_.utf8(name), file_.utf8(descriptor));
}

bool FormatChecker::check_method_signature(PoolIndex name, PoolIndex descriptor) {
  std::string_view name_text = file_.utf8(name);
  std::string_view text = file_.utf8(descriptor);
  if ((notes_[name].roles & kMethodName) == 0 && !syntax_.is_method_name(name_text)) {
    return fail({"Illegal method name \"", name_text, "\" in class ", name_});
  }
  notes_[name].roles |= kMethodName;
  bool legal = (notes_[descriptor].roles & kMethodDescriptor) != 0 || syntax_.is_method_descriptor(text);
  notes_[descriptor].roles |= kMethodDescriptor;
  if (name_text.starts_with('<'))
    legal &= name_text == "<clinit>" && version_ >= 51 ? text == "()V" : text.ends_with('V');
  return legal || fail_signature("Method", name_text, text);
}

bool FormatChecker::check_class_flags(uint16_t flags) {
  if (has_any(flags, acc::kModule)) {
    error_ = {"java/lang/NoClassDefFoundError", concat(name_, " is not a class because access_flag ACC_MODULE is set")};
    return false;
  }
  bool is_interface = has_any(flags, acc::kInterface);
  bool legal = !has_all(flags, acc::kAbstract | acc::kFinal) && (!is_interface || has_any(flags, acc::kAbstract));
  if (version_ >= 49) legal &= !has_any(flags, is_interface ? acc::kSuper | acc::kEnum : acc::kAnnotation);
  return legal || fail({"Illegal class modifiers in class ", name_, ": ", hex(flags)});
}

bool FormatChecker::check_supertypes() {
  if (file_.super_class != 0 || name_ != "java/lang/Object") {
    if (!is(file_.super_class, Tag::Class)) return fail_in_file({"Invalid superclass index ", file_.super_class});
    std::string_view super = file_.class_name(file_.super_class);
    if (super.starts_with('[')) return fail_in_file({"Bad superclass name"});
    if (has_any(file_.flags, acc::kInterface) && super != "java/lang/Object") {
      return fail_in_file({"Interfaces must have java.lang.Object as superclass"});
    }
  }
  std::vector<std::string_view> names;
  for (PoolIndex index : file_.interfaces()) {
    if (!is(index, Tag::Class)) return fail_in_file({"Interface name has bad constant pool index ", index});
    if (file_.class_name(index).starts_with('[')) return fail_in_file({"Bad interface name"});
    names.push_back(file_.class_name(index));
  }
  std::sort(names.begin(), names.end());
  auto twice = std::adjacent_find(names.begin(), names.end());
  return twice == names.end() || fail_in_file({"Duplicate interface name \"", *twice, "\""});
}

bool FormatChecker::check_field(const MemberInfo& field) {
  bool legal = has_one_visibility_at_most(field.flags) && !has_all(field.flags, acc::kFinal | acc::kVolatile);
  if (has_any(file_.flags, acc::kInterface)) {
    legal &= has_all(field.flags, acc::kPublic | acc::kStatic | acc::kFinal) &&
             !has_any(field.flags, acc::kTransient | (version_ >= 49 ? acc::kEnum : 0));
  }
  if (!legal) return fail({"Illegal field modifiers in class ", name_, ": ", hex(field.flags)});
  return check_field_name(field.name) && check_field_descriptor(field.name, field.descriptor) &&
         check_field_attributes(field);
}

bool FormatChecker::has_legal_flags(const MemberInfo& method) const {
  using namespace acc;
  const uint16_t flags = method.flags;
  const bool is_abstract = has_any(flags, kAbstract);
  const int strict = version_ < 61 ? kStrict : 0;
  if (has_any(file_.flags, kInterface)) {
    if (version_ >= 52) {
      return has_any(flags, kPublic) != has_any(flags, kPrivate) &&
             !has_any(flags, kNative | kProtected | kFinal | kSynchronized) &&
             !(is_abstract && has_any(flags, kPrivate | kStatic | strict));
    }
    int since_49 = version_ >= 49 ? kPrivate | kProtected | kSynchronized | kStrict : 0;
    return has_all(flags, kPublic | kAbstract) && !has_any(flags, kStatic | kFinal | kNative | since_49);
  }
  if (!has_one_visibility_at_most(flags)) return false;
  if (file_.utf8(method.name) == "<init>") {
    return !has_any(flags, kStatic | kFinal | kSynchronized | kNative | kAbstract | (version_ >= 49 ? kBridge : 0));
  }
  return !is_abstract ||
         !has_any(flags, kFinal | kNative | kPrivate | kStatic | (version_ >= 49 ? kSynchronized | strict : 0));
}

bool FormatChecker::check_method(const MemberInfo& method) {
  if (!check_method_signature(method.name, method.descriptor)) return false;
  std::string_view name = file_.utf8(method.name);
  bool is_static = has_any(method.flags, acc::kStatic);
  if (name == "<clinit>") {
    if (!is_static) return fail_in_file({"Method <clinit> is not static"});
  } else if (!has_legal_flags(method)) {
    return fail({"Method ", name, " in class ", name_, " has illegal modifiers: ", hex(method.flags)});
  } else if (name == "<init>" && has_any(file_.flags, acc::kInterface)) {
    return fail_in_file({"Interface cannot have a method named <init>"});
  }
  int slots = parameter_slots(file_.utf8(method.descriptor)) + (is_static ? 0 : 1);
  if (slots > kMaxArgumentSlots) return fail_in_file({"Too many arguments in method signature"});
  return check_method_attributes(method, slots);
}

bool FormatChecker::check_distinct(std::span<const MemberInfo> members, std::string_view what) {
  if (members.size() < 2) return true;
  std::vector<const MemberInfo*> table(std::bit_ceil(2 * members.size()));
  const size_t mask = table.size() - 1;
  for (const MemberInfo& member : members) {
    size_t slot = member.hash & mask;
    for (; table[slot] != nullptr; slot = (slot + 1) & mask) {
      const MemberInfo& other = *table[slot];
      if (other.hash != member.hash || file_.utf8(other.name) != file_.utf8(member.name)) continue;
      if (file_.utf8(other.descriptor) != file_.utf8(member.descriptor)) continue;
      return fail_in_file({"Duplicate ", what, " name \"", file_.utf8(member.name), "\" with signature \"",
                           file_.utf8(member.descriptor), "\""});
    }
    table[slot] = &member;
  }
  return true;
}

bool check_format(const ClassFile& file, std::string_view name, ClassError& error) {
  return FormatChecker(file, name, error).check();
}

}  // namespace ijen
