#pragma once

#include <atomic>
#include <string_view>

#include "runtime/class.h"

// Classes and members of the boot loader that the VM uses, declared `constinit` where they are needed and looked up on
// first use:  constinit KnownField string_value{"java/lang/String", "value"};
namespace ijen {

class KnownClass {
 public:
  constexpr KnownClass(std::string_view name) : name_(name) {}
  Result<Class*> initialized(Thread& thread);
  Result<Class*> load(Thread& thread);
  Class* if_loaded();  // Never collects.

 private:
  std::string_view name_;
  std::atomic<Class*> class_{nullptr};
};

// The holder must be loaded by the time of the first use, which never collects. Hidden fields are found too.
class KnownField {
 public:
  constexpr KnownField(std::string_view holder, std::string_view name) : holder_(holder), name_(name) {}

  uint32_t offset() {
    uint32_t offset = offset_.load(std::memory_order_relaxed);
    return offset != 0 ? offset : look_up();
  }
  // For a static field, `object` is the holder's mirror.
  template <class T = Ref>
  T get(Ref object) {
    return object.get<T>(offset());
  }
  template <class T>
  void set(Ref object, T value) {
    object.set(offset(), value);
  }

 private:
  uint32_t look_up();

  std::string_view holder_, name_;
  std::atomic<uint32_t> offset_{0};
};

class KnownMethod {
 public:
  constexpr KnownMethod(std::string_view holder, std::string_view name, std::string_view descriptor)
      : holder_(holder), name_(name), descriptor_(descriptor) {}
  Result<Method*> get(Thread& thread);  // Initializes the holder.

 private:
  KnownClass holder_;
  std::string_view name_, descriptor_;
  std::atomic<Method*> method_{nullptr};
};

// Set by load_first_classes.
struct CoreClasses {
  Class *object, *class_class, *string, *cloneable, *serializable, *throwable, *object_array;
};
extern CoreClasses core;

}  // namespace ijen
