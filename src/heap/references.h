#pragma once

#include <span>

#include "base/function_ref.h"
#include "heap/object_layout.h"

// [DESIGN] References
// While tracing, a collector sets aside each java.lang.ref.Reference instead of following its referent. Afterwards it
// clears the soft and weak ones whose referents it did not reach, revives the objects that await finalization, and only
// then clears phantom ones. Each goes on the pending list, which the library's Reference Handler thread empties.
namespace ijen {

// The list's head, a root. The `discovered` field links it.
extern Ref pending_references;

// A final reference keeps its referent after it has been made pending, for the finalizer to use.
inline bool holds_referent_strongly(Ref reference, Strength strength) {
  return strength == Strength::Strong || (strength == Strength::Final && reference.get<Ref>(reference_layout.next));
}

class Tracer {
 public:
  virtual Ref survivor(Ref object) = 0;  // Where the object is now, or null if it was not reached.
  // Makes the objects in these slots survive with all that they reach, through any kind of reference.
  virtual void revive(std::span<Ref*> slots) = 0;

 protected:
  ~Tracer() = default;
};

void process_references(std::span<const Ref> discovered, Tracer& tracer);

}  // namespace ijen
