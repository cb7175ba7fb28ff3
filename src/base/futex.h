#pragma once

#include <atomic>
#include <cstdint>

// Blocking built on futexes. Everything here is constant-initialized and has no destructor, so it stays usable while
// the process exits.
namespace ijen {

int64_t monotonic_nanoseconds();
int64_t wall_clock_nanoseconds();

struct Deadline {
  static constexpr int64_t kNever = INT64_MAX;

  static Deadline after_nanoseconds(int64_t nanoseconds);
  static Deadline after_milliseconds(int64_t milliseconds);
  static Deadline at_epoch_milliseconds(int64_t milliseconds);

  int64_t nanoseconds = kNever;
  bool on_wall_clock = false;
};

// Sleeps if `word` holds `expected`, and may wake for no reason. False if the deadline passed.
bool futex_wait(std::atomic<uint32_t>& word, uint32_t expected, Deadline deadline = {});
void futex_wake_one(std::atomic<uint32_t>& word);
void futex_wake_all(std::atomic<uint32_t>& word);

inline void spin_pause() { __builtin_ia32_pause(); }
// The processors that the process may use, within its affinity mask and its control group's quota.
int available_processors();

class Mutex {
 public:
  bool try_lock() {
    uint32_t expected = kFree;
    return state_.compare_exchange_strong(expected, kHeld, std::memory_order_acquire);
  }
  void lock() {
    if (!try_lock()) lock_contended();
  }
  void unlock() {
    if (state_.exchange(kFree, std::memory_order_release) == kContended) futex_wake_one(state_);
  }

 private:
  static constexpr uint32_t kFree = 0, kHeld = 1, kContended = 2;
  void lock_contended();

  std::atomic<uint32_t> state_{kFree};
};

class MutexLock {
 public:
  explicit MutexLock(Mutex& mutex) : mutex_(mutex) { mutex.lock(); }
  ~MutexLock() { mutex_.unlock(); }
  MutexLock(const MutexLock&) = delete;
  MutexLock& operator=(const MutexLock&) = delete;

 private:
  Mutex& mutex_;
};

// A flag that any thread raises and that one thread waits for and lowers.
class Permit {
 public:
  void give() {
    if (state_.exchange(kGiven) == kSleeping) futex_wake_one(state_);
  }
  bool try_take() { return state_.load(std::memory_order_relaxed) == kGiven && state_.exchange(kAbsent) == kGiven; }
  bool take(Deadline deadline = {});  // False if the deadline passed.
  // The same, but it first spins for about as long as sleeping and waking would take, if that has paid off lately.
  bool take_soon(Deadline deadline = {});

 private:
  static constexpr uint32_t kAbsent = 0, kGiven = 1, kSleeping = 2;

  std::atomic<uint32_t> state_{kAbsent};
  uint8_t backoff_ = 0;  // How many waits go without spinning after a spin fails.
  uint8_t waits_before_spinning_ = 0;
};

}  // namespace ijen
