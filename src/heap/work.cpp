#include "heap/work.h"

#include <pthread.h>

#include <algorithm>
#include <cstdlib>

#include "base/check.h"
#include "base/native_memory.h"
#include "base/options.h"

namespace ijen {
namespace {

// Spins for about as long as a sleep and a wake-up would take, and then sleeps, so that a worker which has lost its
// processor can have this one.
void await_change(std::atomic<uint32_t>& word, uint32_t seen, std::atomic<int>& sleepers) {
  for (int spins = 0; spins < 2000; ++spins) {
    if (word.load(std::memory_order_relaxed) != seen) return;
    spin_pause();
  }
  ++sleepers;
  futex_wait(word, seen);
  --sleepers;
}

// Threads that sleep between collections. They are started when a collection is first large enough to want them.
class Helpers {
 public:
  void run(int helpers, const FunctionRef<void(int)>& job) {
    while (started_ < helpers && start_one()) ++started_;
    job_ = &job;
    working_ = helpers;
    seats_.store(helpers, std::memory_order_release);
    ++round_;
    futex_wake_all(round_);
    job(0);
    working_ -= seats_.exchange(0);
    for (uint32_t working; (working = working_) != 0;) await_change(working_, working, sleepers_);
  }

 private:
  bool start_one() {
    auto body = [](void* self) -> void* { static_cast<Helpers*>(self)->serve(); };
    pthread_t thread;
    if (pthread_create(&thread, nullptr, body, this) != 0) return false;
    pthread_setname_np(thread, "Ijen GC");
    return true;
  }

  [[noreturn]] void serve() {
    while (true) {
      uint32_t round = round_;
      int seat = seats_;
      while (seat > 0 && !seats_.compare_exchange_weak(seat, seat - 1)) continue;
      if (seat > 0) {
        (*job_)(seat);
        if (--working_ == 0 && sleepers_ != 0) futex_wake_one(working_);
      }
      futex_wait(round_, round);
    }
  }

  int started_ = 0;
  const FunctionRef<void(int)>* job_ = nullptr;
  std::atomic<uint32_t> round_{0}, working_{0};
  std::atomic<int> seats_{0}, sleepers_{0};
};

Helpers helpers;

}  // namespace

int worker_limit() {
  static const int limit =
      std::clamp(options.gc_threads != 0 ? options.gc_threads : std::min(available_processors(), 8), 1, kMaxWorkers);
  return limit;
}

void run_on_workers(int workers, FunctionRef<void(int worker)> job) {
  if (workers > 1) {
    helpers.run(workers - 1, job);
  } else {
    job(0);
  }
}

void for_each_stripe(int workers, uintptr_t start, uintptr_t end, size_t step,
                     FunctionRef<void(uintptr_t start, uintptr_t end)> visit) {
  std::atomic<uintptr_t> next{start};
  run_on_workers(workers, [&](int /*worker*/) {
    for (uintptr_t stripe; (stripe = next.fetch_add(step)) < end;) visit(stripe, std::min(stripe + step, end));
  });
}

TaskStack::~TaskStack() { std::free(base); }

void TaskStack::grow() {
  size_t count = size(), capacity = std::max<size_t>(2 * count, 4096);
  auto* larger = static_cast<Task*>(std::realloc(base, (capacity + kSlack) * sizeof(Task)));
  if (larger == nullptr) out_of_native_memory();
  base = larger;
  top = base + count;
  limit = base + capacity;
}

void WorkPool::join() {
  MutexLock guard(lock_);
  ++busy_;
}

void WorkPool::donate(TaskStack& tasks) {
  if (!lock_.try_lock()) return;
  // The newest tasks fill the hole, so the cost does not depend on how deep the stack is.
  size_t count = std::min<size_t>(tasks.size() / 2, 2048);
  shared_.insert(shared_.end(), tasks.base, tasks.base + count);
  tasks.top -= count;
  std::copy_n(tasks.top, count, tasks.base);
  is_wanted_ = false;
  lock_.unlock();
  announce();
}

void WorkPool::announce() {
  ++news_;
  if (sleepers_ != 0) futex_wake_all(news_);
}

bool WorkPool::refill(TaskStack& tasks) {
  lock_.lock();
  --busy_;
  ++idle_;
  while (shared_.empty() && busy_ != 0) {
    is_wanted_ = true;
    uint32_t seen = news_;
    lock_.unlock();
    await_change(news_, seen, sleepers_);
    lock_.lock();
  }
  size_t count = (shared_.size() + idle_ - 1) / idle_;
  for (size_t i = shared_.size() - count; i < shared_.size(); ++i) tasks.push(shared_[i]);
  shared_.resize(shared_.size() - count);
  --idle_;
  if (count != 0) ++busy_;
  lock_.unlock();
  if (count == 0) announce();
  return count != 0;
}

}  // namespace ijen
