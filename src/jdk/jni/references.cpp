#include "jdk/jni/references.h"

#include "base/check.h"
#include "base/futex.h"
#include "base/native_memory.h"
#include "base/text.h"
#include "heap/virtual_memory.h"
#include "jdk/jni/functions.h"
#include "runtime/collection.h"
#include "runtime/safepoint.h"

namespace ijen {
namespace {

// A table keeps its own links in slots, as numbers too small to be references.
static_assert(ReferenceTable::kCapacity + 1 < address_map::kFixedSpace / 8);
bool is_object(Ref slot) { return slot.bits() > ReferenceTable::kCapacity + 1; }

// Held only by running threads and never across a safepoint, so the collector needs no lock.
Mutex shared_tables_lock;
ReferenceTable globals, weak_globals;

template <ReferenceTable& kTable>
jobject new_shared_reference(JNIEnv* env, jobject object) {
  return in_vm<jobject>(env, [&](Thread& /*thread*/) {
    MutexLock lock(shared_tables_lock);
    return kTable.add(ref_of(object));
  });
}

template <ReferenceTable& kTable>
void delete_shared_reference(JNIEnv* env, jobject reference) {
  in_vm<void>(env, [&](Thread& /*thread*/) {
    MutexLock lock(shared_tables_lock);
    kTable.remove(reference);
  });
}

jint ensure_local_capacity(JNIEnv* env, jint count) {
  return count >= 0 && thread_of(env).jni->locals.has_room(count) ? JNI_OK : JNI_ERR;
}

jint push_local_frame(JNIEnv* env, jint count) {
  if (ensure_local_capacity(env, count) != JNI_OK) return JNI_ERR;
  in_vm<void>(env, [](Thread& thread) { thread.jni->locals.push_frame(); });
  return JNI_OK;
}

jobject pop_local_frame(JNIEnv* env, jobject result) {
  return in_vm<jobject>(env, [&](Thread& thread) {
    Ref survivor = ref_of(result);
    thread.jni->locals.pop_frame();
    return survivor;
  });
}

jobjectRefType reference_type(JNIEnv* env, jobject reference) {
  return in_vm<jobjectRefType>(env, [&](Thread& thread) {
    MutexLock lock(shared_tables_lock);
    if (globals.contains(reference)) return JNIGlobalRefType;
    if (weak_globals.contains(reference)) return JNIWeakGlobalRefType;
    auto address = reinterpret_cast<uintptr_t>(reference);
    bool is_argument = address > reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) && address < thread.stack_top;
    bool is_holder = address >= address_map::kMetaspace && address < address_map::kFixedSpace;
    return is_argument || is_holder || thread.jni->locals.contains(reference) ? JNILocalRefType : JNIInvalidRefType;
  });
}

}  // namespace

// Every thread may have a table, so each gets a small part of a limited address space.
uint32_t ReferenceTable::capacity() { return std::min<size_t>(kCapacity, address_space_limit() / 8192); }

Ref* ReferenceTable::take_slot() {
  if (scope_.first_free == 0) return append_slot();
  Ref* slot = &slots_[scope_.first_free - 1];
  scope_.first_free = slot->bits() - 1;
  return slot;
}

Ref* ReferenceTable::append_slot() {
  if (slots_ == nullptr) {
    end_ = capacity();
    slots_ = static_cast<Ref*>(reserve_anywhere(end_ * sizeof(Ref)));
  }
  if (top_ == end_) fatal(concat("native code holds more than ", end_, " JNI references of one kind"));
  return &slots_[top_++];
}

void ReferenceTable::remove(jobject reference) {
  uintptr_t index = index_of(reference);
  // A cleared weak reference holds null; a released slot never does, so releasing it again changes nothing.
  if (index >= top_ || (slots_[index] && !is_object(slots_[index]))) return;
  if (index < scope_.base) {
    slots_[index] = Ref();
  } else {
    slots_[index] = Ref(scope_.first_free + 1);
    scope_.first_free = index + 1;
  }
}

void ReferenceTable::push_frame() {
  *append_slot() = Ref(scope_.base);
  *append_slot() = Ref(scope_.first_free);
  scope_ = {top_, 0, scope_.pushed_frames + 1};
}

void ReferenceTable::pop_frame() {
  if (scope_.pushed_frames == 0) return;
  top_ = scope_.base - 2;
  scope_ = {slots_[top_].bits(), slots_[top_ + 1].bits(), scope_.pushed_frames - 1};
}

void ReferenceTable::visit(SlotVisitor visitor) {
  for (Ref& slot : std::span(slots_, top_)) {
    if (is_object(slot)) visitor(slot);
  }
}

void ReferenceTable::release() {
  if (slots_ != nullptr) unreserve(slots_, capacity() * sizeof(Ref));
  *this = {};
}

void register_jni_roots() {
  add_root_source([](SlotVisitor visitor) {
    globals.visit(visitor);
    for_each_thread([&](Thread& thread) {
      if (thread.jni != nullptr) thread.jni->locals.visit(visitor);
    });
  });
  add_weak_table([](SlotVisitor visitor) { weak_globals.visit(visitor); });
}

void add_reference_functions(JniFunctions& table) {
  table.NewGlobalRef = new_shared_reference<globals>;
  table.DeleteGlobalRef = delete_shared_reference<globals>;
  table.NewWeakGlobalRef = new_shared_reference<weak_globals>;
  table.DeleteWeakGlobalRef = delete_shared_reference<weak_globals>;
  table.NewLocalRef = [](JNIEnv* env, jobject object) {
    return in_vm<jobject>(env, [&](Thread& /*thread*/) { return ref_of(object); });
  };
  table.DeleteLocalRef = [](JNIEnv* env, jobject reference) {
    in_vm<void>(env, [&](Thread& thread) { thread.jni->locals.remove(reference); });
  };
  table.EnsureLocalCapacity = ensure_local_capacity;
  table.PushLocalFrame = push_local_frame;
  table.PopLocalFrame = pop_local_frame;
  table.GetObjectRefType = reference_type;
  table.IsSameObject = [](JNIEnv* env, jobject first, jobject second) {
    return in_vm<jboolean>(env, [&](Thread& /*thread*/) { return ref_of(first) == ref_of(second); });
  };
}

}  // namespace ijen
