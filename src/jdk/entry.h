#pragma once

#include "jdk/native_interface.h"

namespace ijen {

namespace entry_detail {

// A reference from native code, as the parameter type that the VM's function asks for.
struct Reference {
  jobject object;

  operator Handle() const { return handle_of(object); }
  operator Ref() const { return ref_of(object); }
  operator Class&() const { return class_of_mirror(object); }
};

template <class T>
auto adapt(T argument) {
  if constexpr (std::is_convertible_v<T, jobject>) {
    return Reference{argument};
  } else {
    return argument;
  }
}

}  // namespace entry_detail

// The body of a JVM_* function that only calls `function(Thread&, arguments...)`. A reference may be received as a
// Handle, a Ref or, if it is a mirror, a Class&.
template <class R = jobject, class Function, class... Types>
R enter(JNIEnv* env, Function function, Types... arguments) {
  return in_vm<R>(env, [&](Thread& thread) { return function(thread, entry_detail::adapt(arguments)...); });
}

}  // namespace ijen
