#pragma once

#include "base/jdk_version.h"
#include "runtime/known.h"

namespace ijen {

// A field that JDK 17 has in java.lang.Thread, and later versions in the FieldHolder of a platform thread.
class PlatformThreadField {
 public:
  constexpr explicit PlatformThreadField(std::string_view name)
      : in_thread_("java/lang/Thread", name), in_holder_("java/lang/Thread$FieldHolder", name) {}

  // Null for a virtual thread, and for an attaching one until its constructor has run. T is not a reference.
  template <class T>
  T* address(Ref java_thread) {
    if (!jdk_version.has_thread_field_holder()) return java_thread.field<T>(in_thread_.offset());
    Ref holder = holder_.get(java_thread);
    return holder ? holder.field<T>(in_holder_.offset()) : nullptr;
  }
  template <class T>
  T get(Ref java_thread) {
    T* field = address<T>(java_thread);
    return field != nullptr ? std::atomic_ref(*field).load(std::memory_order_acquire) : T{};
  }
  template <class T>
  void set(Ref java_thread, T value) {
    if (T* field = address<T>(java_thread)) std::atomic_ref(*field).store(value, std::memory_order_release);
  }

 private:
  static inline constinit KnownField holder_{"java/lang/Thread", "holder"};
  KnownField in_thread_, in_holder_;
};

}  // namespace ijen
