#include "runtime/feedback.h"

#include <algorithm>
#include <mutex>

#include "base/check.h"
#include "classfile/bytecodes.h"
#include "heap/lifetime.h"

namespace ijen {
namespace {

// Guards the making of a vector and of its optional parts.
std::mutex creation_mutex;

// No slot has more words than its instruction has bytes, so a 16-bit index is enough.
size_t slot_words(Instruction instruction) {
  Bytecode bytecode = instruction.raw_bytecode();
  if (has_receiver_slot(bytecode)) return sizeof(ReceiverSlot) / 8;
  if (is_conditional_branch(bytecode) || is_invoke(bytecode)) return 1;
  if (bytecode == Bytecode::tableswitch || bytecode == Bytecode::lookupswitch) return instruction.case_count() / 2 + 1;
  return 0;
}

Class* class_of_entry(uint64_t entry) { return from_low_address<Class>(static_cast<uint32_t>(entry)); }

uint32_t value_of_entry(uint64_t entry) { return entry >> 32; }

// Whether the entry now holds this class.
bool claim(std::atomic<uint64_t>& entry, uint64_t wanted) {
  uint64_t found = entry.load(std::memory_order_relaxed);
  return (found == 0 && entry.compare_exchange_strong(found, wanted)) || found == wanted;
}

}  // namespace

FeedbackVector& FeedbackVector::make(Method& method, Method& owner) {
  Bytes code = method.code().bytes();
  auto length = static_cast<int>(code.size());
  MetaArena& arena = owner.holder->arena();
  auto* vector = new (arena.allocate(sizeof(FeedbackVector) + 2 * code.size())) FeedbackVector;
  vector->method = &method;
  vector->owner = &owner;
  size_t words = 0;
  for (int bci = 0; bci < length; bci = Instruction(code, bci).next_bci()) {
    vector->slot_indexes()[bci] = static_cast<uint16_t>(words);
    words += slot_words({code, bci});
  }
  vector->slots = arena.make_array<uint64_t>(std::max<size_t>(words, 1)).data();
  for (int bci = 0; bci < length; bci = Instruction(code, bci).next_bci()) {
    if (has_receiver_slot(static_cast<Bytecode>(code[bci]))) vector->receivers(bci).owner = &owner;
  }
  return *vector;
}

FeedbackVector& FeedbackVector::of(Method& method) {
  if (FeedbackVector* vector = method.feedback.acquire()) return *vector;
  std::lock_guard lock(creation_mutex);
  if (method.feedback == nullptr) method.feedback.publish(&make(method, method));
  return *method.feedback;
}

uint32_t& FeedbackVector::direct_callee(int bci) {
  bool is_virtual = has_receiver_slot(static_cast<Bytecode>(method->code().bytes()[bci]));
  return is_virtual ? receivers(bci).direct_callee : (&call_count(bci))[1];
}

bool FeedbackVector::saw(Surprise surprise, int bci) const {
  const uint8_t* bits = surprises.acquire();
  return bits != nullptr && (bits[bci + 1] >> static_cast<int>(surprise) & 1) != 0;
}

void FeedbackVector::record(Surprise surprise, int bci) {
  if (saw(surprise, bci)) return;
  std::lock_guard lock(creation_mutex);
  // One more than the code has bytes, for kEntryBci.
  if (surprises == nullptr) {
    surprises.publish(method->holder->arena().make_array<uint8_t>(method->code().bytes().size() + 1).data());
  }
  surprises.get()[bci + 1] |= 1 << static_cast<int>(surprise);
}

void FeedbackVector::forget_dead_receivers() {
  Bytes code = method->code().bytes();
  for (int bci = 0; bci < static_cast<int>(code.size()); bci = Instruction(code, bci).next_bci()) {
    if (has_receiver_slot(static_cast<Bytecode>(code[bci]))) receivers(bci).forget_dead();
  }
}

// The survivors move to the front, so that a site whose other classes have gone is monomorphic again.
void ReceiverSlot::forget_dead() {
  int size = more != nullptr ? 1 + PolymorphicCache::kSize : 1;
  auto entry = [&](int i) -> std::atomic<uint64_t>& { return i == 0 ? first : more->entries[i - 1]; };
  auto count_of = [&](int i) -> uint32_t& { return i == 0 ? count : more->counts[i - 1]; };
  int kept = 0, used = 0;
  for (; used < size && entry(used) != 0; ++used) {
    if (is_unreached(class_of_entry(entry(used))->lifetime)) continue;
    entry(kept).store(entry(used), std::memory_order_relaxed);
    count_of(kept++) = count_of(used);
  }
  if (kept < used && more != nullptr) more->megamorphic_count = 0;
  for (; kept < used; ++kept) {
    entry(kept).store(0, std::memory_order_relaxed);
    count_of(kept) = 0;
  }
}

void ReceiverSlot::add(Class& type, uint32_t value, uint32_t times) {
  uint64_t entry = low_address(&type) | uint64_t{value} << 32;
  if (claim(first, entry)) {
    count += times;
    return;
  }
  add_unlisted(0);
  for (int i = 0; i < PolymorphicCache::kSize; ++i) {
    if (claim(more->entries[i], entry)) {
      more->counts[i] += times;
      return;
    }
  }
  more->megamorphic_count += times;
}

void ReceiverSlot::add_unlisted(uint32_t times) {
  if (more.acquire() == nullptr) {
    std::lock_guard lock(creation_mutex);
    if (more == nullptr) more.publish(owner->holder->arena().make<PolymorphicCache>());
  }
  more->megamorphic_count += times;
}

uint32_t ReceiverSlot::total() const {
  uint64_t sum = uint64_t{count} + megamorphic_count();
  if (const PolymorphicCache* cache = more.acquire()) {
    for (uint32_t part : cache->counts) sum += part;
  }
  return std::min<uint64_t>(sum, UINT32_MAX);
}

std::vector<ReceiverCount> ReceiverSlot::receivers() const {
  std::vector<ReceiverCount> seen;
  if (uint64_t entry = first.load()) seen.push_back({class_of_entry(entry), count, value_of_entry(entry)});
  if (const PolymorphicCache* cache = more.acquire()) {
    for (int i = 0; i < PolymorphicCache::kSize; ++i) {
      if (uint64_t entry = cache->entries[i].load())
        seen.push_back({class_of_entry(entry), cache->counts[i], value_of_entry(entry)});
    }
  }
  std::stable_sort(seen.begin(), seen.end(), [](ReceiverCount a, ReceiverCount b) { return a.count > b.count; });
  return seen;
}

const uint8_t* BaselineCode::address_of(int bci) const {
  auto landing = std::partition_point(landings.begin(), landings.end(), [bci](Landing l) { return l.bci < bci; });
  IJEN_CHECK(landing != landings.end() && landing->bci == bci);
  return code + landing->offset;
}

}  // namespace ijen
