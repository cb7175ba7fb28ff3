// Makes Method, Constructor, Field, Parameter and RecordComponent objects. No constructor runs: the VM fills them in.
#include "jdk/reflection.h"

#include <vector>

#include "base/text.h"
#include "jdk/entry.h"
#include "runtime/allocation.h"
#include "runtime/class_loader.h"
#include "runtime/constant_pool.h"
#include "runtime/exceptions.h"
#include "runtime/strings.h"

namespace ijen {
namespace {

constexpr std::string_view kAnnotations = "RuntimeVisibleAnnotations";
constexpr std::string_view kTypeAnnotations = "RuntimeVisibleTypeAnnotations";

// The fields that Method, Constructor and Field each declare for themselves.
struct MemberClass {
  KnownClass type;
  KnownField holder, slot, modifiers, signature, annotations, name;

  constexpr explicit MemberClass(std::string_view of)
      : type(of),
        holder(of, "clazz"),
        slot(of, "slot"),
        modifiers(of, "modifiers"),
        signature(of, "signature"),
        annotations(of, "annotations"),
        name(of, "name") {}
};

struct ExecutableClass : MemberClass {
  KnownField parameter_types, exception_types, parameter_annotations;

  constexpr explicit ExecutableClass(std::string_view of)
      : MemberClass(of),
        parameter_types(of, "parameterTypes"),
        exception_types(of, "exceptionTypes"),
        parameter_annotations(of, "parameterAnnotations") {}
};

constexpr std::string_view kMethod = "java/lang/reflect/Method", kField = "java/lang/reflect/Field";
constinit ExecutableClass method_class{kMethod};
constinit KnownField method_return_type{kMethod, "returnType"};
constinit KnownField method_annotation_default{kMethod, "annotationDefault"};
constinit ExecutableClass constructor_class{"java/lang/reflect/Constructor"};
constinit MemberClass field_class{kField};
constinit KnownField field_type{kField, "type"};
constinit KnownField field_trusted_final{kField, "trustedFinal"};

constexpr std::string_view kParameter = "java/lang/reflect/Parameter";
constinit KnownClass parameter_class{kParameter};
constinit KnownField parameter_name{kParameter, "name"};
constinit KnownField parameter_modifiers{kParameter, "modifiers"};
constinit KnownField parameter_executable{kParameter, "executable"};
constinit KnownField parameter_index{kParameter, "index"};

constexpr std::string_view kComponent = "java/lang/reflect/RecordComponent";
constinit MemberClass component_class{kComponent};
constinit KnownField component_type{kComponent, "type"};
constinit KnownField component_accessor{kComponent, "accessor"};
constinit KnownField component_type_annotations{kComponent, "typeAnnotations"};

// Makes the object and fills in what comes from the member's table of attributes.
Result<Ref> new_member(Thread& thread, MemberClass& member_class, Declaration declaration) {
  auto [holder, attributes] = declaration;
  const ClassFile& file = *holder.file;
  Class* type = TRY(member_class.type.initialized(thread));
  Root member(thread, TRY(new_instance(thread, *type)));
  member_class.holder.set(member.get(), holder.mirror);
  TRY(set_result(member, member_class.signature,
                 attribute_string(thread, file, file.find_attribute(attributes, "Signature"))));
  TRY(set_result(member, member_class.annotations, annotation_bytes(thread, declaration, kAnnotations)));
  return member.get();
}

Result<Ref> type_mirror(Thread& thread, Class& holder, std::string_view descriptor) {
  return TRY(load_type(thread, *holder.loader, descriptor))->mirror;
}

Result<Ref> parameter_types(Thread& thread, const Method& method) {
  std::vector<Class*> types;
  for (std::string_view type : Parameters(method.descriptor())) {
    types.push_back(TRY(load_type(thread, *method.holder->loader, type)));
  }
  return new_class_array(thread, types);
}

Result<Ref> exception_types(Thread& thread, const Method& method) {
  std::vector<Class*> types;
  auto [version, attributes] = newest_declaration(method);
  Bytes attribute = version.file->find_attribute(attributes, "Exceptions");
  for (size_t at = 2; at + 2 <= attribute.size(); at += 2) {
    types.push_back(TRY(resolve_class(thread, version, read_u16(&attribute[at]))));
  }
  return new_class_array(thread, types);
}

// An array of the objects for the members that `is_listed` accepts, in class-file order.
template <class Member, class Filter>
Result<Ref> list_members(Thread& thread, Class& holder, std::span<Member> members, MemberClass& member_class,
                         bool public_only, Result<Ref> (*reflect)(Thread&, Member&), const Filter& is_listed) {
  if (holder.file != nullptr) TRY(link_class(thread, holder));
  auto wanted = [&](const Member& member) {
    return (!public_only || (member.flags & acc::kPublic) != 0) && is_listed(member);
  };
  int32_t count = 0;
  for (const Member& member : members) count += wanted(member) ? 1 : 0;
  Class* type = TRY(member_class.type.load(thread));
  Root array(thread, TRY(new_object_array(thread, *type, count)));
  size_t next = 0;
  for (Member& member : members) {
    if (wanted(member)) TRY(set_result(array, next++, reflect(thread, member)));
  }
  return array.get();
}

Result<Ref> declared_fields(Thread& thread, Class& type, bool public_only) {
  return list_members(thread, type, type.fields, field_class, public_only, reflect_field,
                      [](const Field& field) { return !field.is_hidden(); });
}

Result<Ref> declared_methods(Thread& thread, Class& type, bool public_only) {
  return list_members(thread, type, type.methods, method_class, public_only, reflect_method,
                      [](const Method& method) { return !method.name().starts_with('<'); });
}

Result<Ref> declared_constructors(Thread& thread, Class& type, bool public_only) {
  return list_members(thread, type, type.methods, constructor_class, public_only, reflect_method,
                      [](const Method& method) { return method.name() == "<init>"; });
}

Result<Ref> method_parameters(Thread& thread, Handle executable) {
  const Method& method = method_of_reflected(executable.get());
  auto [version, attributes] = newest_declaration(method);
  const ClassFile& file = *version.file;
  Bytes attribute = file.find_attribute(attributes, "MethodParameters");
  if (attribute.empty()) return Ref();
  Class* type = TRY(parameter_class.initialized(thread));
  auto count = static_cast<int32_t>((attribute.size() - 1) / 4);
  Root parameters(thread, TRY(new_object_array(thread, *type, count)));
  for (int32_t i = 0; i < count; ++i) {
    const uint8_t* row = &attribute[1 + 4 * i];
    PoolIndex name = read_u16(row);
    // The specification leaves this attribute unchecked until reflection reads it.
    if (name != 0 && file.tag(name) != Tag::Utf8) {
      return throw_new(
          thread, "java/lang/IllegalArgumentException",
          name >= file.pool_size ? "Constant pool index out of bounds" : "Wrong type at constant pool index");
    }
    Root parameter(thread, TRY(new_instance(thread, *type)));
    if (name != 0) TRY(set_result(parameter, parameter_name, new_string(thread, file.utf8(name))));
    parameter_modifiers.set<int32_t>(parameter.get(), read_u16(row + 2));
    parameter_executable.set(parameter.get(), executable.get());
    parameter_index.set(parameter.get(), i);
    parameters->set_element(i, parameter.get());
  }
  return parameters.get();
}

Result<Ref> method_type_annotations(Thread& thread, Ref executable) {
  return annotation_bytes(thread, newest_declaration(method_of_reflected(executable)), kTypeAnnotations);
}

Result<Ref> field_type_annotations(Thread& thread, Ref reflected) {
  return annotation_bytes(thread, newest_declaration(field_of_reflected(reflected)), kTypeAnnotations);
}

Bytes record_attribute(const Class& type) {
  constexpr int kFirstVersion = 60;
  return type.file != nullptr && type.file->major_version >= kFirstVersion ? type.file->attribute("Record") : Bytes();
}

bool is_record(const Class& type) {
  return type.is_final() && type.super != nullptr && type.super->name == "java/lang/Record" &&
         !record_attribute(type).empty();
}

// `row` is a record_component_info.
Result<Ref> new_record_component(Thread& thread, Class& version, const uint8_t* row) {
  Class& record = class_of_mirror(version.mirror);
  const ClassFile& file = *version.file;
  std::string_view name = file.utf8(read_u16(row)), descriptor = file.utf8(read_u16(row + 2));
  Root component(thread, TRY(new_member(thread, component_class, {version, row + 4})));
  TRY(set_result(component, component_class.name, intern_string(thread, name)));
  TRY(set_result(component, component_type, type_mirror(thread, record, descriptor)));
  if (Method* accessor = record.declared_method(name, concat("()", descriptor))) {
    TRY(set_result(component, component_accessor, reflect_method(thread, *accessor)));
  }
  TRY(set_result(component, component_type_annotations,
                 annotation_bytes(thread, {version, row + 4}, kTypeAnnotations)));
  return component.get();
}

Result<Ref> record_components(Thread& thread, Class& record) {
  Class& version = newest_version(record);
  Bytes attribute = record_attribute(version);
  if (attribute.empty()) return Ref();
  TRY(link_class(thread, record));
  Class* type = TRY(component_class.type.load(thread));
  Root components(thread, TRY(new_object_array(thread, *type, read_u16(attribute.data()))));
  const uint8_t* row = attribute.data() + 2;
  for (int32_t i = 0; i < components->length(); ++i) {
    TRY(set_result(components, i, new_record_component(thread, version, row)));
    const uint8_t* attributes = row + 4;
    row = attributes + 2;
    for (Attribute inner : Attributes(attributes)) row = inner.body.data() + inner.body.size();
  }
  return components.get();
}

}  // namespace

Result<Ref> reflect_method(Thread& thread, Method& method) {
  bool is_constructor = method.name().starts_with('<');
  ExecutableClass& fields = is_constructor ? constructor_class : method_class;
  Class& holder = *method.holder;
  Declaration declaration = newest_declaration(method);
  Root member(thread, TRY(new_member(thread, fields, declaration)));
  fields.slot.set<int32_t>(member.get(), method.index);
  fields.modifiers.set<int32_t>(member.get(), method.flags & kMethodModifiers);
  TRY(set_result(member, fields.parameter_types, parameter_types(thread, method)));
  if (!is_constructor) {
    TRY(set_result(member, fields.name, intern_string(thread, method.name())));
    TRY(set_result(member, method_return_type, type_mirror(thread, holder, return_type(method.descriptor()))));
    TRY(set_result(member, method_annotation_default, annotation_bytes(thread, declaration, "AnnotationDefault")));
  }
  TRY(set_result(member, fields.exception_types, exception_types(thread, method)));
  TRY(set_result(member, fields.parameter_annotations,
                 annotation_bytes(thread, declaration, "RuntimeVisibleParameterAnnotations")));
  return member.get();
}

Result<Ref> reflect_field(Thread& thread, Field& field) {
  Class& holder = *field.holder;
  Root member(thread, TRY(new_member(thread, field_class, newest_declaration(field))));
  field_class.slot.set<int32_t>(member.get(), field.index);
  field_class.modifiers.set<int32_t>(member.get(), field.flags & kFieldModifiers);
  field_trusted_final.set(member.get(), is_trusted_final(field));
  TRY(set_result(member, field_class.name, intern_string(thread, field.name())));
  TRY(set_result(member, field_type, type_mirror(thread, holder, field.descriptor())));
  return member.get();
}

Method& method_of_reflected(Ref method_or_constructor) {
  bool is_method = class_of(method_or_constructor).name.size() == kMethod.size();
  MemberClass& fields = is_method ? method_class : constructor_class;
  return class_of_mirror(fields.holder.get(method_or_constructor))
      .methods[fields.slot.get<int32_t>(method_or_constructor)];
}

Field& field_of_reflected(Ref field) {
  return class_of_mirror(field_class.holder.get(field)).fields[field_class.slot.get<int32_t>(field)];
}

bool is_trusted_final(const Field& field) {
  return field.is_final() && (field.is_static() || field.holder->is_hidden || is_record(*field.holder));
}

Result<Ref> annotation_bytes(Thread& thread, Declaration declaration, std::string_view attribute_name) {
  Bytes attribute = declaration.version.file->find_attribute(declaration.attributes, attribute_name);
  if (attribute.data() == nullptr) return Ref();
  std::vector<uint8_t> translated;
  if (is_version(declaration.version))
    attribute = translated = annotations_for_reflection(declaration.version, attribute_name, attribute);
  Ref array = TRY(new_primitive_array(thread, Kind::Byte, static_cast<int32_t>(attribute.size())));
  std::memcpy(array.elements<uint8_t>(), attribute.data(), attribute.size());
  return array;
}

Result<Ref> attribute_string(Thread& thread, const ClassFile& file, Bytes attribute) {
  // Old class versions may use the name of an attribute that the parser does not check for them.
  if (attribute.size() != 2 || file.tag(read_u16(attribute.data())) != Tag::Utf8) return Ref();
  return intern_string(thread, file.utf8(read_u16(attribute.data())));
}

Result<Ref> new_class_array(Thread& thread, std::span<Class* const> classes) {
  Ref array = TRY(new_object_array(thread, *core.class_class, static_cast<int32_t>(classes.size())));
  for (size_t i = 0; i < classes.size(); ++i) array.set_element(i, classes[i]->mirror);
  return array;
}

Result<void> set_result(Handle object, KnownField& field, Result<Ref> value) {
  field.set(object.get(), TRY(value));
  return {};
}

Result<void> set_result(Handle array, size_t index, Result<Ref> value) {
  array->set_element(index, TRY(value));
  return {};
}

JVM_ENTRY jobject JVM_GetClassDeclaredFields(JNIEnv* env, jclass type, jboolean public_only) {
  return enter(env, declared_fields, type, public_only != 0);
}
JVM_ENTRY jobject JVM_GetClassDeclaredMethods(JNIEnv* env, jclass type, jboolean public_only) {
  return enter(env, declared_methods, type, public_only != 0);
}
JVM_ENTRY jobject JVM_GetClassDeclaredConstructors(JNIEnv* env, jclass type, jboolean public_only) {
  return enter(env, declared_constructors, type, public_only != 0);
}
JVM_ENTRY jobject JVM_GetMethodParameters(JNIEnv* env, jobject executable) {
  return enter(env, method_parameters, executable);
}
JVM_ENTRY jobject JVM_GetMethodTypeAnnotations(JNIEnv* env, jobject executable) {
  return enter(env, method_type_annotations, executable);
}
JVM_ENTRY jobject JVM_GetFieldTypeAnnotations(JNIEnv* env, jobject field) {
  return enter(env, field_type_annotations, field);
}
JVM_ENTRY jobject JVM_GetRecordComponents(JNIEnv* env, jclass type) { return enter(env, record_components, type); }
JVM_ENTRY jboolean JVM_IsRecord(JNIEnv* env, jclass type) {
  return in_vm<jboolean>(env, [&](Thread& /*thread*/) { return is_record(class_of_mirror(type)); });
}

}  // namespace ijen
