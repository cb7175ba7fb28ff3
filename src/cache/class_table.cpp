#include "cache/class_table.h"

#include <algorithm>

#include "base/hash.h"
#include "base/options.h"
#include "heap/virtual_memory.h"
#include "runtime/class_loader.h"
#include "runtime/module.h"

namespace ijen::cache {
namespace {

// Lasting memory is not reused within a run, so a program that makes and drops classes must not get much of it.
constexpr size_t kMostNewMortalClasses = 8192;
constexpr size_t kMostNewNames = 100'000;
constexpr int kMostEqualHiddenClasses = 32;
// The JDK's three loaders have their roles for numbers.
constexpr uint16_t kFirstCustomLoader = static_cast<uint16_t>(ClassLoader::Role::Application) + 1;

bool is_custom(const ClassLoader& loader) { return static_cast<uint16_t>(loader.role()) >= kFirstCustomLoader; }

// Covers all that a class's layout, vtable and code follow from. Zero if some of that does not last.
uint64_t shape_key_of(const ClassIdentity& identity) {
  const ClassLoader& loader = *identity.module.loader;
  // Reflection numbers its accessors as it goes.
  if (loader.role() == ClassLoader::Role::Reflection) return 0;
  bool is_in_jdk = loader.is_privileged() || identity.module.location.starts_with("jrt:/");
  if (!options.base_image_path.empty() && !is_in_jdk) return 0;
  uint64_t key = identity.file == nullptr ? 1
                                          : hash_words({identity.file->content_hash, identity.file->is_privileged,
                                                        identity.is_hidden, hash_text(identity.module.name)});
  auto include = [&](const Class* other) {
    key = key != 0 && (other == nullptr || other->number != 0)
              ? hash_words({key, other != nullptr ? other->number : 0U})
              : 0;
  };
  include(identity.super);
  include(identity.nest_host);
  for (const Class* interface : identity.interfaces) include(interface);
  return key;
}

}  // namespace

ClassTable::ClassTable(const Image& image)
    : image_(image),
      first_new_(std::max<size_t>(image.classes().size(), 1)),
      entries_(static_cast<Entry*>(reserve_anywhere(lasting::kMostClasses * sizeof(Entry)))),
      is_loader_bound_(image.footer().loader_count),
      class_top_(image.footer().class_top),
      member_top_(image.footer().member_top) {}

uint16_t ClassTable::find_name(uint64_t name_key) const {
  auto found = new_names_.find(name_key);
  return found != new_names_.end() ? found->second : image_.find_class(name_key);
}

const ClassRecord& ClassTable::record(uint16_t number) const {
  return number < first_new_ ? image_.classes()[number] : new_records_[number - first_new_];
}

// A loader is told by the first recorded class that it defines.
bool ClassTable::binds(uint16_t loader_number, ClassLoader& loader) {
  if (!is_custom(loader) || loader_number < kFirstCustomLoader)
    return !is_custom(loader) && loader_number == static_cast<uint16_t>(loader.role());
  if (auto known = loader_numbers_.find(&loader); known != loader_numbers_.end()) return known->second == loader_number;
  if (is_loader_bound_[loader_number]) return false;
  is_loader_bound_[loader_number] = true;
  loader_numbers_[&loader] = loader_number;
  return true;
}

bool ClassTable::take(uint16_t number, uint64_t shape_key, ClassLoader& loader) {
  const ClassRecord& known = record(number);
  Entry& entry = entries_[number];
  if (entry.is_taken || entry.is_disputed || known.shape_key != shape_key || !binds(known.loader, loader)) return false;
  return entry.is_taken = true;
}

bool ClassTable::has_room(const ClassLoader& loader) const {
  return first_new_ + new_records_.size() < lasting::kMostClasses && new_names_.size() < kMostNewNames &&
         (!is_custom(loader) || new_mortal_classes_ < kMostNewMortalClasses);
}

uint16_t ClassTable::add(uint64_t name_key, uint64_t shape_key, const ClassLoader& loader) {
  if (new_names_.size() >= kMostNewNames) return 0;
  uint16_t& number = new_names_[name_key] = 0;
  if (shape_key == 0 || !has_room(loader)) return 0;
  number = first_new_ + new_records_.size();
  new_records_.push_back({name_key, shape_key});
  entries_[number].is_taken = true;
  new_mortal_classes_ += is_custom(loader) ? 1 : 0;
  return number;
}

ClassTable::Match ClassTable::identify(const ClassIdentity& identity) {
  uint64_t shape_key = shape_key_of(identity);
  ClassLoader& loader = *identity.module.loader;
  bool is_array = identity.file == nullptr && identity.super != nullptr;
  if (shape_key == 0 && (identity.is_hidden || is_array)) return {};
  MutexLock lock(mutex_);

  // No name leads to a hidden class, so equal ones are simply counted.
  for (int equals = 0; identity.is_hidden; ++equals) {
    if (equals == kMostEqualHiddenClasses) return {};
    uint64_t name_key = hash_words({shape_key, static_cast<uint64_t>(equals)});
    uint16_t number = find_name(name_key);
    if (number == 0) return {has_room(loader) ? add(name_key, shape_key, loader) : uint16_t{0}};
    if (take(number, shape_key, loader)) return {number};
  }

  uint64_t name_key = is_array ? shape_key : hash_text(identity.name, identity.file == nullptr ? 1 : 0);
  uint16_t number = find_name(name_key);
  if (number == 0) return {new_names_.contains(name_key) ? uint16_t{0} : add(name_key, shape_key, loader)};
  Entry& entry = entries_[number];
  bool is_shared_name = number < first_new_ && record(number).type == 0;
  if (is_shared_name && !std::exchange(entry.is_taken, true)) return {};
  if (!is_shared_name && take(number, shape_key, loader)) return {number};
  // The thread that began the dispute may not have invalidated the code yet.
  if (entry.is_disputed.exchange(true)) return {0, number};
  // Either this is the second class of the name in this run, or the record is out of date.
  return {entry.is_taken ? uint16_t{0} : add(name_key, shape_key, loader), number};
}

void* ClassTable::place(uint32_t ClassRecord::*part, uint16_t number, size_t bytes, uint32_t& top, uintptr_t end) {
  if (number < first_new_) return from_low_address<void>(image_.classes()[number].*part);
  MutexLock lock(mutex_);
  if (bytes > end - top) return nullptr;
  return from_low_address<void>(new_records_[number - first_new_].*part = std::exchange(top, top + bytes));
}

void* ClassTable::place_members(uint16_t number, size_t bytes) {
  return place(&ClassRecord::members, number, align_up(bytes, 8), member_top_, lasting::kEnd);
}

void* ClassTable::place_class(uint16_t number, size_t bytes) {
  return place(&ClassRecord::type, number, align_up(bytes, kClassAlignment), class_top_, lasting::kMembers);
}

uint32_t ClassTable::place_mirror(uint16_t number, size_t bytes) const {
  return number < first_new_ && image_.classes()[number].mirror_bytes == bytes ? image_.classes()[number].mirror : 0;
}

void ClassTable::defined(Class& type) {
  MutexLock lock(mutex_);
  entries_[type.number].type.publish(&type);
  order_.push_back(type.number);
}

void ClassTable::unloading(const Class& type) {
  MutexLock lock(mutex_);
  entries_[type.number].type.publish(nullptr);
  entries_[type.number].is_unloaded = true;
  // A hidden class may go before its loader.
  if (type.lifetime == type.loader->lifetime()) loader_numbers_.erase(type.loader);
}

void ClassTable::mark_core_classes() {
  MutexLock lock(mutex_);
  for (uint16_t number : order_) entries_[number].is_core = find(number)->is_initialized();
}

Census ClassTable::take_census() {
  Census census;
  {
    MutexLock lock(mutex_);
    census.by_number.resize(first_new_ + new_records_.size());
    census.is_core.resize(census.by_number.size());
    for (uint16_t number : order_) {
      if (find(number) == nullptr) continue;
      census.in_order.push_back(find(number));
      if (is_disputed(number)) continue;
      census.by_number[number] = find(number);
      census.numbers[find(number)] = number;
      census.is_core[number] = entries_[number].is_core ? 1 : 0;
    }
  }
  for_each_group([&](ClassGroup& group) {
    for (Class* type = group.newest_class(); type != nullptr; type = type->next_in_group) {
      if (type->number == 0 && census.in_order.size() < 2 * kMostNewMortalClasses) census.in_order.push_back(type);
    }
  });
  for (const Class* type : census.in_order) census.pins.add(*type);
  return census;
}

std::vector<ClassRecord> ClassTable::next_records(const Census& census, ImageFooter& footer) {
  MutexLock lock(mutex_);
  footer.class_top = class_top_;
  footer.member_top = member_top_;
  footer.loader_count = std::max<uint32_t>(footer.loader_count, kFirstCustomLoader);
  std::unordered_map<const ClassLoader*, uint16_t> loaders = loader_numbers_;
  std::vector<ClassRecord> records(census.by_number.size());
  for (size_t number = 1; number < records.size(); ++number) {
    const Entry& entry = entries_[number];
    const ClassRecord& known = record(number);
    const Class* type = census.by_number[number];
    ClassRecord& next = records[number];
    if (entry.is_disputed) {
      if (entry.is_taken) next = {known.name_key};
    } else if (type != nullptr) {
      auto [loader, is_new] = loaders.try_emplace(type->loader, static_cast<uint16_t>(type->loader->role()));
      if (is_new && is_custom(*type->loader)) loader->second = footer.loader_count++;
      next = {known.name_key, known.shape_key, known.type, known.members, low_address(type->mirror.address())};
      next.loader = loader->second;
      next.mirror_bytes = type->mirror.get<uint32_t>(mirror_layout::kSizeOffset);
      footer.mirror_top = std::max<uint32_t>(footer.mirror_top, next.mirror + align_up(next.mirror_bytes, 8));
    } else if (number < first_new_ && (known.type != 0 || !entry.is_taken)) {
      next = known;
      next.age = entry.is_taken ? 0 : std::min<int>(known.age + 1, kOldestAge);
      next.is_known_to_code = false;
    }
  }
  return records;
}

}  // namespace ijen::cache
