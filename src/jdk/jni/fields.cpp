// A jfieldID is the address of a Field.
#include "base/text.h"
#include "jdk/jni/functions.h"
#include "jdk/reflection.h"
#include "runtime/member_lookup.h"

namespace ijen {
namespace {

Field& field_of(jfieldID id) { return *reinterpret_cast<Field*>(id); }

template <bool kStatic>
jfieldID field_id(JNIEnv* env, jclass mirror, const char* name, const char* descriptor) {
  return in_java<jfieldID>(env, [&](Thread& thread) -> Result<jfieldID> {
    Class& type = class_of_mirror(mirror);
    TRY(initialize_class(thread, type));
    Field* field = type.file != nullptr ? find_field(type, name, descriptor) : nullptr;
    if (field == nullptr || field->is_static() != kStatic) {
      return throw_new(thread, "java/lang/NoSuchFieldError",
                       kStatic ? name : concat(type.java_name(), '.', name, ' ', descriptor));
    }
    return reinterpret_cast<jfieldID>(field);
  });
}

// `Holder` is jobject for an instance field and jclass for a static one.
template <class Holder>
Ref storage_of(Holder holder, const Field& field) {
  return std::is_same_v<Holder, jclass> ? field.holder->mirror : ref_of(holder);
}

template <class T, class Holder>
T get_field(JNIEnv* env, Holder holder, jfieldID id) {
  return in_vm<T>(env, [&](Thread& /*thread*/) {
    const Field& field = field_of(id);
    return storage_of(holder, field).template get<VmType<T>>(field.offset);
  });
}

template <class T, class Holder>
void set_field(JNIEnv* env, Holder holder, jfieldID id, T value) {
  in_vm<void>(env, [&](Thread& /*thread*/) {
    const Field& field = field_of(id);
    Ref storage = storage_of(holder, field);
    if constexpr (std::is_same_v<T, jobject>) {
      storage.set(field.offset, ref_of(value));
    } else if constexpr (std::is_same_v<T, jboolean>) {
      storage.set<jboolean>(field.offset, value & 1);
    } else {
      storage.set(field.offset, value);
    }
    if (field.is_volatile()) std::atomic_thread_fence(std::memory_order_seq_cst);
  });
}

jfieldID from_reflected(JNIEnv* env, jobject reflected) {
  return in_java<jfieldID>(env, [&](Thread& thread) -> Result<jfieldID> {
    Field& field = field_of_reflected(ref_of(reflected));
    TRY(initialize_class(thread, *field.holder));
    return reinterpret_cast<jfieldID>(&field);
  });
}

}  // namespace

void add_field_functions(JniFunctions& table) {
  table.GetFieldID = field_id<false>;
  table.GetStaticFieldID = field_id<true>;
  table.FromReflectedField = from_reflected;
  table.ToReflectedField = [](JNIEnv* env, jclass /*type*/, jfieldID id, jboolean /*is_static*/) {
    return in_java<jobject>(env, [&](Thread& thread) { return reflect_field(thread, field_of(id)); });
  };
#define IJEN_ADD(Name, T)                              \
  table.Get##Name##Field = get_field<T, jobject>;      \
  table.Set##Name##Field = set_field<T, jobject>;      \
  table.GetStatic##Name##Field = get_field<T, jclass>; \
  table.SetStatic##Name##Field = set_field<T, jclass>;
  IJEN_JNI_PRIMITIVES(IJEN_ADD)
  IJEN_ADD(Object, jobject)
#undef IJEN_ADD
}

}  // namespace ijen
