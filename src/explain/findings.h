#pragma once

#include "explain/notes.h"

namespace ijen::explain {

// Something that cost the program time or memory, in plain words.
struct Finding {
  std::string_view kind;
  Ownership ownership = Ownership::Jdk;
  std::optional<Place> place;
  int64_t nanoseconds = 0;
  std::string title, detail, advice;
};

// The few that matter: the user's before the library's, and then the dearest first.
std::vector<Finding> find_findings(Recording& recording, Notes& notes);

// Those that are about one line each; there may be many.
std::vector<Finding> find_dear_lines(Recording& recording, Notes& notes, int64_t least_nanoseconds);

}  // namespace ijen::explain
