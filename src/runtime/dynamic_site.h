#pragma once

#include <vector>

#include "runtime/class.h"
#include "runtime/thread.h"

// What the VM's own linkers read of an invokedynamic site. They take the short path only where the library's factory
// would succeed, and leave everything else to it, so that it is the library that words each error.
namespace ijen {

class DynamicSite {
 public:
  DynamicSite(const ClassFile& file, PoolIndex index)
      : file_(file), member_(file.member(index)), row_(file.bootstrap_method(member_.holder)) {}

  std::string_view name() const { return member_.name; }
  std::string_view descriptor() const { return member_.descriptor; }
  // Whether the bootstrap is this static method of a class in java.lang, which only the boot loader can define.
  bool has_bootstrap(std::string_view holder, std::string_view method_name, std::string_view descriptor) const;
  // The same for one that gives a CallSite. `rest` is its descriptor after the three parameters that every bootstrap
  // has, up to the closing parenthesis.
  bool is_linked_by(std::string_view holder, std::string_view method_name, std::string_view rest) const;

  bool has_more_arguments() const { return next_ < read_u16(row_ + 2); }
  // Takes the next static argument if it has this tag; else gives zero.
  PoolIndex take_argument(Tag tag);

 private:
  const ClassFile& file_;
  MemberRef member_;
  const uint8_t* row_;
  int next_ = 0;
};

struct MethodType {
  std::string_view descriptor;
  std::vector<Class*> parameters;
  Class* result = nullptr;
};

// Loads the classes that `descriptor` names into `type`, and gives whether `caller` may access them all.
Result<bool> load_method_type(Thread& thread, Class& caller, std::string_view descriptor, MethodType& type);

// Whether a class that the VM writes for a site could name its caller, and be named after it.
bool can_have_site_class(const Class& caller);
// Defines and initializes a hidden nestmate of `caller`.
Result<Class*> define_site_class(Thread& thread, Class& caller, std::string_view name, Bytes bytes);

}  // namespace ijen
