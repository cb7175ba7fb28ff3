#pragma once

#include <ctime>

#include "base/function_ref.h"
#include "explain/stack_capture.h"

namespace ijen::explain {

void install_sampler();
void stop_sampler();

// Interrupts the thread that makes it whenever that has run for a little while. A thread that sleeps is left alone.
class SampleTimer {
 public:
  SampleTimer();
  ~SampleTimer();
  SampleTimer(const SampleTimer&) = delete;
  SampleTimer& operator=(const SampleTimer&) = delete;

 private:
  timer_t timer_{};
  bool exists_;
};

// Takes the samples that have been made since the last call. One thread at a time.
void drain_samples(FunctionRef<void(const RawStack&)> consume);

}  // namespace ijen::explain
