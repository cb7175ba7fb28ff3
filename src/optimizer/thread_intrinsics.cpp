// Thread, VirtualThread and Continuation. A call or a monitorenter may move a continuation to another OS thread, and
// both forget what is known of memory, so the VM's fields are read here like any that can change. That also makes it
// safe to inline the methods that the library marks as @ChangesCurrentThread.

#include "optimizer/intrinsics.h"
#include "optimizer/types.h"
#include "runtime/known.h"

namespace ijen::ir {
namespace {

constexpr std::string_view kThread = "java/lang/Thread", kContinuation = "jdk/internal/vm/Continuation";
constinit KnownClass thread_class{kThread};

constexpr Access kCurrentThread{offsetof(Thread, current_thread), alias::kCurrentThread, Kind::Reference};
constexpr Access kCarrierThread{offsetof(Thread, java_thread), alias::kThread, Kind::Reference};
constexpr Access kCache{offsetof(Thread, scoped_value_cache), alias::kScopedValueCache, Kind::Reference};
constexpr Access kPins{offsetof(Thread, pins), alias::kThread, Kind::Long};

Node* load(const IntrinsicCall& call, const Access& access, const Type& type) {
  return call.builder.load(call.builder.add(Op::ThreadPointer, Rep::Long, {}), call.graph.int_constant(0), access,
                           type);
}

// The Thread is a root, so this needs no barrier.
bool store(const IntrinsicCall& call, const Access& access, Node* value) {
  Node* thread = call.builder.add(Op::ThreadPointer, Rep::Long, {});
  Node* node = call.graph.new_node(Op::Store, Rep::None, {thread, call.graph.int_constant(0), value});
  node->access = access;
  call.builder.add(node);
  return call.give();
}

Type some_thread() { return meet(instance_or_null(thread_class.if_loaded()), kNonNull); }

bool current_thread(const IntrinsicCall& call) { return call.give(load(call, kCurrentThread, some_thread())); }
bool carrier_thread(const IntrinsicCall& call) { return call.give(load(call, kCarrierThread, some_thread())); }
bool set_current_thread(const IntrinsicCall& call) { return store(call, kCurrentThread, call[1]); }

// The library makes each cache itself.
bool cache(const IntrinsicCall& call) {
  Type type = instance_or_null(core.object_array);
  type.exact = true;
  return call.give(load(call, kCache, type));
}

bool set_cache(const IntrinsicCall& call) { return store(call, kCache, call[0]); }

bool pin(const IntrinsicCall& call) {
  return store(call, kPins, call.builder.binary(Op::Add, load(call, kPins, type_of_kind(Kind::Long)), 1));
}

bool unpin(const IntrinsicCall& call) {
  if (call.parser.saw(Surprise::OtherThrow)) return false;
  Node* pins = load(call, kPins, type_of_kind(Kind::Long));
  call.parser.guard({Condition::NotEqual, pins, call.graph.integer(Rep::Long, 0)}, Surprise::OtherThrow);
  return store(call, kPins, call.builder.binary(Op::Add, pins, -1));
}

bool spin_wait(const IntrinsicCall& call) {
  call.builder.add(Op::SpinWait, Rep::None, {});
  return call.give();
}

bool nothing(const IntrinsicCall& call) { return call.give(); }

constexpr Intrinsic kIntrinsics[] = {
    {kThread, "currentThread", "", current_thread},
    {kThread, "currentCarrierThread", "", carrier_thread},
    {kThread, "setCurrentThread", "", set_current_thread},
    {kThread, "scopedValueCache", "", cache},
    {kThread, "setScopedValueCache", "", set_cache},
    {kThread, "onSpinWait", "", spin_wait},
    {kThread, "clearInterruptEvent", "", nothing},
    {kContinuation, "pin", "", pin},
    {kContinuation, "unpin", "", unpin},
    {"java/lang/VirtualThread", "notifyJvmti*", "", nothing},
};

}  // namespace

std::span<const Intrinsic> thread_intrinsics() { return kIntrinsics; }

}  // namespace ijen::ir
