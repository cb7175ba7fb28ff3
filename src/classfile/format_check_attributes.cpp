// The attributes of classes, members and code. The bodies of annotations and stack maps are checked by their readers.
#include <algorithm>

#include "classfile/descriptor.h"
#include "classfile/format_checker.h"

namespace ijen {
namespace {

using A = AttributeKind;

constexpr uint32_t bit(AttributeKind kind) { return 1U << static_cast<int>(kind); }

// The length that a body must have if it is a count followed by that many rows.
size_t table_length(Bytes body, size_t row_length) { return 2 + row_length * Reader(body).u16(); }

bool is_loadable(Tag tag) {
  return (tag >= Tag::Integer && tag <= Tag::String) || (tag >= Tag::MethodHandle && tag <= Tag::Dynamic);
}

}  // namespace

AttributeKind FormatChecker::kind_of_attribute(PoolIndex name) {
  Note& note = notes_[name];
  if ((note.roles & kAttributeName) == 0) {
    note.roles |= kAttributeName;
    note.attribute = attribute_kind(file_.utf8(name), version_);
  }
  return note.attribute;
}

bool FormatChecker::check_once(Attribute attribute, Seen& seen) {
  uint32_t kind = bit(kind_of_attribute(attribute.name));
  if ((seen & kind) != 0) return fail_in_file({"Multiple ", file_.utf8(attribute.name), " attributes"});
  seen |= kind;
  return true;
}

bool FormatChecker::check_length(Attribute attribute, size_t length) {
  return attribute.body.size() == length ||
         fail_in_file({"Wrong ", file_.utf8(attribute.name), " attribute length ", std::ssize(attribute.body)});
}

bool FormatChecker::check_shared_attribute(Attribute attribute, Owner owner, Seen& seen) {
  switch (kind_of_attribute(attribute.name)) {
    case A::Synthetic:
    case A::Deprecated: return owner == Owner::RecordComponent || check_length(attribute, 0);
    case A::Signature: {
      if (!check_once(attribute, seen) || !check_length(attribute, 2)) return false;
      PoolIndex text = read_u16(attribute.body.data());
      return is(text, Tag::Utf8) || fail_in_file({"Invalid constant pool index ", text, " in Signature attribute"});
    }
    case A::RuntimeVisibleAnnotations:
    case A::RuntimeInvisibleAnnotations:
    case A::RuntimeVisibleTypeAnnotations:
    case A::RuntimeInvisibleTypeAnnotations: return check_once(attribute, seen);
    case A::RuntimeVisibleParameterAnnotations:
    case A::RuntimeInvisibleParameterAnnotations:
    case A::AnnotationDefault: return owner != Owner::Method || check_once(attribute, seen);
    default: return true;
  }
}

bool FormatChecker::check_field_attributes(const MemberInfo& field) {
  Seen seen = 0;
  for (Attribute attribute : Attributes(file_.at(field.attributes))) {
    if (kind_of_attribute(attribute.name) == A::ConstantValue && (field.flags & acc::kStatic) != 0) {
      if (!check_once(attribute, seen) || !check_length(attribute, 2)) return false;
      if (!check_constant_value(field, read_u16(attribute.body.data()))) return false;
    } else if (!check_shared_attribute(attribute, Owner::Field, seen)) {
      return false;
    }
  }
  return true;
}

bool FormatChecker::check_constant_value(const MemberInfo& field, PoolIndex value) {
  if (value == 0 || value >= file_.pool_size) {
    return fail_in_file({"Bad initial value index ", value, " in ConstantValue attribute"});
  }
  std::string_view type = file_.utf8(field.descriptor);
  if (type.starts_with('[')) return fail_in_file({"Unable to set initial value ", value});
  Kind kind = stack_kind(kind_of(type));
  if (kind == Kind::Reference) {
    return (is(value, Tag::String) && type == "Ljava/lang/String;") || fail_in_file({"Bad string initial value"});
  }
  // Tags and kinds list int, float, long and double in the same order.
  auto tag = static_cast<Tag>(static_cast<int>(Tag::Integer) + static_cast<int>(kind) - static_cast<int>(Kind::Int));
  return is(value, tag) || fail_in_file({"Inconsistent constant value type"});
}

bool FormatChecker::check_method_attributes(const MemberInfo& method, int argument_slots) {
  const bool needs_code = (method.flags & (acc::kNative | acc::kAbstract)) == 0;
  Seen seen = 0;
  for (Attribute attribute : Attributes(file_.at(method.attributes))) {
    bool legal = true;
    switch (kind_of_attribute(attribute.name)) {
      case A::Code:
        if (!needs_code) return fail_in_file({"Code attribute in native or abstract methods"});
        legal = check_once(attribute, seen) && check_code(attribute.body, argument_slots);
        break;
      case A::Exceptions:
        legal =
            check_once(attribute, seen) && check_class_list(attribute, "Exception name has bad type at constant pool ");
        break;
      case A::MethodParameters:
        legal = check_once(attribute, seen) && check_length(attribute, 1 + 4 * size_t{Reader(attribute.body).u8()});
        break;
      default: legal = check_shared_attribute(attribute, Owner::Method, seen);
    }
    if (!legal) return false;
  }
  return !needs_code || method.code != 0 ||
         fail_in_file({"Absent Code attribute in method that is not native or abstract"});
}

bool FormatChecker::check_code(Bytes body, int argument_slots) {
  Reader in(body);
  in.skip(2);
  int max_locals = in.u16();
  uint32_t length = in.u32();
  if (!in.truncated()) {
    if (argument_slots > max_locals) return fail_in_file({"Arguments can't fit into locals"});
    if (length == 0 || length > UINT16_MAX) return fail_in_file({"Invalid method Code length ", length});
  }
  in.skip(length);
  in.skip(8 * size_t{in.u16()});
  for (int count = in.u16(); count > 0 && in.skip(2); --count) in.skip(in.u32());
  if (!in.finished()) return fail_in_file({"Code segment has wrong length"});

  Code code(body.data());
  for (int i = 0, count = code.handler_count(); i < count; ++i) {
    Handler handler = code.handler(i);
    if (handler.from >= handler.to || handler.to > length) return fail_in_file({"Illegal exception table range"});
    if (handler.target >= length) return fail_in_file({"Illegal exception table handler"});
    if (handler.type != 0 && !is(handler.type, Tag::Class)) {
      return fail_in_file({"Catch type in exception table has bad constant type"});
    }
  }
  return check_code_attributes(code);
}

bool FormatChecker::check_code_attributes(Code code) {
  Seen seen = 0;
  variables_.clear();
  for (Attribute attribute : Attributes(code.attributes())) {
    if (!is(attribute.name, Tag::Utf8)) return fail_in_file({"Invalid code attribute name index ", attribute.name});
    switch (AttributeKind kind = kind_of_attribute(attribute.name)) {
      case A::LineNumberTable:
        if (attribute.body.size() != table_length(attribute.body, 4)) {
          return fail_in_file({"LineNumberTable attribute has wrong length"});
        }
        for (size_t row = 2; row < attribute.body.size(); row += 4) {
          if (read_u16(&attribute.body[row]) >= code.bytes().size())
            return fail_in_file({"Invalid pc in LineNumberTable"});
        }
        break;
      case A::LocalVariableTable:
      case A::LocalVariableTypeTable:
        seen |= bit(kind);
        if (!check_variables(attribute, code)) return false;
        break;
      case A::StackMapTable:
        if (!check_once(attribute, seen)) return false;
        break;
      default: break;
    }
  }
  return version_ < 49 || (seen & bit(A::LocalVariableTable)) == 0 || check_variables_agree();
}

bool FormatChecker::check_variables(Attribute table, Code code) {
  std::string_view title = file_.utf8(table.name);
  if (table.body.size() != table_length(table.body, 10)) return fail_in_file({title, " has wrong length"});
  const bool is_generic = kind_of_attribute(table.name) == A::LocalVariableTypeTable;
  const auto code_length = std::ssize(code.bytes());
  for (size_t offset = 2; offset < table.body.size(); offset += 10) {
    const uint8_t* row = &table.body[offset];
    int start = read_u16(row);
    int length = read_u16(row + 2);
    PoolIndex name = read_u16(row + 4);
    PoolIndex type = read_u16(row + 6);
    int slot = read_u16(row + 8);
    if (start >= code_length) return fail_in_file({"Invalid pc ", start, " in ", title});
    if (start + length > code_length) return fail_in_file({"Invalid length ", length, " in ", title});
    if (!is(name, Tag::Utf8)) return fail_in_file({"Name index ", name, " in ", title, " has bad constant type"});
    if (!is(type, Tag::Utf8)) return fail_in_file({"Signature index ", type, " in ", title, " has bad constant type"});
    if (!check_field_name(name) || (!is_generic && !check_field_descriptor(name, type))) return false;
    int size = is_generic ? 1 : slots_of(kind_of(file_.utf8(type)));
    if (slot + size > code.max_locals()) return fail_in_file({"Invalid index ", slot, " in ", title});
    variables_.push_back({uint64_t{read_u32(row)} << 32 | uint64_t{name} << 16 | slot, is_generic});
  }
  return true;
}

// No variable is listed twice, and each that has a generic type is listed with a plain one too.
bool FormatChecker::check_variables_agree() {
  std::sort(variables_.begin(), variables_.end());
  for (size_t i = 0; i < variables_.size(); ++i) {
    const Variable& variable = variables_[i];
    auto name = static_cast<PoolIndex>(variable.key >> 16);
    if (i > 0 && variables_[i - 1] == variable) {
      return fail_in_file({"Duplicated LocalVariable", variable.is_generic ? "Type" : "", "Table attribute entry for '",
                           file_.utf8(name), "'"});
    }
    if (variable.is_generic && (i == 0 || variables_[i - 1].key != variable.key)) {
      return fail_in_file({"LVTT entry for '", file_.utf8(name), "' does not match any LVT entry"});
    }
  }
  return true;
}

bool FormatChecker::check_class_list(Attribute attribute, std::string_view complaint) {
  if (!check_length(attribute, table_length(attribute.body, 2))) return false;
  for (size_t row = 2; row < attribute.body.size(); row += 2) {
    PoolIndex index = read_u16(&attribute.body[row]);
    if (!is(index, Tag::Class)) return fail_in_file({complaint, index});
  }
  return true;
}

bool FormatChecker::check_class_attributes() {
  Seen seen = 0;
  for (Attribute attribute : Attributes(file_.attributes())) {
    if (!check_class_attribute(attribute, seen)) return false;
  }
  if ((seen & bit(A::NestHost)) != 0 && (seen & bit(A::NestMembers)) != 0) {
    return fail_in_file({"Conflicting NestMembers and NestHost attributes"});
  }
  if (bootstraps_needed_ <= file_.bootstrap_method_count()) return true;
  bool has_table = (seen & bit(A::BootstrapMethods)) != 0;
  return fail_in_file({has_table ? "Short length on BootstrapMethods" : "Missing BootstrapMethods attribute"});
}

bool FormatChecker::check_class_attribute(Attribute attribute, Seen& seen) {
  Reader in(attribute.body);
  switch (kind_of_attribute(attribute.name)) {
    case A::SourceFile: {
      PoolIndex name = in.u16();
      return check_once(attribute, seen) && check_length(attribute, 2) &&
             (is(name, Tag::Utf8) || fail_in_file({"Invalid SourceFile attribute at constant pool index ", name}));
    }
    case A::SourceDebugExtension: return check_once(attribute, seen);
    case A::InnerClasses: return check_once(attribute, seen) && check_inner_classes(attribute);
    case A::EnclosingMethod: {
      if (!check_once(attribute, seen) || !check_length(attribute, 4)) return false;
      if (!is(in.u16(), Tag::Class)) {
        return fail_in_file({"Invalid or out-of-bounds class index in EnclosingMethod attribute"});
      }
      PoolIndex method = in.u16();
      return method == 0 || is(method, Tag::NameAndType) ||
             fail_in_file({"Invalid or out-of-bounds method index in EnclosingMethod attribute"});
    }
    case A::BootstrapMethods: return check_once(attribute, seen) && check_bootstrap_methods(attribute);
    case A::NestHost: {
      PoolIndex host = in.u16();
      return check_once(attribute, seen) && check_length(attribute, 2) &&
             (is(host, Tag::Class) || fail_in_file({"Nest-host class_info_index has bad constant type: ", host}));
    }
    case A::NestMembers:
      return check_once(attribute, seen) && check_class_list(attribute, "Nest member has bad constant pool index ");
    case A::PermittedSubclasses:
      if ((file_.flags & acc::kFinal) != 0) return fail({"PermittedSubclasses attribute in final class file ", name_});
      return check_once(attribute, seen) &&
             check_class_list(attribute, "Permitted subclass has bad constant pool index ");
    case A::Record: return check_once(attribute, seen) && check_record(attribute);
    default: return check_shared_attribute(attribute, Owner::Class, seen);
  }
}

bool FormatChecker::check_inner_classes(Attribute attribute) {
  const size_t length = table_length(attribute.body, 8);
  // Compilers before version 49 padded this attribute.
  if ((version_ >= 49 || attribute.body.size() < length) && !check_length(attribute, length)) return false;
  std::vector<uint64_t> rows;
  rows.reserve(length / 8);
  for (Reader in(attribute.body.subspan(2, length - 2)); !in.finished();) {
    PoolIndex inner = in.u16();
    PoolIndex outer = in.u16();
    PoolIndex name = in.u16();
    uint16_t flags = in.u16() & (0x763F | (version_ >= 53 ? acc::kModule : 0));
    if (!is(inner, Tag::Class)) return fail_in_file({"inner_class_info_index ", inner, " has bad constant type"});
    if (outer != 0) {
      if (!is(outer, Tag::Class)) return fail_in_file({"outer_class_info_index ", outer, " has bad constant type"});
      if (file_.class_name(outer).starts_with('[')) {
        return fail_in_file({"Outer class is an array class in InnerClasses attribute"});
      }
    }
    if (name != 0 && !is(name, Tag::Utf8)) return fail_in_file({"inner_name_index ", name, " has bad constant type"});
    if (inner == outer) return fail_in_file({"Class is both outer and inner class"});
    if ((flags & acc::kInterface) != 0 && version_ < 50) flags |= acc::kAbstract;
    if (!check_class_flags(flags)) return false;
    rows.push_back(uint64_t{inner} << 48 | uint64_t{outer} << 32 | uint64_t{name} << 16 | flags);
  }
  std::sort(rows.begin(), rows.end());
  return version_ < 49 || std::adjacent_find(rows.begin(), rows.end()) == rows.end() ||
         fail_in_file({"Duplicate entry in InnerClasses attribute"});
}

bool FormatChecker::check_bootstrap_methods(Attribute attribute) {
  Reader in(attribute.body);
  for (int count = in.u16(); count > 0; --count) {
    PoolIndex handle = in.u16();
    if (!is(handle, Tag::MethodHandle))
      return fail_in_file({"bootstrap_method_index ", handle, " has bad constant type"});
    for (int arguments = in.u16(); arguments > 0; --arguments) {
      PoolIndex argument = in.u16();
      if (!is_loadable(file_.tag(argument)))
        return fail_in_file({"argument_index ", argument, " has bad constant type"});
    }
  }
  return in.finished() || fail_in_file({"Bad length on BootstrapMethods"});
}

bool FormatChecker::check_record(Attribute attribute) {
  Reader in(attribute.body);
  for (int count = in.u16(); count > 0 && !in.truncated(); --count) {
    PoolIndex name = in.u16();
    PoolIndex type = in.u16();
    for (PoolIndex text : {name, type}) {
      if (!is(text, Tag::Utf8)) return fail_in_file({"Invalid constant pool index ", text, " in Record attribute"});
    }
    if (!check_field_name(name) || !check_field_descriptor(name, type)) return false;
    Seen seen = 0;
    for (int left = in.u16(); left > 0; --left) {
      Attribute inner{.name = in.u16(), .body = in.take(in.u32())};
      if (!is(inner.name, Tag::Utf8)) return fail_in_file({"Invalid Record attribute name index ", inner.name});
      if (!check_shared_attribute(inner, Owner::RecordComponent, seen)) return false;
    }
  }
  return in.finished() || fail_in_file({"Record attribute has wrong length"});
}

}  // namespace ijen
