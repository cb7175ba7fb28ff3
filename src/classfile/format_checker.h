#pragma once

#include <initializer_list>
#include <vector>

#include "base/text.h"
#include "classfile/attribute_kind.h"
#include "classfile/parser.h"
#include "classfile/reader.h"
#include "classfile/syntax.h"

namespace ijen {

// The state of check_format. Each check gives false once it has filled the error.
class FormatChecker {
 public:
  FormatChecker(const ClassFile& file, std::string_view name, ClassError& error)
      : file_(file),
        version_(file.major_version),
        syntax_(version_),
        name_(name),
        error_(error),
        notes_(file.pool_size) {}

  bool check();

 private:
  // What a Utf8 constant has proved to be. Most are used many times.
  enum Role : uint8_t {
    kFieldName = 1,
    kMethodName = 2,
    kFieldDescriptor = 4,
    kMethodDescriptor = 8,
    kAttributeName = 16
  };
  struct Note {
    uint8_t roles;
    AttributeKind attribute;
  };
  enum class Owner : uint8_t { Class, Field, Method, RecordComponent };
  // The kinds met so far in one table of attributes.
  using Seen = uint32_t;

  struct Variable {
    uint64_t key;  // Start, length, name and slot.
    bool is_generic;
    bool operator==(const Variable&) const = default;
    bool operator<(const Variable& other) const {
      return key != other.key ? key < other.key : is_generic < other.is_generic;
    }
  };

  // A part of a message. One non-template type keeps each of the many failure paths to a few stores and a call.
  struct Part {
    Part(const char* string) : text(string) {}
    Part(std::string_view string) : text(string) {}
    Part(const std::string& string) : text(string) {}
    Part(int64_t value) : number(value) {}
    std::string_view text;
    int64_t number = -1;
  };
  [[gnu::cold]] bool fail(std::initializer_list<Part> message);
  [[gnu::cold]] bool fail_in_file(std::initializer_list<Part> what);
  [[gnu::cold]] bool fail_signature(std::string_view what, std::string_view name, std::string_view descriptor);

  bool is(PoolIndex index, Tag tag) const { return file_.tag(index) == tag; }
  PoolIndex name_of_member(PoolIndex index) const { return read_u16(file_.entry(read_u16(file_.entry(index) + 2))); }

  // In format_check.cpp.
  bool check_pool_shape();
  bool check_entry_shape(PoolIndex index);
  bool check_handle_shape(PoolIndex index);
  bool check_entry_text(PoolIndex index);
  bool check_field_name(PoolIndex name);
  bool check_field_descriptor(PoolIndex name, PoolIndex descriptor);
  bool check_method_signature(PoolIndex name, PoolIndex descriptor);
  bool check_class_flags(uint16_t flags);
  bool check_supertypes();
  bool check_field(const MemberInfo& field);
  bool check_method(const MemberInfo& method);
  bool has_legal_flags(const MemberInfo& method) const;
  bool check_distinct(std::span<const MemberInfo> members, std::string_view what);

  // In format_check_attributes.cpp.
  AttributeKind kind_of_attribute(PoolIndex name);
  bool check_once(Attribute attribute, Seen& seen);
  bool check_length(Attribute attribute, size_t length);
  bool check_shared_attribute(Attribute attribute, Owner owner, Seen& seen);
  bool check_field_attributes(const MemberInfo& field);
  bool check_constant_value(const MemberInfo& field, PoolIndex value);
  bool check_method_attributes(const MemberInfo& method, int argument_slots);
  bool check_code(Bytes body, int argument_slots);
  bool check_code_attributes(Code code);
  bool check_variables(Attribute table, Code code);
  bool check_variables_agree();
  bool check_class_list(Attribute attribute, std::string_view complaint);
  bool check_class_attributes();
  bool check_class_attribute(Attribute attribute, Seen& seen);
  bool check_inner_classes(Attribute attribute);
  bool check_bootstrap_methods(Attribute attribute);
  bool check_record(Attribute attribute);

  const ClassFile& file_;
  const int version_;
  const Syntax syntax_;
  std::string_view name_;
  ClassError& error_;
  std::vector<Note> notes_;
  std::vector<Variable> variables_;
  int bootstraps_needed_ = 0;
  Tag module_tag_ = Tag::Unused;  // A constant that only a module descriptor may hold.
};

}  // namespace ijen
