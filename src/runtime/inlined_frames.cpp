#include "runtime/inlined_frames.h"

namespace ijen {
namespace {

using site_format::Reader;
using site_format::ValueTag;

struct Description {
  ValueTag tag;
  uint64_t payload;

  static Description read(Reader& reader) {
    uint64_t code = reader.next();
    auto tag = static_cast<ValueTag>(code & ((1 << site_format::kTagBits) - 1));
    return {tag, tag == ValueTag::Large ? reader.next() : code >> site_format::kTagBits};
  }
};

// From the start of a frame's record, reads up to the slot with this index, or all slots if there is none.
Description read_slots(Reader& reader, uint64_t index) {
  reader.next();
  for (uint64_t count = reader.next(), passed = 0; passed < count;) {
    Description value = Description::read(reader);
    passed += value.tag == ValueTag::Dead ? value.payload : 1;
    if (passed > index) return value;
  }
  return {ValueTag::Dead, 0};
}

}  // namespace

InlinedFrame::InlinedFrame(const Frame& frame) : frame_(frame), scope_(frame.site().scope) {
  Reader details = record(frame.site().details_offset);
  if (frame.site().kind != SiteKind::Guard) details.next();
  details.next();
  offset_ = details.next();
}

Reader InlinedFrame::record(uint64_t offset) const { return Reader(frame_.site().code->details.get() + offset); }

void InlinedFrame::go_to_caller() {
  scope_ = scope_->caller;
  offset_ = record(offset_).next();
}

size_t InlinedFrame::locks_taken() const {
  Reader reader = record(offset_);
  read_slots(reader, UINT64_MAX);
  size_t taken = 0;
  for (uint64_t left = reader.next(); left != 0; --left)
    taken += Description::read(reader).tag == ValueTag::Dead ? 1 : 0;
  return taken;
}

Ref InlinedFrame::reference_local(int index) const {
  Reader reader = record(offset_);
  auto [tag, payload] = read_slots(reader, index);
  switch (tag) {
    case ValueTag::Reference: return Ref(static_cast<uint32_t>(*site_format::address_of_place(frame_, payload)));
    case ValueTag::Root: return *from_low_address<Ref>(payload);
    case ValueTag::Small:
    case ValueTag::Large: return Ref(static_cast<uint32_t>(payload));
    default: return {};
  }
}

}  // namespace ijen
