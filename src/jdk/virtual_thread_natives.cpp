// The natives of continuations, virtual threads and scoped values.
#include "codegen/x64/continuation_stubs.h"
#include "jdk/builtins.h"
#include "jdk/entry.h"
#include "runtime/exceptions.h"
#include "runtime/scoped_values.h"
#include "runtime/stack_chunk.h"
#include "runtime/virtual_threads.h"

namespace ijen {
namespace {

constexpr std::string_view kThread = "java/lang/Thread", kVirtualThread = "java/lang/VirtualThread";
constexpr std::string_view kContinuation = "jdk/internal/vm/Continuation";

Ref carrier_thread(Thread& thread) { return thread.java_thread; }
void set_current_thread(Thread& thread, Ref /*carrier*/, Ref current) { thread.current_thread = current; }
Ref scoped_value_cache(Thread& thread) { return thread.scoped_value_cache; }
void set_scoped_value_cache(Thread& thread, Ref cache) { thread.scoped_value_cache = cache; }

void pin(Thread& thread) { ++thread.pins; }

Result<void> unpin(Thread& thread) {
  if (thread.pins == 0) return throw_new(thread, "java/lang/IllegalStateException", "Not pinned");
  --thread.pins;
  return {};
}

int32_t reason_for_pin(Thread& thread, Ref scope) { return static_cast<int32_t>(find_pin(thread, scope)); }

// These are events for JVMTI and the flight recorder.
void ignore(Thread& /*thread*/) {}

constexpr Builtin kBuiltins[] = {
    {kThread, "currentCarrierThread", {}, builtin<carrier_thread>},
    {kThread, "setCurrentThread", {}, builtin<set_current_thread>},
    {kThread, "scopedValueCache", {}, builtin<scoped_value_cache>},
    {kThread, "setScopedValueCache", {}, builtin<set_scoped_value_cache>},
    {kThread, "findScopedValueBindings", {}, builtin<find_scoped_value_bindings>},
    {kContinuation, "pin", {}, builtin<pin>},
    {kContinuation, "unpin", {}, builtin<unpin>},
    {kContinuation, "isPinned0", {}, builtin<reason_for_pin>},
    {kVirtualThread, "takeVirtualThreadListToUnblock", {}, builtin<take_threads_to_unblock>},
    {kVirtualThread, "notifyJvmtiStart", {}, builtin<ignore>},
    {kVirtualThread, "notifyJvmtiEnd", {}, builtin<ignore>},
    {kVirtualThread, "notifyJvmtiMount", {}, builtin<ignore>},
    {kVirtualThread, "notifyJvmtiUnmount", {}, builtin<ignore>},
    {kVirtualThread, "notifyJvmtiHideFrames", {}, builtin<ignore>},
    {kVirtualThread, "notifyJvmtiDisableSuspend", {}, builtin<ignore>},
    {kVirtualThread, "postPinnedEvent", {}, builtin<ignore>},
};

}  // namespace

std::span<const Builtin> virtual_thread_builtins() { return kBuiltins; }

JVM_ENTRY jboolean JVM_IsContinuationsSupported() { return JNI_TRUE; }

JVM_ENTRY void JVM_RegisterContinuationMethods(JNIEnv* env, jclass holder) {
  in_vm<void>(env, [&](Thread& /*thread*/) {
    prepare_stack_chunks();
    install_continuation_stubs(class_of_mirror(holder));
  });
}

}  // namespace ijen
