#include "runtime/allocation.h"

#include "base/text.h"
#include "heap/heap.h"
#include "heap/mirrors.h"
#include "heap/object_layout.h"
#include "heap/object_starts.h"
#include "runtime/calls.h"
#include "runtime/collection.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"

namespace ijen {
namespace {

constexpr int32_t kLongestArray = INT32_MAX - 2;  // HotSpot's limit, which programs know.

constinit KnownMethod finalizer_register{"java/lang/ref/Finalizer", "register", "(Ljava/lang/Object;)V"};

// Null if the buffer has no room.
Ref allocate_in(AllocationBuffer& buffer, size_t bytes, uint64_t first_word) {
  if (buffer.top + bytes / 8 > buffer.end) return {};
  Ref object(static_cast<uint32_t>(buffer.top));
  buffer.top += bytes / 8;
  object.set(0, first_word);
  return object;
}

Result<Ref> allocate(Thread& thread, const Class& type, uint32_t length) {
  size_t bytes = size_without_hash(data_end(type, length));
  uint64_t first_word = uint64_t{length} << 32 | low_address(&type);
  if (Ref object = allocate_in(thread.buffer, bytes, first_word)) return object;
  return allocate_slowly(thread, bytes, first_word);
}

void copy_contents(Ref copy, Ref original) {
  std::memcpy(copy.address() + kHeaderSize, original.address() + kHeaderSize,
              stored_hash_offset(data_end(copy)) - kHeaderSize);
}

Thrown throw_negative_length(Thread& thread, int32_t length) {
  return throw_new(thread, "java/lang/NegativeArraySizeException", concat(length));
}

Result<Ref> new_nested_arrays(Thread& thread, Class& array_type, std::span<const int32_t> lengths) {
  Root outer(thread, TRY(new_array(thread, array_type, lengths.front())));
  for (int32_t i = 0; lengths.size() > 1 && i < lengths.front(); ++i) {
    // Not folded into the store, which would read `outer` before this call has moved it.
    Ref row = TRY(new_nested_arrays(thread, *array_type.component, lengths.subspan(1)));
    outer->set_element(i, row);
  }
  return outer.get();
}

}  // namespace

Result<Ref> new_instance(Thread& thread, Class& type) { return allocate(thread, type, 0); }

Result<Ref> new_instance_with_room(Thread& thread, Class& type, uint32_t ends) {
  Ref first = TRY(allocate_slowly(thread, size_t{8} * (std::bit_width(ends) - 1), low_address(&type)));
  for (; !is_young(first) && !std::has_single_bit(ends); ends &= ends - 1) {
    object_starts.record(Ref(first.bits() + std::countr_zero(ends)), 0);
  }
  return first;
}

Result<Ref> new_array(Thread& thread, Class& array_type, int32_t length) {
  if (length < 0) return throw_negative_length(thread, length);
  if (length > kLongestArray) return throw_out_of_memory(thread, "Requested array size exceeds VM limit");
  return allocate(thread, array_type, length);
}

Result<Ref> new_primitive_array(Thread& thread, Kind element, int32_t length) {
  return new_array(thread, primitive_array_class(element), length);
}

Result<Ref> new_object_array(Thread& thread, Class& component, int32_t length) {
  Class* array_type = component.array_class.acquire();
  if (array_type == nullptr) array_type = TRY(array_class_of(thread, component));
  return new_array(thread, *array_type, length);
}

Result<Ref> new_multi_array(Thread& thread, Class& array_type, std::span<const int32_t> lengths) {
  // Checked first, since a length of zero would hide the later ones.
  for (int32_t length : lengths) {
    if (length < 0) return throw_negative_length(thread, length);
  }
  return new_nested_arrays(thread, array_type, lengths);
}

Result<Ref> new_mirror(Thread& thread, Class& class_class, Class& mirrored, uint32_t bytes, uint32_t static_references,
                       uint32_t address) {
  Ref mirror = allocate_fixed(align_up(bytes, 8), address);
  if (!mirror) return throw_out_of_memory(thread, "Metaspace");
  mirror.set(0, low_address(&class_class));
  mirror.set(mirror_layout::kClassOffset, low_address(&mirrored));
  mirror.set(mirror_layout::kSizeOffset, bytes);
  mirror.set(mirror_layout::kStaticReferenceCountOffset, static_references);
  return mirror;
}

Result<Ref> clone_object(Thread& thread, Handle object) {
  Class& type = class_of(object.get());
  // A copy of a Reference would share its place on the collector's lists.
  if (!type.is_array() && (type.shape_kind != ShapeKind::Instance || !type.is_subtype_of(*core.cloneable))) {
    return throw_new(thread, "java/lang/CloneNotSupportedException", type.java_name());
  }
  Ref copy = TRY(allocate(thread, type, type.is_array() ? object->length() : 0));
  copy_contents(copy, object.get());
  if (!type.has_finalizer) return copy;
  Root rooted(thread, copy);
  TRY(register_finalizer(thread, rooted));
  return rooted.get();
}

Ref clone_if_simple(Thread& thread, Ref object) {
  const Class& type = class_of(object);
  if (type.shape_kind != ShapeKind::Instance || type.has_finalizer) return {};
  Ref copy = allocate_in(thread.buffer, size_without_hash(data_end(type, 0)), low_address(&type));
  if (copy) copy_contents(copy, object);
  return copy;
}

Result<void> register_finalizer(Thread& thread, Handle object) {
  TRY(call_method(thread, finalizer_register, object));
  return {};
}

}  // namespace ijen
