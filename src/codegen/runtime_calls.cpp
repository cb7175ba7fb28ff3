#include "codegen/runtime_calls.h"

#include <array>

#include "runtime/allocation.h"
#include "runtime/collection.h"
#include "runtime/constant_pool.h"
#include "runtime/exceptions.h"
#include "runtime/lasting.h"
#include "runtime/member_lookup.h"
#include "runtime/monitor.h"
#include "runtime/optimized_code.h"
#include "runtime/stack_overflow.h"
#include "runtime/tiering.h"
#include "runtime/unoptimized_frame.h"
#include "runtime/unwinding.h"

namespace ijen {
namespace {

// The stub looks at the thread for an exception, so a failed result needs no handling here.
template <class T>
uint64_t to_register(Result<T> result) {
  if constexpr (std::is_void_v<T>) {
    return 0;
  } else {
    return Value::of(result.value()).bits;
  }
}

void raise(Thrown /*unused*/) {}

JavaFrame calling_position(Thread& thread) {
  Frame frame = caller_of(thread.exit_frame);
  if (frame.kind() != FrameKind::Optimized) return position_of(frame);
  return {frame.site().scope->method, frame.site().scope->bci};
}

void poll(Thread& thread) {
  if (thread.saved_code_ticks < 0) startup_cache->sample(thread, false);
  thread.poll();
  if (!check_stack(thread, thread.exit_frame).ok()) return;
  to_register(thread.deliver_stop());
}

void loop_poll(Thread& thread) {
  if (thread.saved_code_ticks < 0) startup_cache->sample(thread, true);
  thread.poll();
  to_register(thread.deliver_stop());
}

uint64_t allocate_instance(Thread& thread, Class& type) { return to_register(new_instance(thread, type)); }

uint64_t allocate_array(Thread& thread, Class& type, int32_t length) {
  return to_register(new_array(thread, type, length));
}

uint64_t allocate_group(Thread& thread, Class& type, uint32_t ends) {
  return to_register(new_instance_with_room(thread, type, ends));
}

// This object goes on the heap, and the next on a new stack.
uint64_t allocate_past_stack(Thread& thread, Class& type, int32_t length) {
  uint64_t object = type.is_array() ? allocate_array(thread, type, length) : allocate_instance(thread, type);
  renew_object_stack(thread);
  return object;
}

uint64_t allocate_object_array(Thread& thread, Class& component, int32_t length) {
  Result<Class*> type = array_class_of(thread, component);
  return type.ok() ? allocate_array(thread, *type.value(), length) : 0;
}

uint64_t allocate_dimensions(Thread& thread, Class& type, int count, const Value* first, ptrdiff_t step) {
  std::array<int32_t, 255> lengths{};
  for (int i = 0; i < count; ++i) lengths[i] = first[i * step].as<int32_t>();
  return to_register(new_multi_array(thread, type, std::span(lengths).first(count)));
}

uint64_t allocate_multi_array(Thread& thread, Class& type, int32_t count) {
  return allocate_dimensions(thread, type, count, thread.arguments + 8, 1);
}

uint64_t allocate_multi_array_in_frame(Thread& thread, Class& type, const Value* last) {
  JavaFrame at = calling_position(thread);
  int count = at.method->code().bytes()[at.bci + 3];
  return allocate_dimensions(thread, type, count, last + count - 1, -1);
}

void finalize_later(Thread& thread, Ref object) { to_register(register_finalizer(thread, Root(thread, object))); }
void enter_monitor(Thread& thread, Ref object) { monitor_enter_or_unmount(thread, Root(thread, object)); }

// A frame may release only the locks that it took. Optimized code is compiled only where that is certain.
void exit_monitor(Thread& thread, Ref object) {
  Frame frame = caller_of(thread.exit_frame);
  if (frame.kind() != FrameKind::Optimized) {
    const LockEntry* entry = thread.lock_base + UnoptimizedFrame::of(frame.base).lock_depth();
    while (entry != thread.lock_top && entry->object != object) ++entry;
    if (entry == thread.lock_top) return raise(throw_new(thread, "java/lang/IllegalMonitorStateException"));
  }
  to_register(monitor_exit(thread, object));
}

void throw_exception(Thread& thread, Ref exception) { raise(throw_object(thread, exception)); }

void rethrow(Thread& /*thread*/) {}

void null_pointer(Thread& thread) {
  record_surprise(thread, Surprise::NullPointer);
  raise(throw_null_pointer(thread));
}

void out_of_bounds(Thread& thread, int32_t index, int32_t length) {
  record_surprise(thread, Surprise::OutOfBounds);
  raise(throw_index_out_of_bounds(thread, index, length));
}

void division_by_zero(Thread& thread) { raise(throw_new(thread, "java/lang/ArithmeticException", "/ by zero")); }
void class_cast(Thread& thread, Ref object, Class& wanted) {
  raise(throw_class_cast(thread, class_of(object), wanted));
}

void array_store(Thread& thread, Ref object) {
  raise(throw_new(thread, "java/lang/ArrayStoreException", class_of(object).java_name()));
}

void failed_call(Thread& thread) {
  if (thread.failed_receiver == nullptr) return null_pointer(thread);
  raise(throw_selection_error(thread, *thread.failed_receiver, *thread.failed_method));
}

void abstract_call(Thread& thread, Ref receiver, Method& method) {
  raise(throw_selection_error(thread, class_of(receiver), method));
}

uint64_t resolve(Thread& thread) {
  JavaFrame at = calling_position(thread);
  return to_register(resolve_instruction(thread, *at.method, at.bci));
}

void warm_up(Thread& thread) {
  thread.poll();
  Frame frame = caller_of(thread.exit_frame);
  auto [method, bci] = position_of(frame);
  auto* frame_end = reinterpret_cast<uint8_t*>(frame.base) - UnoptimizedFrame::bytes_for(method->code());
  if (bci == kEntryBci && !check_stack(thread, frame_end).ok()) return;
  if (!thread.deliver_stop().ok()) return;
  if (method->budget < 0) consider_higher_tier(thread);
}

// Structured locking (JVMS 2.11.10) is enforced when a method returns, as HotSpot does.
void leave_locked(Thread& thread) {
  UnoptimizedFrame& frame = UnoptimizedFrame::of(thread.exit_frame->caller);
  if (lock_depth(thread) > frame.lock_depth()) release_locks(thread, frame.lock_depth());
  raise(throw_new(thread, "java/lang/IllegalMonitorStateException"));
}

[[gnu::noinline]] uint64_t invoke_synchronized_native(Thread& thread, Method& method, Arguments arguments) {
  size_t depth = lock_depth(thread);
  monitor_enter(thread, Handle(method.is_static() ? &method.holder->mirror : arguments.reference_slot(0)));
  uint64_t result = to_register(method.native_handler(thread, method, arguments));
  release_locks(thread, depth);
  return result;
}

uint64_t invoke_native(Thread& thread, Method& method, Value* first) {
  if (method.is_synchronized()) return invoke_synchronized_native(thread, method, Arguments(first));
  return to_register(method.native_handler(thread, method, Arguments(first)));
}

}  // namespace

const void* runtime_function(RuntimeCall call) {
  switch (call) {
#define IJEN_ADDRESS(name, function) \
  case RuntimeCall::name: return reinterpret_cast<const void*>(&function);
    IJEN_RUNTIME_CALLS(IJEN_ADDRESS)
#undef IJEN_ADDRESS
    default: return nullptr;
  }
}

}  // namespace ijen
