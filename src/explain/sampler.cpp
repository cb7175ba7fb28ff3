#include "explain/sampler.h"

#include <unistd.h>

#include <atomic>
#include <csignal>

#include "explain/work_clock.h"
#include "heap/virtual_memory.h"
#include "runtime/thread.h"

namespace ijen::explain {
namespace {

// The kernel looks at such timers only at its ticks, and then says how many periods have passed.
constexpr int64_t kPeriodNanoseconds = 2'000'000;
constexpr size_t kSlotCount = 2048;

enum class SlotState : uint8_t { Free, Filling, Full };

// The first free slot is taken, so only as many pages are touched as there are samples waiting.
struct Slots {
  std::atomic<SlotState> states[kSlotCount];
  RawStack stacks[kSlotCount];
};
Slots* slots = nullptr;

void take_sample(int /*number*/, siginfo_t* info, void* context) {
  const Thread* thread = Thread::current();
  // A collection is timed as a whole, since its workers have no timers.
  if (thread == nullptr || info->si_code != SI_TIMER || current_work() == Work::Collecting) return;
  for (size_t i = 0; i < kSlotCount; ++i) {
    SlotState expected = SlotState::Free;
    if (slots->states[i] != expected || !slots->states[i].compare_exchange_strong(expected, SlotState::Filling))
      continue;
    RawStack& stack = slots->stacks[i];
    capture_interrupted(*thread, context, stack);
    stack.nanoseconds = (int64_t{info->si_overrun} + 1) * kPeriodNanoseconds;
    stack.service_name = thread->service_name;
    stack.work = current_work();
    slots->states[i] = SlotState::Full;
    return;
  }
}

}  // namespace

void install_sampler() {
  slots = static_cast<Slots*>(reserve_anywhere(sizeof(Slots)));
  struct sigaction action = {};
  action.sa_sigaction = take_sample;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  sigaction(SIGPROF, &action, nullptr);
}

void stop_sampler() { signal(SIGPROF, SIG_IGN); }

SampleTimer::SampleTimer() {
  sigevent event = {};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGPROF;
  event._sigev_un._tid = gettid();
  exists_ = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer_) == 0;
  // A first period of any length, so that threads that live for less than one get their share too.
  long first = 1 + event._sigev_un._tid * 618'033L % kPeriodNanoseconds;
  itimerspec period{.it_interval = {0, kPeriodNanoseconds}, .it_value = {0, first}};
  if (exists_) timer_settime(timer_, 0, &period, nullptr);
}

SampleTimer::~SampleTimer() {
  if (exists_) timer_delete(timer_);
}

void drain_samples(FunctionRef<void(const RawStack&)> consume) {
  for (size_t i = 0; i < kSlotCount; ++i) {
    if (slots->states[i] != SlotState::Full) continue;
    consume(slots->stacks[i]);
    slots->states[i] = SlotState::Free;
  }
}

}  // namespace ijen::explain
