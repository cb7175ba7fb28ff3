// The natives of java.lang.Class that only ask about a class.
#include <vector>

#include "base/jdk_version.h"
#include "base/options.h"
#include "jdk/builtins.h"
#include "jdk/entry.h"
#include "jdk/reflection.h"
#include "jdk/reflection_builtins.h"
#include "runtime/allocation.h"
#include "runtime/class_loader.h"
#include "runtime/constant_pool.h"
#include "runtime/exceptions.h"
#include "runtime/inner_classes.h"
#include "runtime/mirror.h"
#include "runtime/stack_trace.h"
#include "runtime/strings.h"

namespace ijen {
namespace {

constexpr std::string_view kClass = "java/lang/Class";
constinit KnownField class_signers{kClass, "signers"};

constexpr std::string_view kDirectives = "java/lang/AssertionStatusDirectives";
constinit KnownClass directives_class{kDirectives};
constinit KnownField directive_classes{kDirectives, "classes"};
constinit KnownField directive_class_enabled{kDirectives, "classEnabled"};
constinit KnownField directive_packages{kDirectives, "packages"};
constinit KnownField directive_package_enabled{kDirectives, "packageEnabled"};
constinit KnownField directive_default{kDirectives, "deflt"};

bool has_instance(Thread& /*thread*/, Ref mirror, Ref object) { return is_instance(object, class_of_mirror(mirror)); }
bool is_interface(Thread& /*thread*/, Ref mirror) { return class_of_mirror(mirror).is_interface(); }
bool is_array(Thread& /*thread*/, Ref mirror) { return class_of_mirror(mirror).is_array(); }
bool is_primitive(Thread& /*thread*/, Ref mirror) { return class_of_mirror(mirror).is_primitive(); }
bool is_hidden(Thread& /*thread*/, Ref mirror) { return class_of_mirror(mirror).is_hidden; }
int32_t modifiers(Thread& /*thread*/, Ref mirror) { return class_modifiers(class_of_mirror(mirror)); }
Result<Ref> name_of(Thread& thread, Ref mirror) { return class_name_string(thread, class_of_mirror(mirror)); }

Result<bool> is_assignable_from(Thread& thread, Ref mirror, Ref other_mirror) {
  if (!other_mirror) return throw_null_pointer(thread);
  const Class &type = class_of_mirror(mirror), &other = class_of_mirror(other_mirror);
  return type.is_primitive() || other.is_primitive() ? &type == &other : other.is_subtype_of(type);
}

Ref superclass(Thread& /*thread*/, Ref mirror) {
  const Class& type = class_of_mirror(mirror);
  return type.is_interface() || type.is_primitive() || type.super == nullptr ? Ref() : type.super->mirror;
}

int32_t access_flags(Thread& /*thread*/, Ref mirror) {
  Class& type = class_of_mirror(mirror);
  return type.file != nullptr ? type.flags & ~acc::kModule : class_modifiers(type);
}

int32_t file_version(Thread& /*thread*/, Class& type) {
  if (type.file == nullptr) return jdk_version.newest_class_version();
  return type.file->minor_version << 16 | type.file->major_version;
}

Result<Ref> interfaces(Thread& thread, Class& type) {
  if (type.is_array()) return new_class_array(thread, std::vector{core.cloneable, core.serializable});
  return new_class_array(thread, std::vector<Class*>(type.interfaces.begin(), type.interfaces.end()));
}

Bytes class_attribute(const Class& type, std::string_view name) {
  return type.file != nullptr ? type.file->attribute(name) : Bytes();
}

Result<Ref> generic_signature(Thread& thread, Class& type) {
  if (type.file == nullptr) return Ref();
  const ClassFile& file = *newest_version(type).file;
  return attribute_string(thread, file, file.attribute("Signature"));
}

Result<Ref> raw_attribute(Thread& thread, Class& type, std::string_view name) {
  Class& version = newest_version(type);
  if (class_attribute(version, name).data() == nullptr) return Ref();
  return annotation_bytes(thread, {version, version.file->attributes()}, name);
}

Result<Ref> signers(Thread& thread, Class& type) {
  Root kept(thread, class_signers.get(type.element_type().mirror));
  return kept ? clone_object(thread, kept) : Ref();
}

void set_signers(Thread& /*thread*/, Class& type, Ref array) {
  if (type.file != nullptr) class_signers.set(type.mirror, array);
}

Result<Ref> protection_domain(Thread& thread, Ref mirror) {
  if (!mirror) return throw_null_pointer(thread);
  return protection_domain_of(class_of_mirror(mirror).element_type());
}

Result<Ref> declared_classes(Thread& thread, Class& type) {
  return new_class_array(thread, TRY(member_classes(thread, type)));
}

Result<Ref> declaring_mirror(Thread& thread, Class& type) {
  Class* outer = TRY(declaring_class(thread, type));
  return outer != nullptr ? outer->mirror : Ref();
}

Result<Ref> simple_binary_name(Thread& thread, Class& type) {
  std::string_view name = simple_name(type);
  return name.data() != nullptr ? intern_string(thread, name) : Ref();
}

// The enclosing class, then the name and descriptor of the method unless an initializer encloses the class.
Result<Ref> enclosing_method(Thread& thread, Class& type) {
  constexpr int kFirstVersion = 49;
  Bytes attribute = class_attribute(type, "EnclosingMethod");
  if (attribute.empty() || type.file->major_version < kFirstVersion) return Ref();
  Class* enclosing = TRY(resolve_class(thread, type, read_u16(attribute.data())));
  Root info(thread, TRY(new_object_array(thread, *core.object, 3)));
  info->set_element(0, enclosing->mirror);
  if (PoolIndex method = read_u16(attribute.data() + 2); method != 0) {
    const uint8_t* name_and_type = type.file->entry(method);
    TRY(set_result(info, 1, new_string(thread, type.file->utf8(read_u16(name_and_type)))));
    TRY(set_result(info, 2, new_string(thread, type.file->utf8(read_u16(name_and_type + 2)))));
  }
  return info.get();
}

// Those that cannot be loaded are left out.
Result<Ref> permitted_subclasses(Thread& thread, Class& type) {
  constexpr int kFirstVersion = 61;
  Bytes attribute = class_attribute(type, "PermittedSubclasses");
  if (attribute.empty() || type.file->major_version < kFirstVersion) return Ref();
  std::vector<Class*> permitted;
  for (size_t at = 2; at < attribute.size(); at += 2) {
    Result<Class*> subclass = resolve_class(thread, type, read_u16(&attribute[at]));
    if (!subclass.ok()) {
      if (exception_is(thread, "java/lang/VirtualMachineError")) return Thrown{};
      take_exception(thread);
    } else if (!subclass.value()->is_array()) {
      permitted.push_back(subclass.value());
    }
  }
  return new_class_array(thread, permitted);
}

// A directive for the class wins, then the one for the longest enclosing package, then the default.
bool desired_assertion_status(Thread& /*thread*/, Ref mirror) {
  const Class& type = class_of_mirror(mirror);
  if (type.file == nullptr) return false;
  bool enabled = type.loader->is_boot() ? options.system_assertions : options.user_assertions;
  if (options.assertion_directives.empty()) return enabled;
  std::string name = type.java_name();
  size_t best = 0;
  for (const AssertionDirective& directive : options.assertion_directives) {
    size_t length = directive.name.size();
    bool encloses =
        length == 0 ? name.find('.') == std::string::npos : name.starts_with(directive.name) && name[length] == '.';
    if ((directive.is_package ? encloses : directive.name == name) && length >= best) {
      best = length;
      enabled = directive.enabled;
    }
  }
  return enabled;
}

Result<void> list_directives(Thread& thread, Handle result, bool packages, KnownField& names_field,
                             KnownField& enabled_field) {
  std::vector<const AssertionDirective*> chosen;
  for (const AssertionDirective& directive : options.assertion_directives) {
    if (directive.is_package == packages) chosen.push_back(&directive);
  }
  auto count = static_cast<int32_t>(chosen.size());
  Root names(thread, TRY(new_object_array(thread, *core.string, count)));
  Root enabled(thread, TRY(new_primitive_array(thread, Kind::Boolean, count)));
  for (int32_t i = 0; i < count; ++i) {
    TRY(set_result(names, i, new_string(thread, chosen[i]->name)));
    enabled->elements<bool>()[i] = chosen[i]->enabled;
  }
  names_field.set(result.get(), names.get());
  enabled_field.set(result.get(), enabled.get());
  return {};
}

Result<Ref> assertion_directives(Thread& thread) {
  Class* type = TRY(directives_class.initialized(thread));
  Root result(thread, TRY(new_instance(thread, *type)));
  TRY(list_directives(thread, result, false, directive_classes, directive_class_enabled));
  TRY(list_directives(thread, result, true, directive_packages, directive_package_enabled));
  directive_default.set(result.get(), options.user_assertions);
  return result.get();
}

constexpr std::string_view kArray = "java/lang/reflect/Array";
constexpr Builtin kBuiltins[] = {
    {kClass, "isInstance", {}, builtin<has_instance>},
    {kClass, "isAssignableFrom", {}, builtin<is_assignable_from>},
    {kClass, "isInterface", {}, builtin<is_interface>},
    {kClass, "isArray", {}, builtin<is_array>},
    {kClass, "isPrimitive", {}, builtin<is_primitive>},
    {kClass, "isHidden", {}, builtin<is_hidden>},
    {kClass, "getModifiers", {}, builtin<modifiers>},
    {kClass, "getSuperclass", {}, builtin<superclass>},
    {kClass, "initClassName", {}, builtin<name_of>},
    {kClass, "desiredAssertionStatus0", {}, builtin<desired_assertion_status>},
    {"jdk/internal/reflect/Reflection", "getClassAccessFlags", {}, builtin<access_flags>},
    {kArray, "getLength", {}, builtin<reflective_array_length>},
    {kArray, "get", {}, builtin<reflective_array_get>},
    {kArray, "set", {}, builtin<reflective_array_set>},
    {kArray, "getBoolean", {}, reflective_primitive_get},
    {kArray, "getByte", {}, reflective_primitive_get},
    {kArray, "getChar", {}, reflective_primitive_get},
    {kArray, "getShort", {}, reflective_primitive_get},
    {kArray, "getInt", {}, reflective_primitive_get},
    {kArray, "getLong", {}, reflective_primitive_get},
    {kArray, "getFloat", {}, reflective_primitive_get},
    {kArray, "getDouble", {}, reflective_primitive_get},
    {kArray, "setBoolean", {}, reflective_primitive_set},
    {kArray, "setByte", {}, reflective_primitive_set},
    {kArray, "setChar", {}, reflective_primitive_set},
    {kArray, "setShort", {}, reflective_primitive_set},
    {kArray, "setInt", {}, reflective_primitive_set},
    {kArray, "setLong", {}, reflective_primitive_set},
    {kArray, "setFloat", {}, reflective_primitive_set},
    {kArray, "setDouble", {}, reflective_primitive_set},
    {kArray, "newArray", {}, builtin<reflective_new_array>},
    {"jdk/internal/reflect/NativeMethodAccessorImpl", "invoke0", {}, builtin<reflective_invoke>},
    {"jdk/internal/reflect/NativeConstructorAccessorImpl", "newInstance0", {}, builtin<reflective_construct>},
    {"jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor", "invoke0", {}, builtin<reflective_invoke>},
    {"jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor",
     "newInstance0",
     {},
     builtin<reflective_construct>},
};

}  // namespace

std::span<const Builtin> reflection_builtins() { return kBuiltins; }

JVM_ENTRY jboolean JVM_IsInterface(JNIEnv* env, jclass type) { return enter<jboolean>(env, is_interface, type); }
JVM_ENTRY jboolean JVM_IsArrayClass(JNIEnv* env, jclass type) { return enter<jboolean>(env, is_array, type); }
JVM_ENTRY jboolean JVM_IsPrimitiveClass(JNIEnv* env, jclass type) { return enter<jboolean>(env, is_primitive, type); }
JVM_ENTRY jboolean JVM_IsHiddenClass(JNIEnv* env, jclass type) { return enter<jboolean>(env, is_hidden, type); }
JVM_ENTRY jint JVM_GetClassModifiers(JNIEnv* env, jclass type) { return enter<jint>(env, modifiers, type); }
JVM_ENTRY jint JVM_GetClassAccessFlags(JNIEnv* env, jclass type) { return enter<jint>(env, access_flags, type); }
JVM_ENTRY jint JVM_GetClassFileVersion(JNIEnv* env, jclass type) { return enter<jint>(env, file_version, type); }
JVM_ENTRY jobject JVM_InitClassName(JNIEnv* env, jclass type) { return enter(env, name_of, type); }
JVM_ENTRY jobject JVM_GetClassInterfaces(JNIEnv* env, jclass type) { return enter(env, interfaces, type); }
JVM_ENTRY jobject JVM_GetClassSignature(JNIEnv* env, jclass type) { return enter(env, generic_signature, type); }
JVM_ENTRY jobject JVM_GetClassAnnotations(JNIEnv* env, jclass type) {
  return enter(env, raw_attribute, type, "RuntimeVisibleAnnotations");
}
JVM_ENTRY jobject JVM_GetClassTypeAnnotations(JNIEnv* env, jclass type) {
  return enter(env, raw_attribute, type, "RuntimeVisibleTypeAnnotations");
}
JVM_ENTRY jobject JVM_GetClassSigners(JNIEnv* env, jclass type) { return enter(env, signers, type); }
JVM_ENTRY void JVM_SetClassSigners(JNIEnv* env, jclass type, jobject array) {
  enter<void>(env, set_signers, type, array);
}
JVM_ENTRY jobject JVM_GetProtectionDomain(JNIEnv* env, jclass type) { return enter(env, protection_domain, type); }
JVM_ENTRY jobject JVM_GetDeclaredClasses(JNIEnv* env, jclass type) { return enter(env, declared_classes, type); }
JVM_ENTRY jobject JVM_GetDeclaringClass(JNIEnv* env, jclass type) { return enter(env, declaring_mirror, type); }
JVM_ENTRY jobject JVM_GetSimpleBinaryName(JNIEnv* env, jclass type) { return enter(env, simple_binary_name, type); }
JVM_ENTRY jobject JVM_GetEnclosingMethodInfo(JNIEnv* env, jclass type) { return enter(env, enclosing_method, type); }
JVM_ENTRY jobject JVM_GetPermittedSubclasses(JNIEnv* env, jclass type) {
  return enter(env, permitted_subclasses, type);
}
JVM_ENTRY jboolean JVM_DesiredAssertionStatus(JNIEnv* env, jclass /*unused*/, jclass type) {
  return enter<jboolean>(env, desired_assertion_status, type);
}
JVM_ENTRY jobject JVM_AssertionStatusDirectives(JNIEnv* env, jclass /*unused*/) {
  return enter(env, assertion_directives);
}

}  // namespace ijen
