// Each method of a record becomes the code that one would write by hand, with the library's order of comparisons and
// its hash function.
#include "runtime/record_linker.h"

#include "base/text.h"
#include "classfile/class_writer.h"
#include "runtime/boxes.h"
#include "runtime/dynamic_site.h"
#include "runtime/inner_classes.h"

namespace ijen {
namespace {

using enum Bytecode;

constexpr std::string_view kBootstrapType =
    "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/TypeDescriptor;Ljava/lang/Class;"
    "Ljava/lang/String;[Ljava/lang/invoke/MethodHandle;)Ljava/lang/Object;";
constexpr std::string_view kObject = "Ljava/lang/Object;", kString = "Ljava/lang/String;";
constexpr std::string_view kObjects = "java/util/Objects", kBuilder = "java/lang/StringBuilder";
constexpr size_t kMostComponents = 255, kLongestName = 1000;

class RecordWriter {
 public:
  RecordWriter(const Class& record, std::span<const Field* const> components)
      : record_(record), components_(components), name_(concat(record.name, "$$Record")) {}

  void write_equals() {
    std::vector<int> differences;
    code_.load(Kind::Reference, 0);
    code_.load(Kind::Reference, 1);
    int is_same = code_.branch(if_acmpeq);
    code_.load(Kind::Reference, 1);
    code_.with_class(instanceof, record_.name);
    differences.push_back(code_.branch(ifeq));
    for (auto field = components_.rbegin(); field != components_.rend(); ++field) {
      load(0, **field);
      load(1, **field);
      differences.push_back(branch_if_different((*field)->kind));
    }
    code_.bind(is_same);
    code_.emit(iconst_1);
    code_.return_value(Kind::Int);
    for (int difference : differences) code_.bind(difference);
    code_.emit(iconst_0);
    code_.return_value(Kind::Int);
  }

  void write_hash_code() {
    code_.emit(iconst_0);
    for (const Field* field : components_) {
      code_.emit(bipush, 31);
      code_.emit(imul);
      load(0, *field);
      bool is_reference = field->kind == Kind::Reference;
      code_.with_member(invokestatic, is_reference ? kObjects : box_class_name(field->kind), "hashCode",
                        concat('(', is_reference ? kObject : field->descriptor(), ")I"));
      code_.emit(iadd);
    }
    code_.return_value(Kind::Int);
  }

  void write_to_string(std::string_view simple_name) {
    auto append = [&](std::string_view type) {
      code_.with_member(invokevirtual, kBuilder, "append", concat('(', type, ")L", kBuilder, ';'));
    };
    code_.with_class(new_, kBuilder);
    code_.emit(dup);
    code_.with_member(invokespecial, kBuilder, "<init>", "()V");
    std::string text = concat(simple_name, '[');
    for (const Field* field : components_) {
      code_.push_string(concat(text, field->name(), '='));
      append(kString);
      load(0, *field);
      bool is_small = field->kind == Kind::Byte || field->kind == Kind::Short;
      append(field->kind == Kind::Reference ? kObject : is_small ? "I" : field->descriptor());
      text = ", ";
    }
    code_.push_string(components_.empty() ? text + ']' : "]");
    append(kString);
    code_.with_member(invokevirtual, kBuilder, "toString", concat("()", kString));
    code_.return_value(Kind::Reference);
  }

  Result<Method*> define(Thread& thread, Class& caller, const DynamicSite& site) {
    type_.add_method(acc::kStatic, site.name(), site.descriptor(), code_);
    return TRY(define_site_class(thread, caller, name_, type_.finish()))->methods.data();
  }

 private:
  void load(int local, const Field& field) {
    code_.load(Kind::Reference, local);
    code_.with_member(getfield, record_.name, field.name(), field.descriptor());
  }

  int branch_if_different(Kind kind) {
    if (stack_kind(kind) == Kind::Int) return code_.branch(if_icmpne);
    if (kind == Kind::Reference) {
      code_.with_member(invokestatic, kObjects, "equals", concat('(', kObject, kObject, ")Z"));
      return code_.branch(ifeq);
    }
    char letter = descriptor_letter(kind);
    kind == Kind::Long
        ? code_.emit(lcmp)
        : code_.with_member(invokestatic, box_class_name(kind), "compare", concat('(', letter, letter, ")I"));
    return code_.branch(ifne);
  }

  const Class& record_;
  std::span<const Field* const> components_;
  std::string name_;
  ClassWriter type_{acc::kFinal | acc::kSuper | acc::kSynthetic, name_};
  CodeWriter code_{type_, 4, 2};
};

// Gives false unless the arguments are the caller, its fields' names, and getters of those fields.
bool read_components(const Class& record, DynamicSite& site, std::vector<const Field*>& components) {
  const ClassFile& file = *record.file;
  PoolIndex type = site.take_argument(Tag::Class), names = site.take_argument(Tag::String);
  if (type == 0 || names == 0 || file.class_name(type) != record.name) return false;
  std::string listed;
  while (PoolIndex getter = site.take_argument(Tag::MethodHandle)) {
    if (file.handle_kind(getter) != ReferenceKind::GetField) return false;
    MemberRef member = file.member(file.handle_member(getter));
    const Field* field = record.declared_field(member.name, member.descriptor);
    if (file.class_name(member.holder) != record.name || field == nullptr || field->is_static()) return false;
    if (member.name.size() > kLongestName) return false;
    listed += concat(components.empty() ? "" : ";", member.name);
    components.push_back(field);
  }
  return !site.has_more_arguments() && components.size() <= kMostComponents && listed == file.class_name(names);
}

// As Class.getSimpleName, for a class that is not hidden.
std::string_view simple_name_of(const Class& record) {
  std::string_view name = simple_name(record);
  return name.data() != nullptr ? name : record.name.substr(record.name.rfind('/') + 1);
}

}  // namespace

Result<Method*> link_record_method(Thread& thread, Class& caller, PoolIndex index) {
  DynamicSite site(*caller.file, index);
  std::vector<const Field*> components;
  if (!site.has_bootstrap("java/lang/runtime/ObjectMethods", "bootstrap", kBootstrapType) ||
      !can_have_site_class(caller) || caller.super == nullptr || caller.super->name != "java/lang/Record" ||
      !read_components(caller, site, components)) {
    return nullptr;
  }
  auto is = [&](std::string_view name, std::string_view rest) {
    return site.name() == name && site.descriptor() == concat("(L", caller.name, ';', rest);
  };
  RecordWriter writer(caller, components);
  if (is("equals", "Ljava/lang/Object;)Z")) {
    writer.write_equals();
  } else if (is("hashCode", ")I")) {
    writer.write_hash_code();
  } else if (is("toString", ")Ljava/lang/String;")) {
    writer.write_to_string(simple_name_of(caller));
  } else {
    return nullptr;
  }
  return writer.define(thread, caller, site);
}

}  // namespace ijen
