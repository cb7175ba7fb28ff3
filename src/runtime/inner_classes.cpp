#include "runtime/inner_classes.h"

#include "base/text.h"
#include "runtime/constant_pool.h"
#include "runtime/exceptions.h"

namespace ijen {
namespace {

constexpr uint16_t kSourceFlags = 0x7FFF & ~acc::kSuper;

class Row {
 public:
  PoolIndex inner() const { return read_u16(bytes_); }
  PoolIndex outer() const { return read_u16(bytes_ + 2); }
  PoolIndex name() const { return read_u16(bytes_ + 4); }
  uint16_t flags() const { return read_u16(bytes_ + 6); }

 private:
  uint8_t bytes_[8];
};

std::span<const Row> rows_of(const Class& type) {
  Bytes attribute = type.file != nullptr ? type.file->attribute("InnerClasses") : Bytes();
  if (attribute.empty()) return {};
  return {reinterpret_cast<const Row*>(attribute.data() + 2), read_u16(attribute.data())};
}

bool names(const Class& holder, PoolIndex index, const Class& type) {
  return index != 0 && type.file != nullptr && holder.file->class_name(index) == type.file->name();
}

const Row* own_row(const Class& type) {
  for (const Row& row : rows_of(type)) {
    if (names(type, row.inner(), type)) return &row;
  }
  return nullptr;
}

// A class cannot make itself a member of another, so the outer class must list it too.
Result<void> check_membership(Thread& thread, Class& outer, Class& inner) {
  for (const Row& row : rows_of(outer)) {
    if (!names(outer, row.outer(), outer) || !names(outer, row.inner(), inner)) continue;
    if (TRY(resolve_class(thread, outer, row.inner())) == &inner) return {};
  }
  return throw_new(thread, "java/lang/IncompatibleClassChangeError",
                   concat(outer.java_name(), " and ", inner.java_name(), " disagree on InnerClasses attribute"));
}

uint16_t compute_modifiers(const Class& type) {
  constexpr uint16_t kUninstantiable = acc::kAbstract | acc::kFinal;
  if (type.is_primitive()) return acc::kPublic | kUninstantiable;
  if (type.is_array()) {
    return (class_modifiers(*type.component) & (acc::kPublic | acc::kPrivate | acc::kProtected)) | kUninstantiable;
  }
  const Row* row = own_row(type);
  if (row == nullptr) return type.flags & kSourceFlags;
  // Early compilers left the abstract flag off interfaces.
  return (row->flags() | ((row->flags() & acc::kInterface) != 0 ? acc::kAbstract : 0)) & kSourceFlags;
}

}  // namespace

int32_t class_modifiers(Class& type) {
  uint16_t modifiers = type.modifiers.load(std::memory_order_relaxed);
  if (modifiers == 0) {
    modifiers = compute_modifiers(type) | kModifiersKnown;
    type.modifiers.store(modifiers, std::memory_order_relaxed);
  }
  return modifiers & ~kModifiersKnown;
}

std::string_view simple_name(const Class& type) {
  const Row* row = own_row(type);
  return row != nullptr && row->name() != 0 ? type.file->utf8(row->name()) : std::string_view();
}

Result<Class*> declaring_class(Thread& thread, Class& type) {
  const Row* row = own_row(type);
  if (row == nullptr || row->outer() == 0) return nullptr;
  Class* outer = TRY(resolve_class(thread, type, row->outer()));
  TRY(check_membership(thread, *outer, type));
  return outer;
}

Result<std::vector<Class*>> member_classes(Thread& thread, Class& type) {
  std::vector<Class*> members;
  for (const Row& row : rows_of(type)) {
    if (row.inner() == 0 || !names(type, row.outer(), type)) continue;
    members.push_back(TRY(resolve_class(thread, type, row.inner())));
  }
  return members;
}

}  // namespace ijen
