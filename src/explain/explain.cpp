// The observer behind -Xexplain: it hands each event to the part of the recording that keeps it.

#include <algorithm>

#include "base/bits.h"
#include "base/clock.h"
#include "explain/output.h"
#include "explain/sampler.h"
#include "heap/log.h"
#include "heap/object_layout.h"
#include "runtime/class_loader.h"
#include "runtime/collection.h"
#include "runtime/safepoint.h"
#include "runtime/unloading.h"

namespace ijen::explain {
namespace {

// Samples of allocation get rarer as a run goes on, so that a short one has enough and a long one pays little.
constexpr uint64_t kShortestAllocationStep = 128 * kKilobyte, kLongestAllocationStep = 32 * kMegabyte;
constexpr uint64_t kAllocationSamplesPerDoubling = 120;
constexpr int64_t kShortestNap = 5'000'000, kLongestNap = 50'000'000;

struct ThreadState {
  SampleTimer timer;
  WorkClock clock;
  uint64_t allocated_at_sample = 0, allocation_step = kShortestAllocationStep;
};
constinit thread_local ThreadState* this_thread = nullptr;

// Every holder of the lock is a running thread that reaches no safepoint meanwhile. So a thread that has stopped the
// world always finds the lock free, and no class is unloaded under a holder.
class Recorder final : public Observer {
 public:
  static Recorder& instance() { return static_cast<Recorder&>(*observer); }

  std::string open() { return output_.open(); }

  void began_phase(std::string_view name) override {
    if (!std::exchange(has_keeper_, true))
      start_service_thread("Ijen Explain", [](Thread& thread) { instance().keep_up(thread); });
    MutexLock lock(mutex_);
    recording_.start_up.begin_phase(name);
  }

  void began_program() override {
    MutexLock lock(mutex_);
    recording_.start_up.begin_program();
  }

  void ended(Thread& /*thread*/) override {
    if (recording_.end != 0) return;
    stop_sampler();
    catch_up();
    recording_.end = monotonic_nanoseconds();
    recording_.processor_nanoseconds = processor_nanoseconds();
    recording_.classes_loaded = loaded_class_count();
    recording_.classes_unloaded = unloaded_class_count();
    recording_.memory.take_last_census(elapsed());
    output_.write(recording_);
  }

  void thread_started(Thread& /*thread*/) override { this_thread = new ThreadState; }
  void thread_ending() override { delete std::exchange(this_thread, nullptr); }

  void began(Work work, const Class* subject) override {
    if (this_thread == nullptr) return;
    if (work == Work::Collecting) processor_time_at_collection_ = processor_nanoseconds();
    this_thread->clock.begin(work, subject);
  }

  void finished_work() override {
    if (this_thread == nullptr) return;
    MutexLock lock(mutex_);
    if (current_work() == Work::Collecting) finish_collection();
    recording_.start_up.add(this_thread->clock.finish());
  }

  void installed(std::string_view name, const uint8_t* code, size_t bytes) override { note_code(name, code, bytes); }

  void compiled_baseline(const FeedbackVector& feedback, const uint8_t* code, size_t bytes,
                         std::span<const CodePosition> positions) override {
    MutexLock lock(mutex_);
    recording_.compilations.add_baseline(*feedback.method, code, bytes, positions,
                                         this_thread->clock.start_of_current());
  }

  void optimized(const ir::Compilation& compilation, const OptimizedCode* code, std::string_view outcome,
                 int64_t start_time) override {
    MutexLock lock(mutex_);
    recording_.compilations.add_optimized(compilation, code, outcome, start_time);
  }

  void deoptimized(const OptimizedCode& code, const Method& method, int bci, Surprise surprise) override {
    MutexLock lock(mutex_);
    recording_.compilations.add_deoptimization(code, method, bci, surprise);
  }

  void invalidated(const OptimizedCode& code, const Class* linked) override {
    MutexLock lock(mutex_);
    recording_.compilations.add_invalidation(code, linked);
  }

  HandlerCounts& counts_of_handler(const Method& method, int target_bci) override {
    MutexLock lock(mutex_);
    return recording_.compilations.counts_of_handler(method, target_bci);
  }

  void allocated(Thread& thread, Ref object) override {
    if (this_thread == nullptr) return;
    uint64_t bytes = bytes_allocated_by(thread) - this_thread->allocated_at_sample;
    if (bytes < this_thread->allocation_step) return;
    this_thread->allocated_at_sample += bytes;
    MutexLock lock(mutex_);
    Profile& profile = recording_.profile;
    profile.add_allocation(caller_stack(thread), recording_.catalog.name_of(class_of(object)), bytes);
    // Buffers end at round addresses, so in a loop the same allocation would always be the one to find no room. The
    // collectors never walk Eden, and a gap does them no harm.
    random_ = random_ * 6364136223846793005 + 1442695040888963407;
    thread.buffer.top = std::min(thread.buffer.top + (random_ >> 58), thread.buffer.end);
    uint64_t step = std::clamp(profile.allocated_bytes / kAllocationSamplesPerDoubling, kShortestAllocationStep,
                               kLongestAllocationStep);
    this_thread->allocation_step = step / 2 + (random_ >> 20) % step;
  }

  void unloading() override {
    MutexLock lock(mutex_);
    drain();
    recording_.catalog.forget_unreached();
  }

  void paused(Extent extent, Cause cause) {
    MutexLock lock(mutex_);
    recording_.memory.add_pause(extent, cause);
    was_requested_ = cause == Cause::Explicit;
  }

 private:
  const RawStack& caller_stack(const Thread& thread) {
    capture_caller(thread, stack_);
    stack_.work = current_work();
    return stack_;
  }

  void finish_collection() {
    recording_.profile.add_collection(
        processor_nanoseconds() - processor_time_at_collection_,
        std::exchange(was_requested_, false) ? &caller_stack(*Thread::current()) : nullptr);
    recording_.memory.consider_census(elapsed());
  }

  int64_t elapsed() const { return monotonic_nanoseconds() - recording_.start_up.process_start(); }

  void drain() {
    drain_samples([&](const RawStack& stack) { recording_.profile.add_sample(stack); });
  }

  // Returns how long the process has run.
  int64_t catch_up() {
    MutexLock lock(mutex_);
    drain();
    recording_.memory.add_level();
    return elapsed();
  }

  [[noreturn]] void keep_up(Thread& thread) {
    for (;;) {
      int64_t nap = std::clamp(catch_up() / 20, kShortestNap, kLongestNap);
      SafeRegion region(thread);
      Permit().take(Deadline::after_nanoseconds(nap));
    }
  }

  Mutex mutex_;
  Recording recording_;
  Output output_;
  RawStack stack_;
  uint64_t random_ = 0;
  int64_t processor_time_at_collection_ = 0;
  bool was_requested_ = false;
  bool has_keeper_ = false;
};

}  // namespace
}  // namespace ijen::explain

namespace ijen {

std::string start_observer() {
  auto recorder = std::make_unique<explain::Recorder>();
  if (std::string problem = recorder->open(); !problem.empty()) return problem;
  observer = recorder.release();
  explain::install_sampler();
  pause_listener = [](Extent extent, Cause cause) { explain::Recorder::instance().paused(extent, cause); };
  return "";
}

}  // namespace ijen
