#pragma once

#include <atomic>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "classfile/class_file.h"
#include "classfile/descriptor.h"
#include "heap/metaspace.h"
#include "heap/object.h"

namespace ijen {

class Class;
class ClassLoader;
class Method;
class Module;
class Thread;
class PoolSlot;

class Field {
 public:
  Low<Class> holder;
  uint32_t offset = 0;  // In the object; for a static field, in the holder's mirror.
  uint16_t flags = 0;
  uint16_t hints = 0;
  uint16_t index = 0;  // In the class file. The VM's hidden fields come after those.
  Kind kind = Kind::Int;

  std::string_view name() const;
  std::string_view descriptor() const;
  bool is_hidden() const;
  bool is_static() const { return (flags & acc::kStatic) != 0; }
  bool is_final() const { return (flags & acc::kFinal) != 0; }
  bool is_volatile() const { return (flags & acc::kVolatile) != 0; }
};

enum class ClassState : uint8_t { Loaded, Linked, Initializing, Failed, Initialized };

// The linked state of a class, an array class or a primitive type. Its vtable follows it in memory.
class alignas(kClassAlignment) Class : public Shape {
 public:
  static constexpr int kDisplaySize = 8;
  static constexpr uint8_t kNotInDisplay = 0xFF;

  std::atomic<ClassState> state{ClassState::Loaded};  // Arrays and primitives are born Initialized.
  // S is a subtype of T exactly when S.display[T.depth] == T, unless T.depth is kNotInDisplay (interfaces, arrays of
  // them, deep classes); then dispatch.h answers. Arrays are covariant here: String[] has Object, Object[], String[].
  uint8_t depth = 0;
  Kind kind = Kind::Reference;  // Anything else for a primitive type.
  bool has_finalizer = false;   // Object.<init> registers such objects; see register_finalizer.
  bool is_hidden = false;
  uint16_t flags = 0;
  Low<Class> display[kDisplaySize];
  Ref mirror;  // In the fixed space, so it never changes.
  Low<Class> component;
  Low<Class> array_class;              // Null until someone asks for it.
  Low<Class> super;                    // Object for interfaces and arrays.
  std::atomic<uint64_t> selectors{0};  // See dispatch.h. Zero until first used.
  Low<PoolSlot> pool;                  // pool_size + dynamic_site_count of them.
  uint32_t vtable_length = 0;
  const ClassFile* file = nullptr;  // Null for arrays and primitives.
  ClassLoader* loader = nullptr;
  std::string_view name;             // "p/C", "[I", "int"; a hidden class's is "p/C+0x...".
  std::span<Method> methods;         // In class-file order.
  std::span<Field> fields;           // Those declared here, in class-file order, then hidden ones.
  std::span<Low<Class>> interfaces;  // Direct ones.

  // Among linked classes, for the optimizer; changed only inside change_hierarchy.
  bool has_subclass = false;
  bool has_many_implementors = false;
  // The only concrete class at or below this class or interface; null if there is none or there are many.
  Low<Class> sole_implementor;

  // Each entry is a class's method, perhaps an abstract one. Methods of interfaces are never here, default or not.
  Low<Method>* vtable() { return reinterpret_cast<Low<Method>*>(this + 1); }

  bool is_interface() const { return (flags & acc::kInterface) != 0; }
  bool is_abstract() const { return (flags & acc::kAbstract) != 0; }
  bool is_final() const { return (flags & acc::kFinal) != 0; }  // Every array class says so, as in reflection.
  bool is_primitive() const { return kind != Kind::Reference; }
  bool is_initialized() const { return state.load(std::memory_order_acquire) == ClassState::Initialized; }
  bool is_subtype_of(const Class& other) const;

  MetaArena& arena() const;
  Module& module() const;
  std::string_view package_name() const;
  std::string java_name() const;  // As Class.getName gives it.

  Method* declared_method(std::string_view method_name, std::string_view descriptor) const;
  Field* declared_field(std::string_view field_name, std::string_view descriptor) const;
  Field* instance_field_at(uint32_t offset) const;  // Inherited ones too.
};

inline Class& class_of(Ref object) { return static_cast<Class&>(object.shape()); }
inline Class& class_of_mirror(Ref mirror) { return *mirror.get<Low<Class>>(mirror_layout::kClassOffset); }
inline bool is_instance(Ref object, const Class& type) { return object && class_of(object).is_subtype_of(type); }

Result<void> link_class(Thread& thread, Class& type);
// JVMS 5.5. Returns at once if this thread is already initializing the class.
Result<void> initialize_class(Thread& thread, Class& type);
Result<Class*> array_class_of(Thread& thread, Class& component);
Class& primitive_class(Kind kind);
Class& primitive_array_class(Kind kind);
Result<Class*> nest_host(Thread& thread, Class& type);

}  // namespace ijen
