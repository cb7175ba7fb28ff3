#pragma once

#include <span>

#include "runtime/known.h"
#include "runtime/method.h"
#include "runtime/thread.h"

// Calls from C++ into Java.
namespace ijen {

// Runs exactly `method`, whose class is linked. A long or double takes two slots. Nothing collects before the callee
// owns the slots, so they may hold bare references.
Result<Value> call_with_slots(Thread& thread, Method& method, const Value* slots);

// Selects as invokevirtual or invokeinterface would, or throws.
Result<Method*> select_for_call(Thread& thread, Ref receiver, Method& resolved);

// Arguments are Root, Handle, Ref, bool, int32_t, int64_t, float or double.
template <class... Types>
Result<Value> call_method(Thread& thread, Method& method, const Types&... arguments) {
  Value slots[2 * sizeof...(Types) + 1];
  int count = 0;
  [[maybe_unused]] auto add = [&]<class T>(const T& argument) {
    if constexpr (std::is_same_v<T, Root> || std::is_same_v<T, Handle>) {
      slots[count++] = Value::of(argument.get());
    } else {
      slots[count] = Value::of(argument);
      count += sizeof(T) == 8 ? 2 : 1;
    }
  };
  (add(arguments), ...);
  return call_with_slots(thread, method, slots);
}

// Looking the method up may collect, so references must be rooted.
template <class... Types>
Result<Value> call_method(Thread& thread, KnownMethod& method, const Types&... arguments) {
  static_assert((!std::is_same_v<Types, Ref> && ...));
  Method* resolved = TRY(method.get(thread));
  return call_method(thread, *resolved, arguments...);
}

template <class... Types>
Result<Value> call_virtual(Thread& thread, KnownMethod& method, Handle receiver, const Types&... arguments) {
  static_assert((!std::is_same_v<Types, Ref> && ...));
  Method* resolved = TRY(method.get(thread));
  Method* selected = TRY(select_for_call(thread, receiver.get(), *resolved));
  return call_method(thread, *selected, receiver, arguments...);
}

}  // namespace ijen
