#pragma once

#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "heap/lifetime.h"
#include "runtime/class.h"

namespace ijen {

// Classes that are unloaded together, with their memory: those of one loader, or one hidden class that its loader does
// not keep. An array class is in its element's group.
class ClassGroup {
 public:
  static ClassGroup& of(const Class& type);
  static ClassGroup& create_for_hidden_class();
  // For unloading: takes the groups that a collection did not reach out of those of for_each_group.
  static std::vector<ClassGroup*> take_unreached();

  MetaArena arena;

  Lifetime* lifetime() const { return lifetime_; }  // Null for the JDK's loaders.
  bool is_loader() const { return is_loader_; }     // Then this is a ClassLoader.
  std::string_view keep(std::string_view text);     // A copy in the arena, which a zero byte follows.
  // Class::next_in_group gives the rest.
  Class* newest_class() const { return newest_class_.acquire(); }
  void adopt(Class& type);  // Needs the loading lock.
  void destroy();

 protected:
  constexpr explicit ClassGroup(bool is_loader) : is_loader_(is_loader) {}
  void make_mortal();
  void enlist();  // Needs the loading lock.

 private:
  friend void for_each_group(FunctionRef<void(ClassGroup&)> visit);

  Lifetime* lifetime_ = nullptr;
  ClassGroup* next_ = nullptr;
  Low<Class> newest_class_;
  bool is_loader_;
};

void for_each_group(FunctionRef<void(ClassGroup&)> visit);

// For a pointer from the metadata of `holder` to that of `kept` which no loader's record of names accounts for.
void keep_loaded(const Class& holder, const Class& kept);

}  // namespace ijen
