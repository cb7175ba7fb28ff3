#pragma once

#include <unordered_map>
#include <vector>

#include "base/futex.h"
#include "cache/image.h"
#include "runtime/unloading.h"

namespace ijen {
class ClassLoader;
}

namespace ijen::cache {

// The classes that a run has at one moment, held so that none is unloaded.
struct Census {
  std::vector<Class*> by_number;
  std::unordered_map<const Class*, uint16_t> numbers;
  std::vector<uint8_t> is_core;
  std::vector<Class*> in_order;  // As they were defined; then the classes that have no number.
  ClassPins pins;
};

// Matches the classes of this run with the image's records, and gives numbers and addresses to new ones.
class ClassTable {
 public:
  explicit ClassTable(const Image& image);

  struct Match {
    uint16_t number = 0;
    uint16_t disputed = 0;  // The class whose name this one has taken too.
  };
  Match identify(const ClassIdentity& identity);
  void* place_members(uint16_t number, size_t bytes);
  void* place_class(uint16_t number, size_t bytes);
  uint32_t place_mirror(uint16_t number, size_t bytes) const;
  void defined(Class& type);
  void unloading(const Class& type);
  void mark_core_classes();

  Class* find(uint16_t number) const { return entries_[number].type.acquire(); }
  // No code that knows the class may run any more.
  bool is_barred(uint16_t number) const { return entries_[number].is_disputed || entries_[number].is_unloaded; }
  bool is_disputed(uint16_t number) const { return entries_[number].is_disputed; }
  size_t defined_count() const { return order_.size(); }

  Census take_census();
  // The records for the next image, without their methods. Those that are out of date are blank.
  std::vector<ClassRecord> next_records(const Census& census, ImageFooter& footer);

 private:
  struct Entry {
    Low<Class> type;
    bool is_taken;  // By a definition in this run.
    std::atomic<bool> is_disputed, is_unloaded;
    bool is_core;
  };

  uint16_t find_name(uint64_t name_key) const;
  const ClassRecord& record(uint16_t number) const;
  bool take(uint16_t number, uint64_t shape_key, ClassLoader& loader);
  bool binds(uint16_t loader_number, ClassLoader& loader);
  bool has_room(const ClassLoader& loader) const;
  uint16_t add(uint64_t name_key, uint64_t shape_key, const ClassLoader& loader);
  void* place(uint32_t ClassRecord::*part, uint16_t number, size_t bytes, uint32_t& top, uintptr_t end);

  const Image& image_;
  const size_t first_new_;
  Mutex mutex_;
  Entry* const entries_;  // By number.
  std::vector<ClassRecord> new_records_;
  std::unordered_map<uint64_t, uint16_t> new_names_;  // Zero for a class that does not last.
  std::vector<uint16_t> order_;
  std::unordered_map<const ClassLoader*, uint16_t> loader_numbers_;
  std::vector<bool> is_loader_bound_;
  uint32_t class_top_, member_top_;
  size_t new_mortal_classes_ = 0;
};

}  // namespace ijen::cache
