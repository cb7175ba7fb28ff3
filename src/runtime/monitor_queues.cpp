#include "runtime/monitor_queues.h"

#include <span>
#include <vector>

#include "heap/identity_hash.h"
#include "heap/object_layout.h"

namespace ijen {
namespace {

constexpr int kPartBits = 7;
constinit MonitorQueues parts[1 << kPartBits];

// Virtual waiters, first those that hold only old objects.
class alignas(64) WaiterRoots {
 public:
  void add(MonitorWaiter& waiter) {
    MutexLock lock(mutex_);
    waiter.root_index = waiters_.size();
    waiters_.push_back(&waiter);
  }

  void remove(const MonitorWaiter& waiter) {
    MutexLock lock(mutex_);
    if (waiter.root_index < old_count_) swap(waiter.root_index, --old_count_);
    swap(waiter.root_index, waiters_.size() - 1);
    waiters_.pop_back();
  }

  void visit(SlotVisitor visitor, Extent extent) const {
    for (size_t i = extent == Extent::Young ? old_count_ : 0; i < waiters_.size(); ++i) {
      visitor(waiters_[i]->virtual_thread);
      visitor(waiters_[i]->object);
    }
  }

  void sort_by_age() {
    for (size_t i = old_count_; i < waiters_.size(); ++i) {
      if (!is_young(waiters_[i]->virtual_thread) && !is_young(waiters_[i]->object)) swap(i, old_count_++);
    }
    if (waiters_.size() < waiters_.capacity() / 4) waiters_.shrink_to_fit();
  }

 private:
  void swap(size_t first, size_t second) {
    std::swap(waiters_[first], waiters_[second]);
    waiters_[first]->root_index = first;
    waiters_[second]->root_index = second;
  }

  Mutex mutex_;
  std::vector<MonitorWaiter*> waiters_;
  size_t old_count_ = 0;
};

// Several, so that carriers seldom meet at a lock.
constexpr size_t kRootLists = 16;
std::span<WaiterRoots> waiter_roots() {
  static auto* roots = new WaiterRoots[kRootLists];
  return {roots, kRootLists};
}

}  // namespace

MonitorWaiter::MonitorWaiter(Thread* blocked, Ref awaited)
    : thread(blocked), object(awaited), hash(identity_hash(awaited)) {}

MonitorQueues& MonitorQueues::of(uint32_t hash) { return parts[hash % std::size(parts)]; }

MonitorWaiter** MonitorQueues::bucket(uint32_t hash) {
  return mask_ == 0 ? &only_bucket_ : &buckets_[hash >> kPartBits & mask_];
}

MonitorWaiter** MonitorQueues::find(Ref object, uint32_t hash, State queue) {
  MonitorWaiter** link = bucket(hash);
  while (*link != nullptr && ((*link)->object != object || (*link)->state.load(std::memory_order_relaxed) != queue)) {
    link = &(*link)->next_queue;
  }
  return link;
}

void MonitorQueues::resize(uint32_t bucket_count) {
  std::vector<MonitorWaiter*> firsts;
  for (uint32_t i = 0; i <= mask_; ++i) {
    for (MonitorWaiter* first = *bucket(i << kPartBits); first != nullptr; first = first->next_queue) {
      firsts.push_back(first);
    }
  }
  delete[] buckets_;
  only_bucket_ = nullptr;
  buckets_ = bucket_count > 1 ? new MonitorWaiter*[bucket_count]() : nullptr;
  mask_ = bucket_count - 1;
  for (MonitorWaiter* first : firsts) first->next_queue = std::exchange(*bucket(first->hash), first);
}

void MonitorQueues::add(MonitorWaiter& waiter, State queue, End end) {
  MonitorWaiter** link = find(waiter.object, waiter.hash, queue);
  waiter.state.store(queue, std::memory_order_relaxed);
  if (MonitorWaiter* first = *link) {
    waiter.next = first;
    waiter.previous = std::exchange(first->previous, &waiter);
    waiter.previous->next = &waiter;
    waiter.next_queue = first->next_queue;
    if (end == End::Front) *link = &waiter;
    return;
  }
  *link = waiter.next = waiter.previous = &waiter;
  waiter.next_queue = nullptr;
  uint32_t count = queue_count_.load(std::memory_order_relaxed) + 1;
  queue_count_.store(count, std::memory_order_relaxed);
  if (count > mask_ + 4) resize(4 * (mask_ + 1));
}

bool MonitorQueues::remove(MonitorWaiter& waiter) {
  MonitorWaiter** link = find(waiter.object, waiter.hash, waiter.state.load(std::memory_order_relaxed));
  if (waiter.next == &waiter) {
    *link = waiter.next_queue;
    uint32_t count = queue_count_.load(std::memory_order_relaxed) - 1;
    queue_count_.store(count, std::memory_order_relaxed);
    if (count == 0 && mask_ != 0) resize(1);
    return false;
  }
  waiter.previous->next = waiter.next;
  waiter.next->previous = waiter.previous;
  if (*link == &waiter) {
    waiter.next->next_queue = waiter.next_queue;
    *link = waiter.next;
  }
  return true;
}

MonitorWaiter& new_virtual_waiter(Ref virtual_thread, Ref object) {
  auto* waiter = new MonitorWaiter(nullptr, object);
  waiter->virtual_thread = virtual_thread;
  waiter_roots()[waiter->hash % kRootLists].add(*waiter);
  return *waiter;
}

void delete_virtual_waiter(MonitorWaiter& waiter) {
  waiter_roots()[waiter.hash % kRootLists].remove(waiter);
  delete &waiter;
}

void visit_virtual_waiters(SlotVisitor visitor, Extent extent) {
  for (const WaiterRoots& roots : waiter_roots()) roots.visit(visitor, extent);
}

void sort_virtual_waiters_by_age() {
  for (WaiterRoots& roots : waiter_roots()) roots.sort_by_age();
}

}  // namespace ijen
