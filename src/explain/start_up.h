#pragma once

#include <array>
#include <string>
#include <vector>

#include "explain/work_clock.h"

namespace ijen::explain {

// The way to `main`, and the work that readies classes and code, before it and after.
class StartUp {
 public:
  struct Phase {
    std::string_view name;
    int64_t start;
  };
  struct Initializer {
    std::string type;
    int64_t nanoseconds;
  };
  using TimeByWork = std::array<int64_t, kWorkCount>;

  StartUp();

  void begin_phase(std::string_view name);
  void begin_program();
  void add(const WorkClock::Piece& piece);
  int64_t process_start() const { return phases.front().start; }

  std::vector<Phase> phases;
  int64_t program_start = 0;  // Zero until `main` is found.
  size_t classes_before_program = 0;
  TimeByWork work{}, work_before_program{};
  std::vector<Initializer> slowest_initializers;  // In that order.
};

}  // namespace ijen::explain
