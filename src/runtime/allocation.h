#pragma once

#include "heap/identity_hash.h"
#include "runtime/class.h"
#include "runtime/thread.h"

namespace ijen {

// The class need not be initialized, and no constructor runs.
Result<Ref> new_instance(Thread& thread, Class& type);
// Followed by zeroed room for other objects, which must get their headers before the next safepoint or never. Bit i of
// `ends` says that one of them all ends i words from the start.
Result<Ref> new_instance_with_room(Thread& thread, Class& type, uint32_t ends);
Result<Ref> new_array(Thread& thread, Class& array_type, int32_t length);  // Checks for a negative length.
Result<Ref> new_primitive_array(Thread& thread, Kind element, int32_t length);
Result<Ref> new_object_array(Thread& thread, Class& component, int32_t length);
Result<Ref> new_multi_array(Thread& thread, Class& array_type, std::span<const int32_t> lengths);
// In the fixed space, zeroed, with its header and the words of mirror_layout filled. Every mirror is a root.
Result<Ref> new_mirror(Thread& thread, Class& class_class, Class& mirrored, uint32_t bytes, uint32_t static_references,
                       uint32_t address);
Result<Ref> clone_object(Thread& thread, Handle object);  // Object.clone, with its check.
// For compiled code, of an object that is Cloneable. Null unless it is a plain instance that fits the buffer.
Ref clone_if_simple(Thread& thread, Ref object);
// Called when Object.<init> returns for an instance of a class that has_finalizer.
Result<void> register_finalizer(Thread& thread, Handle object);

// System.arraycopy, with all its checks.
Result<void> copy_array(Thread& thread, Ref from, int32_t from_index, Ref to, int32_t to_index, int32_t length);
// The same if it cannot fail and no element needs a check: then 1, else 0. For compiled code; never collects.
int32_t copy_array_if_simple(Ref from, int32_t from_index, Ref to, int32_t to_index, int32_t length);

}  // namespace ijen
