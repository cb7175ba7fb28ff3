#include "explain/start_up.h"

#include <algorithm>

#include "base/clock.h"
#include "explain/words.h"
#include "runtime/class_loader.h"

namespace ijen::explain {
namespace {

constexpr size_t kMostInitializers = 12;

}  // namespace

// The kernel knows when a process began only to a hundredth of a second. But until now it has hardly waited.
StartUp::StartUp() {
  phases.push_back({"Launching", monotonic_nanoseconds() - processor_nanoseconds()});
  begin_phase("Setting up the VM");
}

void StartUp::begin_phase(std::string_view name) { phases.push_back({name, monotonic_nanoseconds()}); }

void StartUp::begin_program() {
  if (program_start != 0) return;
  program_start = monotonic_nanoseconds();
  classes_before_program = loaded_class_count();
  work_before_program = work;
}

void StartUp::add(const WorkClock::Piece& piece) {
  work[static_cast<size_t>(piece.work)] += piece.nanoseconds;
  if (piece.work != Work::Initializing) return;
  auto place = std::partition_point(slowest_initializers.begin(), slowest_initializers.end(),
                                    [&](const Initializer& other) { return other.nanoseconds >= piece.nanoseconds; });
  if (place - slowest_initializers.begin() == kMostInitializers) return;
  slowest_initializers.insert(place, {type_text(piece.subject->name), piece.nanoseconds});
  if (slowest_initializers.size() > kMostInitializers) slowest_initializers.pop_back();
}

}  // namespace ijen::explain
