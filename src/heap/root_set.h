#pragma once

#include <cstdint>

#include "heap/slot_visitor.h"

namespace ijen {

enum class Extent : uint8_t { Young, Full };

// All that the heap knows of the rest of the VM. The world is stopped whenever it calls these.
class RootSet {
 public:
  virtual void visit_strong(SlotVisitor visitor) = 0;
  // The visitor sets the slots of dead objects to null. For Extent::Young, slots of old objects may be skipped.
  virtual void visit_weak(SlotVisitor visitor, Extent extent) = 0;

 protected:
  ~RootSet() = default;
};

}  // namespace ijen
