#pragma once

#include <bit>
#include <span>
#include <vector>

#include "optimizer/portable.h"
#include "runtime/optimized_code.h"

// [DESIGN] The start-up cache
// An image is one file that holds what earlier runs of a program have worked out: parsed classes, what verifying them
// depended on, the addresses of lasting classes (runtime/lasting.h), feedback and optimized code. A run maps one image,
// the program's own or else the base image of the JDK, and reads it in place. If it learns enough, it writes a new one
// from what it has used, so the parts that are read lie together.
//
// Nothing is looked up by path or date. A class is found by the hash of its bytes, and the program's own loaders still
// fetch those, so the image never decides which class a name means. Static initializers run as ever, and no value
// that a program computed is kept.
//
// A file is only read by the build that wrote it, so these structures are stored as they are.
namespace ijen::cache {

struct Section {
  uint32_t offset = 0;
  uint32_t bytes = 0;
};

// The last bytes of an image, but for the checksum of all that precedes it.
struct ImageFooter {
  uint64_t build;    // Of the VM.
  uint64_t machine;  // Everything else that its code depends on.
  uint32_t saves;    // How many runs have added to it.
  uint32_t run_milliseconds;
  uint32_t class_top, member_top, mirror_top;  // The first addresses that no class has been given.
  uint32_t loader_count;
  uint32_t dropped_classes;  // Their numbers and addresses stay unused.
  uint32_t code_count;
  uint64_t library_classes;  // How many the boot loader read from the JDK in the last run that saved.
  Section classes, classes_by_name, methods;
  Section blocks, blocks_by_content, blocks_by_source;
  Section literals;
  uint64_t boot_key;  // See boot_heap.h. Zero if the image has none.
  Section boot_tables, boot_objects;
  Section sites;  // Mapped at address_map::kSavedSites. It starts with the SavedCode of each piece of code, in order.
  Section code;   // Mapped at address_map::kSavedCode.
  char program[96];  // For people.
};

// An entry leaves the image when this many saves in a row have found it unused.
constexpr uint8_t kOldestAge = 8;

// A lasting class; its number is its index.
struct ClassRecord {
  uint64_t name_key = 0;  // Zero if the number is out of use.
  uint64_t shape_key = 0;
  uint32_t type = 0;  // Zero if several classes have had the name.
  uint32_t members = 0;
  uint32_t mirror = 0;
  uint32_t first_method = 0;
  uint64_t mirror_bytes = 0;  // They depend on java.lang.Class too.
  uint32_t method_count = 0;
  uint16_t loader = 0;  // Equal for the classes of one loader.
  uint8_t age = 0;
  bool is_known_to_code = false;
};

// The entry or a loop head of a method that has warmed up.
struct MethodRecord {
  static constexpr uint32_t kNoCode = UINT32_MAX;

  uint16_t index;
  uint8_t age;
  bool is_refused;  // The optimizer could make nothing that lasts.
  int32_t bci;
  uint32_t code;
  Section feedback;  // In the entry's record.
};

// A parsed class file.
struct BlockRecord {
  uint64_t content_key;
  uint64_t source_key;  // Stands for the content where that is quicker to tell; or zero.
  uint32_t excerpt;
  Section whole;
  Section verification;
  uint16_t age;
  uint16_t is_new;  // In the last save.
};

template <class T>
struct LowSpan {
  Low<const T> first;
  uint32_t count = 0;

  std::span<const T> span() const { return {first.get(), count}; }
  const T* begin() const { return first; }
  const T* end() const { return first.get() + count; }
};

// PortableCode, in place.
struct SavedCode {
  OptimizedCode code;
  LowSpan<ClassNeed> needs;
  LowSpan<Assumption> assumptions;
  LowSpan<Low<Method>> inlined;
  LowSpan<uint32_t> code_references;
};

// An index is an open-addressed table of record numbers, whose size is a power of two. Record 0 is never used.
// Gives the slot that leads to the key, or else the empty one where it belongs.
template <class Slot, class Record>
Slot& find_slot(std::span<Slot> index, std::span<const Record> records, uint64_t Record::*key_of, uint64_t key) {
  for (size_t position = key;; ++position) {
    Slot& slot = index[position & (index.size() - 1)];
    if (slot == 0 || records[slot].*key_of == key) return slot;
  }
}

template <class Record>
std::vector<uint16_t> make_index(std::span<const Record> records, uint64_t Record::*key_of) {
  std::vector<uint16_t> index(std::bit_ceil(2 * records.size() + 1));
  for (size_t number = 1; number < records.size(); ++number) {
    uint64_t key = records[number].*key_of;
    if (key != 0) find_slot(std::span(index), records, key_of, key) = number;
  }
  return index;
}

}  // namespace ijen::cache
