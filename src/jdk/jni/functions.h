#pragma once

#include "jdk/native_interface.h"
#include "runtime/exceptions.h"

// What the files that make up the JNI function table share.
namespace ijen {

// With the functions that were added after JDK 17, whose jni.h the VM is built with.
struct JniFunctions : JNINativeInterface_ {
  jboolean (*IsVirtualThread)(JNIEnv*, jobject);
  jlong (*GetStringUTFLengthAsLong)(JNIEnv*, jstring);
};

// The table is filled at boot, which is cheaper than having the dynamic linker relocate it.
void create_jni_functions();
void add_array_functions(JniFunctions& table);
void add_binding_functions(JniFunctions& table);
void add_buffer_functions(JniFunctions& table);
void add_call_functions(JniFunctions& table);
void add_class_functions(JniFunctions& table);
void add_exception_functions(JniFunctions& table);
void add_field_functions(JniFunctions& table);
void add_reference_functions(JniFunctions& table);
void add_string_functions(JniFunctions& table);

JavaVM* the_java_vm();
bool has_vm_ended();
bool is_known_jni_version(jint version);
bool is_supported_jni_version(jint version);  // By the JDK in use.

// in_vm for a body that may run Java code. JNI forbids such a call while an exception is pending, but libraries make
// them, so that exception waits aside and returns unless the body throws another.
template <class R, class Body>
R in_java(JNIEnv* env, const Body& body) {
  struct Aside {
    Thread& thread;
    Root exception;
    ~Aside() {
      if (!thread.exception) thread.exception = exception.get();
    }
  };
  return in_vm<R>(env, [&](Thread& thread) {
    Aside aside{thread, Root(thread, std::exchange(thread.exception, Ref()))};
    return body(thread);
  });
}

// How the VM holds a value of the JNI type T.
template <class T>
using VmType = std::conditional_t<std::is_pointer_v<T>, Ref, T>;

}  // namespace ijen

// Calls X(Name, C type) for each primitive type.
#define IJEN_JNI_PRIMITIVES(X) \
  X(Boolean, jboolean)         \
  X(Byte, jbyte) X(Char, jchar) X(Short, jshort) X(Int, jint) X(Long, jlong) X(Float, jfloat) X(Double, jdouble)
