#pragma once

#include <jni.h>

#include <cstdint>
#include <utility>

#include "heap/slot_visitor.h"

// [DESIGN] JNI references
// A jobject is the address of a slot that the collector updates, so reading one is a single load whatever its kind.
// The arguments of a native method are the slots of its own frame. Every other slot is in a table, which is one
// reservation of address space: a table never moves, its pages cost nothing until used, and an address tells its kind.
namespace ijen {

class ReferenceTable {
 public:
  // The slots from `base` up belong to the newest native call, or to the newest PushLocalFrame.
  struct Scope {
    uint32_t base = 0;
    uint32_t first_free = 0;  // One more than the index of a released slot, or zero.
    uint32_t pushed_frames = 0;
  };

  static constexpr uint32_t kCapacity = 1 << 24;

  jobject add(Ref object) {
    if (!object) return nullptr;
    Ref* slot = scope_.first_free == 0 && top_ < end_ ? &slots_[top_++] : take_slot();
    *slot = object;
    return reinterpret_cast<jobject>(slot);
  }
  void remove(jobject reference);  // Ignores what is not in this table.
  bool contains(jobject reference) const { return index_of(reference) < top_; }
  bool has_room(int64_t count) const { return count < capacity() - top_; }

  Scope open_scope() { return std::exchange(scope_, Scope{top_}); }
  void close_scope(Scope outer) {
    while (scope_.pushed_frames != 0) [[unlikely]] {
        pop_frame();
      }
    top_ = scope_.base;
    scope_ = outer;
  }
  void push_frame();
  void pop_frame();  // Does nothing if this native call has pushed none.

  void visit(SlotVisitor visitor);
  void release();

 private:
  friend class NativeStubGenerator;

  uintptr_t index_of(jobject reference) const {
    return (reinterpret_cast<uintptr_t>(reference) - reinterpret_cast<uintptr_t>(slots_)) / sizeof(Ref);
  }
  static uint32_t capacity();
  Ref* take_slot();
  Ref* append_slot();

  Ref* slots_ = nullptr;
  uint32_t top_ = 0, end_ = 0;
  Scope scope_;
};

void register_jni_roots();

}  // namespace ijen
