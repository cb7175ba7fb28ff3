#include "heap/cards.h"

#include "heap/object_starts.h"
#include "heap/spaces.h"
#include "heap/virtual_memory.h"
#include "heap/x64/vector_scan.h"

namespace ijen {

uintptr_t young_boundary = address_map::kEnd;

namespace {

// `slot` is at or after the object's start, and perhaps beyond its end.
bool is_reference_slot(Ref object, const Ref* slot) {
  const Shape& shape = object.shape();
  size_t index = slot - object.field<Ref>(0);
  if (index < 64 && (shape.reference_bits >> index & 1) != 0) return true;
  if (shape.shape_kind == ShapeKind::Reference && slot == &referent_of(object)) return true;
  SlotRange indexed = indexed_slots(object, shape);
  bool found = slot >= indexed.begin() && slot < indexed.end();
  for_each_far_field(object, shape, [&](const Ref& field) { found |= &field == slot; });
  return found;
}

void scan_card(uintptr_t card, TaskStack& tasks) {
  for (uintptr_t half = card; half < card + kCardBytes; half += kCardBytes / 2) {
    uint64_t candidates = words_in_range(pointer_to<uint32_t>(half), young_boundary >> 3, kYoungEnd >> 3);
    for (; candidates != 0; candidates &= candidates - 1) {
      Ref* slot = pointer_to<Ref>(half) + std::countr_zero(candidates);
      Ref object = object_starts.object_around(reinterpret_cast<uintptr_t>(slot));
      if (!object || !is_reference_slot(object, slot)) continue;
      __builtin_prefetch(slot->address(), 1);
      tasks.push(Task::of_slot(slot));
    }
  }
}

template <class Visit>
void take_dirty(uint8_t* marks, size_t count, const Visit& visit) {
  for (size_t group = 0; group < count; group += 64) {
    for (uint64_t bits = nonzero_bytes(marks + group); bits != 0; bits &= bits - 1) {
      size_t index = group + std::countr_zero(bits);
      if (index >= count) break;
      marks[index] = 0;
      visit(index);
    }
  }
}

void prefetch_card(uintptr_t card) {
  for (size_t offset = 0; offset < kCardBytes; offset += 64) __builtin_prefetch(pointer_to(card + offset));
  __builtin_prefetch(&object_starts.bits_of_card(card >> kCardShift));
}

}  // namespace

void set_cards(uintptr_t start, uintptr_t end, uint8_t value) {
  if (start >= end) return;
  std::memset(card_of(start), value, card_of(end - 1) + 1 - card_of(start));
  for (uint8_t* summary = summary_of(start); value == kDirtyCard && summary <= summary_of(end - 1); ++summary) {
    if (*summary != kDirtyCard) *summary = kDirtyCard;
  }
}

std::vector<uintptr_t> take_dirty_stripes(uintptr_t start, uintptr_t end) {
  std::vector<uintptr_t> stripes;
  take_dirty(summary_of(start), align_up(end - start, kCardStripeBytes) >> kStripeShift,
             [&](size_t index) { stripes.push_back(start + index * kCardStripeBytes); });
  return stripes;
}

void record_stores(const void* first_slot, size_t count) {
  auto start = reinterpret_cast<uintptr_t>(first_slot);
  if (start >= young_boundary || count == 0) return;
  uintptr_t end = start + count * sizeof(Ref);
  // As in generated code, a card that is dirty already is not written.
  if (card_of(start) == card_of(end - 1) && *card_of(start) == kDirtyCard && *summary_of(start) == kDirtyCard) return;
  set_cards(start, end, kDirtyCard);
}

size_t take_young_slots(uintptr_t start, uintptr_t end, TaskStack& tasks) {
  uint16_t dirty[kCardStripeBytes / kCardBytes];
  size_t count = 0;
  take_dirty(card_of(start), (end - start) >> kCardShift, [&](size_t index) { dirty[count++] = index; });
  constexpr size_t kLookahead = 4;
  for (size_t i = 0; i < count + kLookahead; ++i) {
    if (i < count) prefetch_card(start + dirty[i] * kCardBytes);
    if (i >= kLookahead) scan_card(start + dirty[i - kLookahead] * kCardBytes, tasks);
  }
  return count;
}

}  // namespace ijen
