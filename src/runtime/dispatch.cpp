#include "runtime/dispatch.h"

#include <algorithm>
#include <mutex>
#include <optional>

#include "runtime/class_loader.h"
#include "runtime/engine.h"
#include "runtime/known.h"
#include "runtime/member_lookup.h"
#include "runtime/thread.h"
#include "runtime/unloading.h"

namespace ijen {
namespace {

using Entry = std::atomic<uint64_t>;

// A view of the word in Class::selectors.
class SelectorTable {
 public:
  explicit SelectorTable(uint64_t word) : entries_(from_low_address<Entry>(word), (word >> 32) / sizeof(Entry) + 1) {}
  SelectorTable(MetaArena& arena, size_t size) : entries_(arena.make_array<Entry>(size)) {}

  uint64_t word() const { return low_address(entries_.data()) | (entries_.size() - 1) * sizeof(Entry) << 32; }
  std::span<Entry> entries() const { return entries_; }

  // The entry that has the key, or the empty one where it belongs.
  Entry& find(uint32_t key) const {
    for (size_t index = selector_hash(key) / sizeof(Entry);; ++index) {
      Entry& entry = entries_[index & (entries_.size() - 1)];
      auto found = static_cast<uint32_t>(entry.load(std::memory_order_acquire));
      if (found == key || found == 0) return entry;
    }
  }

 private:
  std::span<Entry> entries_;
};

std::mutex insertion_mutex;

std::optional<uint32_t> look_up(const Class& type, uint32_t key) {
  uint64_t entry = SelectorTable(type.selectors.load(std::memory_order_acquire)).find(key).load();
  if (static_cast<uint32_t>(entry) != key) return std::nullopt;
  return entry >> 32;
}

// Tables stay at most half full, so that most look-ups end at the first entry. Readers may still hold an outgrown one.
void remember(Class& type, uint32_t key, uint32_t value) {
  std::lock_guard lock(insertion_mutex);
  SelectorTable table(type.selectors.load());
  size_t count = 1;
  for (Entry& entry : table.entries()) count += entry.load(std::memory_order_relaxed) != 0 ? 1 : 0;
  if (2 * count > table.entries().size()) {
    SelectorTable larger(type.arena(), table.entries().size() == 1 ? 8 : 2 * table.entries().size());
    for (Entry& entry : table.entries()) {
      if (uint64_t bits = entry.load()) larger.find(static_cast<uint32_t>(bits)).store(bits);
    }
    table = larger;
  }
  table.find(key).store(key | uint64_t{value} << 32, std::memory_order_release);
  type.selectors.store(table.word(), std::memory_order_release);
}

// JVMS 6.5, checkcast.
bool compute_subtype(Class& type, Class& super) {
  if (&type == &super) return true;
  if (super.is_array()) return type.is_array() && type.component->is_subtype_of(*super.component);
  if (!super.is_interface()) {
    for (Class* ancestor = type.super; ancestor != nullptr; ancestor = ancestor->super) {
      if (ancestor == &super) return true;
    }
    return false;
  }
  if (type.is_array()) return &super == core.cloneable || &super == core.serializable;
  for (Class* implemented : type.all_interfaces) {
    if (implemented == &super) return true;
  }
  return false;
}

}  // namespace

uint64_t empty_selector_table() {
  static const uint64_t word = SelectorTable(ClassLoader::boot().arena, 1).word();
  return word;
}

// A gap would hide the entries after it, so the table starts again.
void forget_dead_selectors(Class& type, const DeadMetadata& dead) {
  SelectorTable table(type.selectors.load());
  auto is_dead = [&](uint64_t entry) { return dead.contains(static_cast<uint32_t>(entry)); };
  if (std::none_of(table.entries().begin(), table.entries().end(), is_dead)) return;
  for (Entry& entry : table.entries()) entry.store(0, std::memory_order_relaxed);
}

bool is_secondary_subtype(Class& type, Class& super) {
  if (&type == &super) return true;
  if (type.super == nullptr) return false;
  if (auto known = look_up(type, low_address(&super))) return *known != 0;
  bool answer = compute_subtype(type, super);
  remember(type, low_address(&super), answer ? 1 : 0);
  return answer;
}

Method* find_target(Class& receiver, Method& resolved) {
  if (resolved.vtable_index != Method::kNoVtableIndex) return receiver.vtable()[resolved.vtable_index];
  if (auto known = look_up(receiver, low_address(&resolved))) return from_low_address<Method>(*known);
  Method* target = receiver.is_subtype_of(*resolved.holder) ? select_method(receiver, resolved) : nullptr;
  if (target != nullptr) remember(receiver, low_address(&resolved), low_address(target));
  return target;
}

Method* dispatch(Thread& thread, Class* receiver, Method& resolved) {
  if (receiver != nullptr) {
    if (!resolved.needs_dispatch()) return &resolved;
    if (Method* target = find_target(*receiver, resolved)) return target;
  }
  static Method* const stand_in = [] {
    auto* method = ClassLoader::boot().arena.make<Method>();
    method->entry = engine.failed_call_entry;
    return method;
  }();
  thread.failed_receiver = receiver;
  thread.failed_method = &resolved;
  return stand_in;
}

}  // namespace ijen
