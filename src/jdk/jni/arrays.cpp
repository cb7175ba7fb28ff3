#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "base/text.h"
#include "heap/pins.h"
#include "jdk/jni/functions.h"
#include "runtime/allocation.h"

namespace ijen {
namespace {

template <class Array, Kind kElement>
Array new_primitives(JNIEnv* env, jsize length) {
  return in_java<Array>(env, [&](Thread& thread) { return new_primitive_array(thread, kElement, length); });
}

template <class Array, class T>
T* get_elements(JNIEnv* env, Array array, jboolean* is_copy) {
  return in_vm<T*>(env, [&](Thread& thread) -> Result<T*> {
    size_t bytes = ref_of(array).length() * sizeof(T);
    void* copy = std::malloc(std::max<size_t>(bytes, 1));
    if (copy == nullptr) return throw_out_of_memory(thread, "no native memory for a copy of an array");
    if (is_copy != nullptr) *is_copy = JNI_TRUE;
    return static_cast<T*>(std::memcpy(copy, ref_of(array).template elements<T>(), bytes));
  });
}

template <class Array, class T>
void release_elements(JNIEnv* env, Array array, T* copy, jint mode) {
  if (mode != JNI_ABORT) {
    in_vm<void>(env, [&](Thread& /*thread*/) {
      std::memcpy(ref_of(array).template elements<T>(), copy, ref_of(array).length() * sizeof(T));
    });
  }
  if (mode != JNI_COMMIT) std::free(copy);
}

Result<uint8_t*> find_region(Thread& thread, Ref array, jsize start, jsize count) {
  if (start >= 0 && count >= 0 && start <= array.length() - count) {
    return array.elements<uint8_t>() + (static_cast<size_t>(start) << array.shape().element_shift);
  }
  return throw_new(thread, "java/lang/ArrayIndexOutOfBoundsException",
                   count < 0 ? concat("Length ", count, " is negative")
                             : concat("Array region ", start, "..", int64_t{start} + count,
                                      " out of bounds for length ", array.length()));
}

template <class Array, class T>
void get_region(JNIEnv* env, Array array, jsize start, jsize count, T* out) {
  in_java<void>(env, [&](Thread& thread) -> Result<void> {
    const uint8_t* region = TRY(find_region(thread, ref_of(array), start, count));
    if (count > 0) std::memcpy(out, region, count * sizeof(T));
    return {};
  });
}

template <class Array, class T>
void set_region(JNIEnv* env, Array array, jsize start, jsize count, const T* in) {
  in_java<void>(env, [&](Thread& thread) -> Result<void> {
    uint8_t* region = TRY(find_region(thread, ref_of(array), start, count));
    if (count > 0) std::memcpy(region, in, count * sizeof(T));
    return {};
  });
}

void* get_critical(JNIEnv* env, jarray array, jboolean* is_copy) {
  if (is_copy != nullptr) *is_copy = JNI_FALSE;
  return in_vm<void*>(env, [&](Thread& /*thread*/) {
    pin_array(ref_of(array));
    return ref_of(array).elements<void>();
  });
}

void release_critical(JNIEnv* env, jarray array, void* /*elements*/, jint /*mode*/) {
  in_vm<void>(env, [&](Thread& /*thread*/) { unpin_array(ref_of(array)); });
}

jobjectArray new_objects(JNIEnv* env, jsize length, jclass component, jobject initial) {
  return in_java<jobjectArray>(env, [&](Thread& thread) -> Result<Ref> {
    TRY(initialize_class(thread, class_of_mirror(component)));
    Ref array = TRY(new_object_array(thread, class_of_mirror(component), length));
    if (Ref value = ref_of(initial)) {
      for (jsize i = 0; i < length; ++i) array.set_element(i, value);
    }
    return array;
  });
}

Result<void> check_index(Thread& thread, Ref array, jsize index) {
  if (index >= 0 && index < array.length()) return {};
  return throw_index_out_of_bounds(thread, index, array.length());
}

jobject get_object(JNIEnv* env, jobjectArray array, jsize index) {
  return in_java<jobject>(env, [&](Thread& thread) -> Result<Ref> {
    TRY(check_index(thread, ref_of(array), index));
    return ref_of(array).element(index);
  });
}

void set_object(JNIEnv* env, jobjectArray array, jsize index, jobject object) {
  in_java<void>(env, [&](Thread& thread) -> Result<void> {
    TRY(check_index(thread, ref_of(array), index));
    Class& component = *class_of(ref_of(array)).component;
    if (Ref value = ref_of(object); value && !is_instance(value, component)) {
      return throw_new(thread, "java/lang/ArrayStoreException",
                       concat("type mismatch: can not store ", class_of(value).java_name(), " to ",
                              component.java_name(), '[', index, ']'));
    }
    ref_of(array).set_element(index, ref_of(object));
    return {};
  });
}

}  // namespace

void add_array_functions(JniFunctions& table) {
  table.GetArrayLength = [](JNIEnv* env, jarray array) {
    return in_vm<jsize>(env, [&](Thread& /*thread*/) { return ref_of(array).length(); });
  };
  table.NewObjectArray = new_objects;
  table.GetObjectArrayElement = get_object;
  table.SetObjectArrayElement = set_object;
  table.GetPrimitiveArrayCritical = get_critical;
  table.ReleasePrimitiveArrayCritical = release_critical;
#define IJEN_ADD(Name, T)                                             \
  table.New##Name##Array = new_primitives<T##Array, Kind::Name>;      \
  table.Get##Name##ArrayElements = get_elements<T##Array, T>;         \
  table.Release##Name##ArrayElements = release_elements<T##Array, T>; \
  table.Get##Name##ArrayRegion = get_region<T##Array, T>;             \
  table.Set##Name##ArrayRegion = set_region<T##Array, T>;
  IJEN_JNI_PRIMITIVES(IJEN_ADD)
#undef IJEN_ADD
}

}  // namespace ijen
