#pragma once

#include <atomic>
#include <vector>

#include "base/function_ref.h"
#include "base/futex.h"
#include "heap/object_layout.h"

// [DESIGN] Parallel work
// The thread that stopped the world is worker 0, and it never waits for the others to start: a helper that wakes late
// finds the job closed. Each worker traces from a private stack with no synchronization at all. An idle worker raises
// a flag, and a busy one that sees it hands over the older half of its stack, which holds the larger subgraphs.
namespace ijen {

constexpr int kMaxWorkers = 16;

int worker_limit();
// Runs `job` as worker 0 and on as many as `workers` - 1 other threads.
void run_on_workers(int workers, FunctionRef<void(int worker)> job);
// Shows `visit` each `step` bytes of a range once, on any of the workers.
void for_each_stripe(int workers, uintptr_t start, uintptr_t end, size_t step,
                     FunctionRef<void(uintptr_t start, uintptr_t end)> visit);

// A slot to update, an object to mark, or a run of an array's slots.
class Task {
 public:
  static constexpr size_t kSlotsPerStep = 128;

  Task() = default;
  static Task of_slot(Ref* slot) { return Task(reinterpret_cast<uintptr_t>(slot) >> 2); }
  static Task of_object(Ref object) { return Task(object.bits()); }
  static Task of_range(SlotRange range) { return Task(of_slot(range.first).bits_ | range.count << kCountShift); }

  bool is_range() const { return bits_ >> kCountShift != 0; }
  Ref* slot() const { return reinterpret_cast<Ref*>(bits_ << 2); }
  Ref object() const { return Ref(static_cast<uint32_t>(bits_)); }
  SlotRange range() const { return {Task(bits_ & ((uint64_t{1} << kCountShift) - 1)).slot(), bits_ >> kCountShift}; }

 private:
  static constexpr int kCountShift = 33;
  explicit Task(uint64_t bits) : bits_(bits) {}

  uint64_t bits_;
};

// The tracing loops keep `top` in a register and push without checking, at most kSlack tasks between two checks.
class TaskStack {
 public:
  static constexpr size_t kSlack = 2 * Task::kSlotsPerStep;

  TaskStack() { grow(); }
  ~TaskStack();
  TaskStack(const TaskStack&) = delete;
  TaskStack& operator=(const TaskStack&) = delete;

  void push(Task task) {
    *top++ = task;
    if (top >= limit) [[unlikely]] {
      grow();
    }
  }
  size_t size() const { return top - base; }
  void grow();

  Task *base = nullptr, *top = nullptr, *limit = nullptr;
};

// The first few slots of a run. Pushes the rest in halves, so that other workers can take part of a long array.
inline SlotRange split_range(SlotRange range, Task*& top) {
  while (range.count > Task::kSlotsPerStep) {
    size_t half = range.count / 2;
    *top++ = Task::of_range({range.first + half, range.count - half});
    range.count = half;
  }
  return range;
}

class WorkPool {
 public:
  static constexpr int kTasksBetweenOffers = 128;

  void join();  // For every worker but 0, before it does anything.
  void offer(TaskStack& tasks) {
    if (is_wanted_.load(std::memory_order_relaxed) && tasks.size() > 1) donate(tasks);
  }
  // After each task of a tracing loop: keeps room on the stack, and now and then offers part of it.
  template <bool kParallel>
  [[gnu::always_inline]] void tend(TaskStack& tasks, Task*& top, int& until_offer) {
    if (top >= tasks.limit || (kParallel && --until_offer == 0)) [[unlikely]] {
      tasks.top = top;
      if (top >= tasks.limit) tasks.grow();
      if (kParallel) offer(tasks);
      until_offer = kTasksBetweenOffers;
      top = tasks.top;
    }
  }
  // For a worker whose stack is empty. Waits for tasks; false when no worker has any left.
  bool refill(TaskStack& tasks);

 private:
  void donate(TaskStack& tasks);
  void announce();

  Mutex lock_;
  std::vector<Task> shared_;
  int idle_ = 0, busy_ = 1;
  std::atomic<uint32_t> news_{0};  // Changes when there are tasks to take, or will be no more.
  std::atomic<int> sleepers_{0};
  alignas(64) std::atomic<bool> is_wanted_{false};
};

}  // namespace ijen
