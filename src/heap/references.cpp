#include "heap/references.h"

#include <vector>

namespace ijen {

ReferenceLayout reference_layout;
Ref pending_references;

namespace {

void make_pending(Ref reference) {
  reference.set(reference_layout.discovered, pending_references);
  pending_references = reference;
}

void update_or_clear(Ref reference, Tracer& tracer) {
  Ref referent = tracer.survivor(referent_of(reference));
  reference.set(reference_layout.referent, referent);
  if (!referent) make_pending(reference);
}

}  // namespace

void process_references(std::span<const Ref> discovered, Tracer& tracer) {
  std::vector<Ref> phantom;
  std::vector<Ref*> finalizable;
  for (Ref reference : discovered) {
    Strength strength = reference.shape().strength;
    if (strength == Strength::Phantom) {
      phantom.push_back(reference);
    } else if (strength == Strength::Final && !tracer.survivor(referent_of(reference))) {
      finalizable.push_back(&referent_of(reference));
      reference.set(reference_layout.next, reference);
      make_pending(reference);
    } else {
      update_or_clear(reference, tracer);
    }
  }
  if (!finalizable.empty()) tracer.revive(finalizable);
  for (Ref reference : phantom) update_or_clear(reference, tracer);
}

}  // namespace ijen
