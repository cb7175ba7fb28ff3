#pragma once

#include <cstdint>

#include "heap/lifetime.h"
#include "heap/slot_visitor.h"

namespace ijen {

enum class Extent : uint8_t { Young, Full };

// All that the heap knows of the rest of the VM. The world is stopped whenever it calls these.
class RootSet {
 public:
  // In both, slots of old objects may be skipped for Extent::Young.
  virtual void visit_strong(SlotVisitor visitor, Extent extent) = 0;
  // The visitor sets the slots of dead objects to null.
  virtual void visit_weak(SlotVisitor visitor, Extent extent) = 0;

  // The rest are for a full collection. First, the lifetimes that are roots, and the weak roots that frames rely on.
  virtual void visit_in_use(LifetimeVisitor /*visit_lifetime*/, SlotVisitor /*visit_weak_root*/) {}
  // The same that an object keeps without a reference, if its shape says that it may. Any worker may call this.
  virtual void visit_hidden_lifetimes(Ref /*object*/, LifetimeVisitor /*visit_lifetime*/,
                                      SlotVisitor /*visit_weak_root*/) {}
  // Last of all, when objects are where they will stay.
  virtual void end_unreached_lifetimes() {}

 protected:
  ~RootSet() = default;
};

}  // namespace ijen
