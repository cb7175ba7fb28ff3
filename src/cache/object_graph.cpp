#include "cache/object_graph.h"

#include <algorithm>

#include "heap/identity_hash.h"
#include "heap/object_starts.h"
#include "heap/spaces.h"
#include "runtime/class_loader.h"
#include "runtime/intern_table.h"
#include "runtime/known.h"

// A stored object is laid out as in the heap. Its header has the index of its class in place of the address, and each
// reference is a place: null, one more than a stored object's offset in words, or kOutside with an index. The interned
// strings come first, and are outside to the others, since the later run may have them already.
namespace ijen::cache {
namespace {

constexpr uint32_t kOutside = 1U << 31;
constexpr int kClassShift = 8;

bool is_hashed(Ref object) { return (object.header_word() & header::kHashMask) != 0; }

size_t stored_size(Ref object) {
  return is_hashed(object) ? size_with_hash(data_end(object)) : size_without_hash(data_end(object));
}

bool is_interned(Ref object) {
  return &class_of(object) == core.string && find_interned(StringBytes::of(object)) == object;
}

bool can_be_stored(const Class& type) {
  bool is_plain = type.is_array() || type.shape_kind == ShapeKind::Instance;
  return is_plain && type.loader->is_boot() && !type.element_type().is_hidden && !type.has_finalizer;
}

Ref value_of(const Field& constant) { return constant.holder->mirror.get<Ref>(constant.offset); }

}  // namespace

GraphWriter::GraphWriter(std::span<const Field* const> left_out, FunctionRef<bool(const Class&)> is_sharing)
    : left_out_(left_out) {
  // The oldest class that holds an object is the one that made it.
  for (Class* type = ClassLoader::boot().newest_class(); type != nullptr; type = type->next_in_group) {
    if (!type->is_initialized() || type->is_hidden || !is_sharing(*type)) continue;
    for (const Field& field : type->fields) {
      bool is_constant = field.is_static() && (field.is_final() || (field.hints & hint::kStable) != 0);
      Ref value = is_constant && field.kind == Kind::Reference ? value_of(field) : Ref();
      if (value && &class_of(value) != core.string) constants_[value.bits()] = &field;
    }
  }
}

bool GraphWriter::is_left_out(Ref object, const void* slot) const {
  return std::ranges::any_of(left_out_, [&](const Field* field) {
    return slot == object.field<void>(field->offset) && is_instance(object, *field->holder);
  });
}

bool GraphWriter::discover(std::span<const Ref> roots) {
  bool is_storable = true;
  auto reach = [&](Ref object) {
    if (!object || !places_.try_emplace(object.bits(), kOutside | shared_.size()).second) return;
    auto constant = constants_.find(object.bits());
    if (constant == constants_.end()) {
      objects_.push_back(object);
      return;
    }
    shared_.push_back(constant->second);
    // The later run's constant has another hash, and tables would be out of order.
    if (is_hashed(object)) is_storable = false;
  };
  std::ranges::for_each(roots, reach);
  for (size_t next = 0; next < objects_.size() && is_storable; ++next) {  // NOLINT(modernize-loop-convert): it grows.
    Ref object = objects_[next];
    if (!can_be_stored(class_of(object))) return false;
    for_each_slot(object, [&](Ref& slot) {
      if (slot && !is_left_out(object, &slot)) reach(slot);
    });
  }
  return is_storable;
}

void GraphWriter::copy(Ref object, uint8_t* to) {
  auto put = [&](size_t offset, uint32_t word) { std::memcpy(to + offset, &word, sizeof word); };
  const Class& type = class_of(object);
  size_t end = data_end(object);
  std::memcpy(to, object.address(), end);

  auto known = std::ranges::find(classes_, &type);
  put(0, (known - classes_.begin()) << kClassShift | (is_hashed(object) ? header::kHashStored : 0));
  if (known == classes_.end()) classes_.push_back(&type);
  if (is_hashed(object)) put(stored_hash_offset(end), identity_hash(object));
  for_each_slot(object, [&](Ref& slot) {
    if (slot && !is_left_out(object, &slot)) put(reinterpret_cast<uint8_t*>(&slot) - object.address(), place_of(slot));
  });
  for (const Field* field : left_out_) {
    if (is_instance(object, *field->holder)) std::memset(to + field->offset, 0, size_t{1} << size_shift(field->kind));
  }
}

bool GraphWriter::write(std::span<const Ref> roots, RecordWriter& tables, std::vector<uint8_t>& objects) {
  if (!discover(roots)) return false;
  size_t interned_count = std::stable_partition(objects_.begin(), objects_.end(), is_interned) - objects_.begin();
  size_t bytes = 0;
  for (size_t i = 0; i < objects_.size(); ++i) {
    places_[objects_[i].bits()] = i < interned_count ? kOutside | (shared_.size() + i) : 1 + bytes / 8;
    bytes += stored_size(objects_[i]);
  }
  objects.assign(bytes, 0);
  uint8_t* to = objects.data();
  for (Ref object : objects_) {
    copy(object, to);
    to += stored_size(object);
  }

  tables.number(interned_count);
  tables.number(classes_.size());
  for (const Class* type : classes_) tables.text(type->name);
  tables.number(shared_.size());
  for (const Field* constant : shared_) {
    tables.text(constant->holder->name);
    tables.number(constant->index);
  }
  return true;
}

Result<void> GraphReader::prepare(Thread& thread, RecordReader& tables) {
  interned_count_ = tables.number();
  classes_.resize(tables.number());
  for (Class*& type : classes_) type = TRY(KnownClass(tables.text()).load(thread));
  shared_.resize(tables.number());
  for (const Field*& constant : shared_) {
    Class* holder = TRY(KnownClass(tables.text()).initialized(thread));
    constant = &holder->fields[tables.number()];
  }
  return {};
}

bool GraphReader::place(const Image& image, Section objects) {
  uintptr_t start = spaces.old.claim(objects.bytes), end = start + objects.bytes;
  first_ = ijen::object_at(start);
  if (start == 0 || !image.copy(objects, first_.address())) return false;

  size_t outside_count = shared_.size() + interned_count_;
  outside_.reserve(outside_count);
  for (const Field* constant : shared_) outside_.push_back(value_of(*constant));
  for (uintptr_t next = start; next < end;) {
    Ref object = ijen::object_at(next);
    uint32_t word = object.header_word();
    object.set<uint32_t>(0, low_address(classes_[word >> kClassShift]) | (word & header::kHashMask));
    for_each_slot(object, [&](Ref& slot) {
      slot = object_at(slot.bits());
      if (is_young(slot)) record_store(&slot);
    });
    if (outside_.size() < outside_count) outside_.push_back(add_interned(object));
    object_starts.record(object, size_of(object));
    next += size_of(object);
  }
  return true;
}

Ref GraphReader::object_at(uint32_t place) const {
  if ((place & kOutside) != 0) return outside_[place & ~kOutside];
  return place == 0 ? Ref() : Ref(first_.bits() + place - 1);
}

Result<void> GraphReader::initialize_classes(Thread& thread) const {
  for (Class* type : classes_) TRY(initialize_class(thread, *type));
  return {};
}

}  // namespace ijen::cache
