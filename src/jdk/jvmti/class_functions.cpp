// What agents may ask about classes, methods and objects.
#include "base/text.h"
#include "heap/identity_hash.h"
#include "heap/object_layout.h"
#include "jdk/jvmti/environment.h"
#include "jdk/reflection.h"
#include "runtime/class_loader.h"
#include "runtime/class_versions.h"
#include "runtime/inner_classes.h"
#include "runtime/known.h"
#include "runtime/module.h"
#include "runtime/redefinition.h"

namespace ijen::jvmti {
namespace {

// These two adapt `jvmtiError function(Thread&, subject, rest...)`.
template <auto kFunction, class... Types>
jvmtiError about_class(jvmtiEnv* /*env*/, jclass mirror, Types... rest) {
  return in_started_vm([&](Thread& thread) {
    Class* type = class_if_valid(mirror);
    return type != nullptr ? kFunction(thread, *type, rest...) : JVMTI_ERROR_INVALID_CLASS;
  });
}

template <auto kFunction, class... Types>
jvmtiError about_method(jvmtiEnv* /*env*/, jmethodID id, Types... rest) {
  if (id == nullptr) return JVMTI_ERROR_INVALID_METHODID;
  return in_started_vm([&](Thread& thread) { return kFunction(thread, *reinterpret_cast<Method*>(id), rest...); });
}

jclass reference_to(Thread& thread, const Class& type) {
  return static_cast<jclass>(new_local_reference(thread, type.mirror));
}

std::string descriptor_of(const Class& type) {
  if (type.is_array()) return '[' + descriptor_of(*type.component);
  if (type.is_primitive()) {
    for (char letter : std::string_view("ZBCSIFJDV")) {
      if (kind_of({&letter, 1}) == type.kind) return {letter};
    }
  }
  std::string name(type.name);
  if (type.is_hidden) name[name.rfind('+')] = '.';
  return concat('L', name, ';');
}

// An agent may pass null for a text that it does not want.
jvmtiError offer_text(char** place, std::string_view text) {
  return place != nullptr ? give_text(place, text) : JVMTI_ERROR_NONE;
}

jvmtiError offer_generic_signature(char** place, const ClassFile* file, const uint8_t* attributes) {
  Bytes signature = file != nullptr ? file->find_attribute(attributes, "Signature") : Bytes();
  if (place != nullptr) *place = nullptr;
  if (signature.size() != 2 || file->tag(read_u16(signature.data())) != Tag::Utf8) return JVMTI_ERROR_NONE;
  return offer_text(place, file->utf8(read_u16(signature.data())));
}

jvmtiError class_signature(Thread& /*thread*/, Class& type, char** signature, char** generic) {
  if (jvmtiError error = offer_text(signature, descriptor_of(type))) return error;
  const ClassFile* file = newest_version(type).file;
  return offer_generic_signature(generic, file, file != nullptr ? file->attributes() : nullptr);
}

jvmtiError class_status(Thread& /*thread*/, Class& type, jint* place) {
  if (type.file == nullptr)
    return give(place, type.is_array() ? JVMTI_CLASS_STATUS_ARRAY : JVMTI_CLASS_STATUS_PRIMITIVE);
  ClassState state = type.state;
  return give(place, (state != ClassState::Loaded ? JVMTI_CLASS_STATUS_VERIFIED | JVMTI_CLASS_STATUS_PREPARED : 0) |
                         (state == ClassState::Initialized ? JVMTI_CLASS_STATUS_INITIALIZED : 0) |
                         (state == ClassState::Failed ? JVMTI_CLASS_STATUS_ERROR : 0));
}

jvmtiError source_file(Thread& /*thread*/, Class& type, char** place) {
  const ClassFile* file = newest_version(type).file;
  Bytes attribute = file != nullptr ? file->attribute("SourceFile") : Bytes();
  return attribute.empty() ? JVMTI_ERROR_ABSENT_INFORMATION : give_text(place, file->utf8(read_u16(attribute.data())));
}

jvmtiError modifiers(Thread& /*thread*/, Class& type, jint* place) { return give(place, class_modifiers(type)); }
jvmtiError is_interface(Thread& /*thread*/, Class& type, jboolean* place) { return give(place, type.is_interface()); }
jvmtiError is_array(Thread& /*thread*/, Class& type, jboolean* place) { return give(place, type.is_array()); }
jvmtiError may_change(Thread& /*thread*/, Class& type, jboolean* place) { return give(place, is_modifiable(type)); }

jvmtiError loader_of(Thread& thread, Class& type, jobject* place) {
  return give(place, new_local_reference(thread, type.loader->java_loader()));
}

jvmtiError methods_of(Thread& /*thread*/, Class& type, jint* count, jmethodID** place) {
  if (type.state == ClassState::Loaded) return JVMTI_ERROR_CLASS_NOT_PREPARED;
  std::vector<jmethodID> ids;
  for (Method& method : type.methods) ids.push_back(reinterpret_cast<jmethodID>(&method));
  return give_all(count, place, ids);
}

jvmtiError interfaces_of(Thread& thread, Class& type, jint* count, jclass** place) {
  std::vector<jclass> mirrors;
  if (type.file != nullptr) {
    for (const Class* interface : type.interfaces) mirrors.push_back(reference_to(thread, *interface));
  }
  return give_all(count, place, mirrors);
}

jvmtiError method_name(Thread& /*thread*/, Method& method, char** name, char** descriptor, char** generic) {
  if (jvmtiError error = offer_text(name, method.name())) return error;
  if (jvmtiError error = offer_text(descriptor, method.descriptor())) return error;
  Declaration declaration = newest_declaration(method);
  return offer_generic_signature(generic, declaration.version.file, declaration.attributes);
}

jvmtiError declaring_class(Thread& thread, Method& method, jclass* place) {
  return give(place, reference_to(thread, *method.holder));
}

jvmtiError method_modifiers(Thread& /*thread*/, Method& method, jint* place) {
  return give(place, method.flags & kMethodModifiers);
}

jvmtiError is_native(Thread& /*thread*/, Method& method, jboolean* place) {
  return give(place, (method.flags & acc::kNative) != 0);
}

// The table of the version that the id names: an id from a stack trace goes with that frame's location.
jvmtiError line_numbers(Thread& /*thread*/, Method& method, jint* count, jvmtiLineNumberEntry** place) {
  if (method.kind == MethodKind::Native) return JVMTI_ERROR_NATIVE_METHOD;
  if (method.kind != MethodKind::Bytecode) return JVMTI_ERROR_ABSENT_INFORMATION;
  std::vector<jvmtiLineNumberEntry> rows;
  for (auto [name, body] : Attributes(method.origin().file->whole_code(method.code()).attributes())) {
    if (method.origin().file->utf8(name) != "LineNumberTable") continue;
    for (size_t at = 2; at < body.size(); at += 4) rows.push_back({read_u16(&body[at]), read_u16(&body[at + 2])});
  }
  return rows.empty() ? JVMTI_ERROR_ABSENT_INFORMATION : give_all(count, place, rows);
}

// Null `initiator` asks for the classes of all loaders.
jvmtiError list_classes(Thread& thread, const ClassLoader* initiator, jint* count, jclass** place) {
  std::vector<jclass> mirrors;
  for_each_group([&](ClassGroup& group) {
    for (const Class* type = group.newest_class(); type != nullptr; type = type->next_in_group) {
      const Class& element = type->element_type();
      bool is_listed =
          initiator == nullptr || element.is_primitive() || initiator->find_loaded(element.name) == &element;
      if (is_listed && !type->is_primitive()) mirrors.push_back(reference_to(thread, *type));
    }
  });
  return give_all(count, place, mirrors);
}

jvmtiError named_module(jvmtiEnv* /*env*/, jobject loader, const char* package_name, jobject* place) {
  if (package_name == nullptr) return JVMTI_ERROR_NULL_POINTER;
  return in_started_vm([&](Thread& thread) {
    const Package* package = ClassLoader::of(ref_of(loader)).find_package(package_name);
    bool is_named = package != nullptr && package->module->is_named();
    return give(place, new_local_reference(thread, is_named ? package->module->java_module() : Ref()));
  });
}

jvmtiError object_size(jvmtiEnv* /*env*/, jobject object, jlong* place) {
  return in_started_vm([&](Thread& /*thread*/) {
    Ref measured = ref_of(object);
    if (!measured) return JVMTI_ERROR_INVALID_OBJECT;
    return give(place, &class_of(measured) == core.class_class ? size_of_mirror(measured) : size_of(measured));
  });
}

jvmtiError object_hash(jvmtiEnv* /*env*/, jobject object, jint* place) {
  return in_started_vm([&](Thread& /*thread*/) {
    return ref_of(object) ? give(place, identity_hash(ref_of(object))) : JVMTI_ERROR_INVALID_OBJECT;
  });
}

}  // namespace

Class* class_if_valid(jclass mirror) {
  return is_instance(ref_of(mirror), *core.class_class) ? &class_of_mirror(mirror) : nullptr;
}

void add_class_functions(Functions& table) {
  table.GetLoadedClasses = [](jvmtiEnv*, jint* count, jclass** place) {
    return in_started_vm([&](Thread& thread) { return list_classes(thread, nullptr, count, place); });
  };
  table.GetClassLoaderClasses = [](jvmtiEnv*, jobject loader, jint* count, jclass** place) {
    return in_started_vm(
        [&](Thread& thread) { return list_classes(thread, &ClassLoader::of(ref_of(loader)), count, place); });
  };
  table.GetNamedModule = named_module;
  table.GetClassSignature = about_class<class_signature>;
  table.GetClassStatus = about_class<class_status>;
  table.GetSourceFileName = about_class<source_file>;
  table.GetClassModifiers = about_class<modifiers>;
  table.IsInterface = about_class<is_interface>;
  table.IsArrayClass = about_class<is_array>;
  table.IsModifiableClass = about_class<may_change>;
  table.GetClassLoader = about_class<loader_of>;
  table.GetClassMethods = about_class<methods_of>;
  table.GetImplementedInterfaces = about_class<interfaces_of>;
  table.GetMethodName = about_method<method_name>;
  table.GetMethodDeclaringClass = about_method<declaring_class>;
  table.GetMethodModifiers = about_method<method_modifiers>;
  table.IsMethodNative = about_method<is_native>;
  table.GetLineNumberTable = about_method<line_numbers>;
  table.GetObjectSize = object_size;
  table.GetObjectHashCode = object_hash;
}

}  // namespace ijen::jvmti
