#pragma once

#include <atomic>

#include "heap/root_set.h"
#include "runtime/thread.h"

// [DESIGN] Monitor queues
// Threads that block on an object or wait on it queue in a table keyed by its identity hash, which a collection does
// not change. The table grows with the number of queues, and a young collection visits only the waiters that hold young
// objects, so a million waiting virtual threads slow down neither a notification nor a pause.
namespace ijen {

// An OS thread's lives on its stack. An unmounted virtual thread's is made by new_virtual_waiter.
struct MonitorWaiter {
  // An object has a queue for each but the first.
  enum class State : uint8_t { Awake, Waiting, Entering, EnteringUnmounted };

  MonitorWaiter(Thread* blocked, Ref awaited);
  MonitorWaiter(const MonitorWaiter&) = delete;
  MonitorWaiter& operator=(const MonitorWaiter&) = delete;

  Thread* thread;  // Null for an unmounted virtual thread.
  Ref virtual_thread;
  Ref object;
  uint32_t hash;
  std::atomic<State> state{State::Awake};  // Changed under the lock of its queues.
  bool others_entering = false;            // In its queue, as it was woken.
  bool is_notified = false;

  // The rest is the table's.
  uint32_t root_index = 0;
  MonitorWaiter *next = nullptr, *previous = nullptr;  // A queue is a ring.
  MonitorWaiter* next_queue = nullptr;                 // Of the first in a queue.
};

// One of the parts of the table. Only running threads take its lock, and they do not poll while they hold it.
class alignas(64) MonitorQueues {
 public:
  using State = MonitorWaiter::State;
  enum class End : uint8_t { Front, Back };

  static MonitorQueues& of(uint32_t hash);

  // Without the lock, this is right about threads that were added under a monitor that the caller holds.
  bool is_empty() const { return queue_count_.load(std::memory_order_relaxed) == 0; }

  MonitorWaiter* first(Ref object, uint32_t hash, State queue) { return *find(object, hash, queue); }
  void add(MonitorWaiter& waiter, State queue, End end);
  // Leaves the waiter's state for the caller to change. True if its queue has others.
  bool remove(MonitorWaiter& waiter);

  Mutex mutex;

 private:
  MonitorWaiter** bucket(uint32_t hash);
  MonitorWaiter** find(Ref object, uint32_t hash, State queue);
  void resize(uint32_t bucket_count);

  std::atomic<uint32_t> queue_count_{0};
  uint32_t mask_ = 0;
  MonitorWaiter* only_bucket_ = nullptr;
  MonitorWaiter** buckets_ = nullptr;  // Null while the mask is zero.
};

// Until it is deleted, the waiter keeps the thread and the object alive.
MonitorWaiter& new_virtual_waiter(Ref virtual_thread, Ref object);
void delete_virtual_waiter(MonitorWaiter& waiter);

// For the collector. The second comes after each collection.
void visit_virtual_waiters(SlotVisitor visitor, Extent extent);
void sort_virtual_waiters_by_age();

}  // namespace ijen
