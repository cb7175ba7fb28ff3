#pragma once

#include <span>
#include <vector>

#include "heap/lifetime.h"
#include "runtime/class.h"
#include "runtime/thread.h"

// The runtime's half of class unloading; see heap/lifetime.h.
namespace ijen {

// Keeps classes loaded while C++ code holds them across safepoints with no frame, object or mirror to vouch for them.
class ClassPins {
 public:
  ClassPins() = default;
  ClassPins(ClassPins&& other) noexcept = default;
  ClassPins& operator=(ClassPins&& other) noexcept {
    pinned_.swap(other.pinned_);
    return *this;
  }
  ~ClassPins() {
    for (Lifetime* lifetime : pinned_) --lifetime->pins;
  }

  void add(Lifetime& lifetime);
  void add(const Class& type) {
    if (type.lifetime != nullptr) add(*type.lifetime);
  }
  std::span<const Low<Lifetime>> lifetimes() const { return pinned_; }

 private:
  std::vector<Low<Lifetime>> pinned_;
};

// The metaspace of the loaders that are being unloaded. It can still be read.
class DeadMetadata {
 public:
  void add(const MetaArena& arena);
  void add(const Class& lasting);  // It lies outside its arena.
  void seal();                     // After the last add.
  bool contains(uint32_t address) const;
  bool contains(const void* metadata) const { return contains(low_address(metadata)); }

 private:
  struct Range {
    uint32_t start, end;
  };
  std::vector<Range> ranges_;
};

// For the collector, with the world stopped; RootSet says what each does.
void visit_code_in_use(LifetimeVisitor visit_lifetime, SlotVisitor visit_constant);
void visit_hidden_lifetimes(Ref object, LifetimeVisitor visitor, SlotVisitor visit_constant);
void unload_unreached_classes();

// Collects first if the metaspace has grown much since the last time, or is full.
Result<void> make_room_for_class(Thread& thread, size_t bytes);
size_t unloaded_class_count();

}  // namespace ijen
