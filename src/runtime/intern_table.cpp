#include "runtime/intern_table.h"

#include <atomic>
#include <bit>
#include <memory>
#include <vector>

#include "base/futex.h"
#include "heap/object_layout.h"

namespace ijen {
namespace {

constexpr size_t kSmallestCapacity = 2048;

// Free if the hash is zero. A dead string's entry keeps its hash, so that probing goes on past it.
struct alignas(8) Entry {
  uint32_t hash;
  Ref string;
};

uint32_t hash_of(StringBytes text) {
  return static_cast<uint32_t>(std::hash<std::string_view>()(text.bytes)) | 1U << 31;
}

class Table {
 public:
  explicit Table(size_t capacity) : entries_(capacity) {}

  Ref find(StringBytes text, uint32_t hash) const {
    for (size_t index = hash;; ++index) {
      Entry entry = entries_[index & mask()].load(std::memory_order_acquire);
      if (entry.hash == 0) return {};
      if (entry.hash == hash && entry.string && StringBytes::of(entry.string) == text) return entry.string;
    }
  }

  void add(Entry entry) {
    size_t index = entry.hash & mask();
    while (at(index).string) index = (index + 1) & mask();
    if (at(index).hash == 0) ++occupied_;
    ++live_;
    entries_[index].store(entry, std::memory_order_release);
    if (is_young(entry.string)) young_.push_back(index);
  }

  bool is_crowded() const { return occupied_ > entries_.size() / 2 + entries_.size() / 8; }
  bool is_sparse() const { return entries_.size() > kSmallestCapacity && live_ < entries_.size() / 16; }

  Table* rebuilt() {
    auto* table = new Table(std::max(std::bit_ceil(live_ * 3), kSmallestCapacity));
    for (size_t index = 0; index < entries_.size(); ++index) {
      if (at(index).string) table->add(at(index));
    }
    table->outgrown.reset(this);
    return table;
  }

  void visit(SlotVisitor visitor, Extent extent) {
    if (extent == Extent::Young) {
      for (uint32_t index : young_) visit_entry(index, visitor);
    } else {
      for (size_t index = 0; index < entries_.size(); ++index) visit_entry(index, visitor);
    }
    std::erase_if(young_, [&](uint32_t index) { return !is_young(at(index).string); });
  }

  std::unique_ptr<Table> outgrown;

 private:
  size_t mask() const { return entries_.size() - 1; }
  Entry at(size_t index) const { return entries_[index].load(std::memory_order_relaxed); }

  void visit_entry(size_t index, SlotVisitor visitor) {
    Entry entry = at(index);
    if (!entry.string) return;
    visitor(entry.string);
    if (!entry.string) --live_;
    entries_[index].store(entry, std::memory_order_relaxed);
  }

  std::vector<std::atomic<Entry>> entries_;
  std::vector<uint32_t> young_;
  size_t occupied_ = 0, live_ = 0;
};

Mutex lock;
std::atomic<Table*> current{nullptr};

}  // namespace

Ref find_interned(StringBytes text) {
  Table* table = current.load(std::memory_order_acquire);
  return table != nullptr ? table->find(text, hash_of(text)) : Ref();
}

Ref add_interned(Ref string) {
  StringBytes text = StringBytes::of(string);
  uint32_t hash = hash_of(text);
  MutexLock guard(lock);
  Table* table = current;
  if (table == nullptr || table->is_crowded()) {
    current = table = table == nullptr ? new Table(kSmallestCapacity) : table->rebuilt();
  }
  if (Ref earlier = table->find(text, hash)) return earlier;
  table->add({hash, string});
  return string;
}

void visit_interned_strings(SlotVisitor visitor, Extent extent) {
  Table* table = current;
  if (table == nullptr) return;
  table->visit(visitor, extent);
  if (extent == Extent::Full && table->is_sparse()) current = table = table->rebuilt();
  table->outgrown.reset();
}

}  // namespace ijen
