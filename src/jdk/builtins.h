#pragma once

#include <span>
#include <string_view>
#include <utility>

#include "runtime/method.h"
#include "runtime/thread.h"

// Native methods that the VM implements itself and calls without a JNI transition. A builtin wins over a library's
// function for the same method, registered or exported.
namespace ijen {

struct Builtin {
  std::string_view holder, name;
  std::string_view descriptor;  // May be empty if the name is not overloaded.
  NativeHandler handler;
};

// One table for each subject.
std::span<const Builtin> object_builtins();
std::span<const Builtin> thread_builtins();
std::span<const Builtin> virtual_thread_builtins();
std::span<const Builtin> thread_snapshot_builtins();
std::span<const Builtin> unsafe_builtins();
std::span<const Builtin> system_builtins();
std::span<const Builtin> reflection_builtins();
std::span<const Builtin> method_handle_builtins();
std::span<const Builtin> stack_builtins();
std::span<const Builtin> stack_walker_builtins();
std::span<const Builtin> foreign_builtins();
std::span<const Builtin> direct_accessor_builtins();
std::span<const Builtin> memory_builtins();
std::span<const Builtin> class_source_builtins();

namespace builtin_detail {

template <class T>
constexpr int kSlots = std::is_arithmetic_v<T> && sizeof(T) == 8 ? 2 : 1;

template <class T>
T read(Arguments arguments, int slot) {
  if constexpr (std::is_same_v<T, Handle>) {
    return Handle(arguments.reference_slot(slot));
  } else {
    return arguments[slot].as<T>();
  }
}

template <class T>
Result<Value> widen(Result<T> result) {
  if (!result.ok()) return Thrown{};
  if constexpr (std::is_void_v<T>) {
    return Value{};
  } else {
    return Value::of(result.value());
  }
}

template <class T>
Result<Value> widen(T result) {
  return Value::of(result);
}

template <class R, class... Types>
[[gnu::always_inline]] inline Result<Value> call(R (*function)(Thread&, Types...), Thread& thread,
                                                 Arguments arguments) {
  return [&]<size_t... kIndex>(std::index_sequence<kIndex...>)->Result<Value> {
    [[maybe_unused]] auto slot_of = [](size_t index) { return (0 + ... + (kIndex < index ? kSlots<Types> : 0)); };
    if constexpr (std::is_void_v<R>) {
      function(thread, read<Types>(arguments, slot_of(kIndex))...);
      return Value{};
    } else {
      return widen(function(thread, read<Types>(arguments, slot_of(kIndex))...));
    }
  }
  (std::index_sequence_for<Types...>());
}

}  // namespace builtin_detail

// Adapts `R function(Thread&, receiver if any, arguments...)`. A parameter is a Handle, a Ref or a C++ number of the
// Java type's width; R is void, such a value, or a Result of either.
template <auto kFunction>
Result<Value> builtin(Thread& thread, Method& /*method*/, Arguments arguments) {
  return builtin_detail::call(kFunction, thread, arguments);
}

}  // namespace ijen
