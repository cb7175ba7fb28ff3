// The JVM_* functions that find and define classes.
#include <vector>

#include "base/text.h"
#include "jdk/native_interface.h"
#include "runtime/access.h"
#include "runtime/allocation.h"
#include "runtime/class_loader.h"
#include "runtime/constant_pool.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"
#include "runtime/strings.h"

namespace ijen {
namespace {

// The flags of JVM_LookupDefineClass.
constexpr int kNestmate = 1, kHidden = 2, kStrong = 4, kVmAnnotations = 8;

std::string_view text_or_empty(const char* text) { return text != nullptr ? text : ""; }
Ref mirror_or_null(const Class* type) { return type != nullptr ? type->mirror : Ref(); }

Bytes bytes_of(const jbyte* buffer, jsize length) {
  return {reinterpret_cast<const uint8_t*>(buffer), static_cast<size_t>(length)};
}

Result<Ref> mirror_when_ready(Thread& thread, Class& type, jboolean initialize) {
  if (initialize) TRY(initialize_class(thread, type));
  return type.mirror;
}

// Never loads: the array class is made only if its element is there.
Result<Class*> find_loaded(Thread& thread, ClassLoader& loader, std::string_view name) {
  size_t dimensions = name.find_first_not_of('[');
  if (dimensions == 0 || dimensions == std::string_view::npos) return loader.find_loaded(name);
  std::string_view element = name.substr(dimensions);
  if (element.size() > 2 && loader.find_loaded(class_name_of(element)) == nullptr) return nullptr;
  return load_class_if_present(thread, loader, name);
}

// A listed member that cannot be loaded, or that has another host, is left out.
Result<std::vector<Class*>> nest_members(Thread& thread, Class& host) {
  std::vector<Class*> members{&host};
  Bytes listed = host.file != nullptr && !host.is_hidden ? host.file->attribute("NestMembers") : Bytes();
  for (size_t at = 2; at < listed.size(); at += 2) {
    Result<Class*> member = resolve_class(thread, host, read_u16(&listed[at]));
    if (!member.ok()) {
      if (exception_is(thread, "java/lang/VirtualMachineError")) return Thrown{};
      take_exception(thread);
    } else if (TRY(nest_host(thread, *member.value())) == &host) {
      members.push_back(member.value());
    }
  }
  return members;
}

}  // namespace

JVM_ENTRY jclass JVM_DefineClassWithSource(JNIEnv* env, const char* name, jobject loader, const jbyte* buffer,
                                           jsize length, jobject protection_domain, const char* source) {
  return in_vm<jclass>(env, [&](Thread& thread) -> Result<Ref> {
    ClassDefinition definition{.name = text_or_empty(name),
                               .bytes = bytes_of(buffer, length),
                               .protection_domain = handle_of(protection_domain),
                               .source = source != nullptr ? source : "__JVM_DefineClass__"};
    return TRY(define_class(thread, ClassLoader::of(ref_of(loader)), definition))->mirror;
  });
}

JVM_ENTRY jclass JVM_DefineClass(JNIEnv* env, const char* name, jobject loader, const jbyte* buffer, jsize length,
                                 jobject protection_domain) {
  return JVM_DefineClassWithSource(env, name, loader, buffer, length, protection_domain, nullptr);
}

JVM_ENTRY jclass JVM_LookupDefineClass(JNIEnv* env, jclass lookup, const char* name, const jbyte* buffer, jsize length,
                                       jobject protection_domain, jboolean initialize, int flags, jobject class_data) {
  return in_vm<jclass>(env, [&](Thread& thread) -> Result<Ref> {
    Class& neighbour = class_of_mirror(lookup);
    ClassDefinition definition{.name = text_or_empty(name),
                               .bytes = bytes_of(buffer, length),
                               .protection_domain = handle_of(protection_domain),
                               .class_data = handle_of(class_data),
                               .source = "__JVM_LookupDefineClass__",
                               .hidden = (flags & kHidden) != 0,
                               .weak = (flags & (kHidden | kStrong)) == kHidden,
                               .privileged = (flags & kVmAnnotations) != 0};
    if ((flags & kNestmate) != 0) definition.nest_host = TRY(nest_host(thread, neighbour));
    Class& type = *TRY(define_class(thread, *neighbour.loader, definition));
    Root mirror(thread, type.mirror);  // Nothing else keeps a weak class yet.
    TRY(link_class(thread, type));
    return mirror_when_ready(thread, type, initialize);
  });
}

JVM_ENTRY jclass JVM_FindClassFromBootLoader(JNIEnv* env, const char* name) {
  return in_vm<jclass>(env, [&](Thread& thread) -> Result<Ref> {
    return mirror_or_null(TRY(load_class_if_present(thread, ClassLoader::boot(), text_or_empty(name))));
  });
}

JVM_ENTRY jclass JVM_FindClassFromCaller(JNIEnv* env, const char* name, jboolean initialize, jobject loader,
                                         jclass caller) {
  return in_vm<jclass>(env, [&](Thread& thread) -> Result<Ref> {
    Class* type = TRY(load_class_if_present(thread, ClassLoader::of(ref_of(loader)), text_or_empty(name)));
    if (type == nullptr) return throw_new(thread, "java/lang/ClassNotFoundException", text_or_empty(name));
    if (caller != nullptr)
      TRY(check_package_access(thread, class_of_mirror(caller), ClassLoader::of(ref_of(loader)), *type));
    return mirror_when_ready(thread, *type, initialize);
  });
}

JVM_ENTRY jclass JVM_FindClassFromClass(JNIEnv* env, const char* name, jboolean initialize, jclass from) {
  return in_vm<jclass>(env, [&](Thread& thread) -> Result<Ref> {
    ClassLoader& loader = from != nullptr ? *class_of_mirror(from).loader : ClassLoader::boot();
    return mirror_when_ready(thread, *TRY(load_class(thread, loader, text_or_empty(name))), initialize);
  });
}

JVM_ENTRY jclass JVM_FindLoadedClass(JNIEnv* env, jobject loader, jstring name) {
  return in_vm<jclass>(env, [&](Thread& thread) -> Result<Ref> {
    if (name == nullptr) return Ref();
    std::string internal_name = to_utf8(ref_of(name));
    for (char& c : internal_name) c = c == '.' ? '/' : c;
    return mirror_or_null(TRY(find_loaded(thread, ClassLoader::of(ref_of(loader)), internal_name)));
  });
}

JVM_ENTRY jclass JVM_FindPrimitiveClass(JNIEnv* env, const char* name) {
  return in_vm<jclass>(env, [&](Thread& thread) -> Result<Ref> {
    for (char letter : std::string_view("ZBCSIFJDV")) {
      Class& type = primitive_class(kind_of({&letter, 1}));
      if (type.name == name) return type.mirror;
    }
    return throw_new(thread, "java/lang/ClassNotFoundException", name);
  });
}

JVM_ENTRY jclass JVM_GetNestHost(JNIEnv* env, jclass type) {
  return in_vm<jclass>(
      env, [&](Thread& thread) -> Result<Ref> { return TRY(nest_host(thread, class_of_mirror(type)))->mirror; });
}

JVM_ENTRY jobjectArray JVM_GetNestMembers(JNIEnv* env, jclass type) {
  return in_vm<jobjectArray>(env, [&](Thread& thread) -> Result<Ref> {
    Class& host = *TRY(nest_host(thread, class_of_mirror(type)));
    std::vector<Class*> members = TRY(nest_members(thread, host));
    Ref array = TRY(new_object_array(thread, *core.class_class, static_cast<int32_t>(members.size())));
    for (size_t i = 0; i < members.size(); ++i) array.set_element(i, members[i]->mirror);
    return array;
  });
}

JVM_ENTRY jboolean JVM_AreNestMates(JNIEnv* env, jclass first, jclass second) {
  return in_vm<jboolean>(
      env, [&](Thread& thread) { return are_nestmates(thread, class_of_mirror(first), class_of_mirror(second)); });
}

}  // namespace ijen
