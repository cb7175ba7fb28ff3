#pragma once

#include <cstdint>
#include <vector>

#include "runtime/observer.h"

namespace ijen::explain {

constexpr size_t kWorkCount = static_cast<size_t>(Work::Collecting) + 1;

// Times the VM's work on one thread. A piece of work does not include those that are nested in it.
class WorkClock {
 public:
  struct Piece {
    Work work;
    const Class* subject;
    int64_t start;
    int64_t nanoseconds = 0;
  };

  void begin(Work work, const Class* subject);
  Piece finish();
  int64_t start_of_current() const { return open_.back().start; }

 private:
  std::vector<Piece> open_;
};

Work current_work();  // On this thread. Signal-safe.

}  // namespace ijen::explain
