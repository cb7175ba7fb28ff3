// What one thread may learn of another, platform or virtual: its stack trace, and its entry in a thread dump.
#include "jdk/builtins.h"
#include "jdk/java_threads.h"
#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"
#include "runtime/safepoint.h"
#include "runtime/stack_trace.h"
#include "runtime/stack_view.h"
#include "runtime/unloading.h"
#include "runtime/virtual_threads.h"

namespace ijen {
namespace {

constexpr std::string_view kThread = "java/lang/Thread", kSnapshot = "jdk/internal/vm/ThreadSnapshot";
constexpr std::string_view kLock = "jdk/internal/vm/ThreadSnapshot$ThreadLock";
constinit KnownField thread_name{kThread, "name"};
constinit KnownField thread_park_blocker{kThread, "parkBlocker"};
constinit KnownClass snapshot_class{kSnapshot};
constinit KnownField snapshot_name{kSnapshot, "name"};
constinit KnownField snapshot_status{kSnapshot, "threadStatus"};
constinit KnownField snapshot_carrier{kSnapshot, "carrierThread"};
constinit KnownField snapshot_trace{kSnapshot, "stackTrace"};
constinit KnownField snapshot_locks{kSnapshot, "locks"};
constinit KnownField snapshot_blocker_type{kSnapshot, "blockerTypeOrdinal"};
constinit KnownField snapshot_blocker{kSnapshot, "blockerObject"};
constinit KnownClass lock_class{kLock};
constinit KnownField lock_depth{kLock, "depth"};
constinit KnownField lock_object{kLock, "obj"};

enum class BlockerType : int32_t { Parked, Entering, Waiting };

// With the world stopped. Null if the thread is not a virtual one that is mounted.
const Thread* carrier_of(Ref java_thread) {
  const Thread* carrier = nullptr;
  if (!is_virtual_thread(java_thread)) return carrier;
  for_each_thread([&](const Thread& each) {
    const ContinuationEntry* entry = carried_entry(each);
    if (entry != nullptr && entry->continuation().get() == continuation_of(java_thread)) carrier = &each;
  });
  return carrier;
}

// The frames of a stack that a trace shows, and their classes.
struct Trace {
  std::vector<JavaFrame> frames;
  std::vector<int32_t> shown_before;  // For each frame of the view.
  ClassPins pins;

  void take(const StackView& view, size_t limit) {
    view.walk([&](JavaFrame frame) {
      shown_before.push_back(static_cast<int32_t>(frames.size()));
      if (!is_visible_frame(*frame.method)) return true;
      frames.push_back(frame);
      pins.add(*frame.method->holder);
      return frames.size() < limit;
    });
  }
};

// Null if the thread is not running on any OS thread.
Result<Ref> stack_trace_of(Thread& thread, Handle java_thread) {
  size_t limit = options.max_stack_trace_depth > 0 ? options.max_stack_trace_depth : SIZE_MAX;
  Trace trace;
  with_world_stopped(thread, [&] {
    if (const Thread* carrier = carrier_of(java_thread.get())) return trace.take(StackView(*carrier), limit);
    if (const Thread* own = vm_thread_of(java_thread.get())) trace.take(StackView::of_platform_thread(*own), limit);
  });
  return trace.frames.empty() ? Ref() : new_stack_trace(thread, trace.frames);
}

class SnapshotTaker {
 public:
  SnapshotTaker(Thread& thread, Handle subject) : thread_(thread), subject_(subject) {}

  // Null if the thread has ended.
  Result<Ref> run() {
    lock_type_ = TRY(lock_class.initialized(thread_));
    snapshot_ = TRY(new_instance(thread_, *TRY(snapshot_class.initialized(thread_))));
    // Nothing can be allocated while the locks are read, so a thread that has too many is looked at again.
    do {
      objects_ = TRY(new_array(thread_, *core.object_array, static_cast<int32_t>(2 * depths_.size() + 8)));
      with_world_stopped(thread_, [&] { look(); });
    } while (depths_.size() > static_cast<size_t>(objects_->length()));
    if (snapshot_status.get<ThreadStatus>(snapshot_.get()) == ThreadStatus::Terminated) return Ref();

    Ref elements = TRY(new_stack_trace(thread_, trace_.frames));
    snapshot_trace.set(snapshot_.get(), elements);
    Root locks(thread_, TRY(new_object_array(thread_, *lock_type_, static_cast<int32_t>(depths_.size()))));
    for (size_t i = 0; i < depths_.size(); ++i) {
      Ref lock = TRY(new_instance(thread_, *lock_type_));
      lock_depth.set(lock, depths_[i]);
      lock_object.set(lock, objects_->element(i));
      locks->set_element(i, lock);
    }
    snapshot_locks.set(snapshot_.get(), locks.get());
    return snapshot_.get();
  }

 private:
  void look() {
    Ref subject = subject_.get();
    trace_ = {};
    depths_.clear();
    snapshot_name.set(snapshot_.get(), thread_name.get(subject));
    if (!is_virtual_thread(subject)) {
      snapshot_status.set(snapshot_.get(), status_of(subject));
      if (const Thread* own = vm_thread_of(subject)) read(StackView::of_platform_thread(*own));
      return;
    }
    ThreadStatus status = status_of_virtual(subject);
    const Thread* carrier = carrier_of(subject);
    if (carrier != nullptr && status == ThreadStatus::Runnable) status = status_of(carrier->java_thread);
    snapshot_status.set(snapshot_.get(), status);
    snapshot_carrier.set(snapshot_.get(), carrier != nullptr ? carrier->java_thread : Ref());
    Root continuation(thread_, continuation_of(subject));
    read(carrier != nullptr ? StackView(*carrier) : StackView::of_unmounted(continuation));
  }

  void read(const StackView& view) {
    trace_.take(view, SIZE_MAX);
    for (auto [object, depth] : view.monitors()) {
      if (depths_.size() < static_cast<size_t>(objects_->length())) objects_->set_element(depths_.size(), object);
      depths_.push_back(trace_.shown_before[depth]);
    }
    Ref monitor = view.awaited_monitor();
    bool is_blocked = snapshot_status.get<ThreadStatus>(snapshot_.get()) == ThreadStatus::Blocked;
    snapshot_blocker.set(snapshot_.get(), monitor ? monitor : thread_park_blocker.get(subject_.get()));
    snapshot_blocker_type.set(snapshot_.get(), !monitor     ? BlockerType::Parked
                                               : is_blocked ? BlockerType::Entering
                                                            : BlockerType::Waiting);
  }

  Thread& thread_;
  Handle subject_;
  Class* lock_type_ = nullptr;
  Root snapshot_{thread_}, objects_{thread_};
  Trace trace_;
  std::vector<int32_t> depths_;  // Of the frame that holds each of the objects.
};

Result<Ref> take_snapshot(Thread& thread, Handle subject) { return SnapshotTaker(thread, subject).run(); }

constexpr Builtin kBuiltins[] = {
    {kThread, "getStackTrace0", {}, builtin<stack_trace_of>},
    {kSnapshot, "create", {}, builtin<take_snapshot>},
};

}  // namespace

std::span<const Builtin> thread_snapshot_builtins() { return kBuiltins; }

}  // namespace ijen
