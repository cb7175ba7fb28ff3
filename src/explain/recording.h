#pragma once

#include "explain/memory_history.h"
#include "explain/profile.h"
#include "explain/start_up.h"

// [DESIGN] Explaining a run
// While the program runs, events and samples are only added up, in tables of bounded size that name methods by number
// and so survive unloading. Everything that takes thought or text waits for the end, when the world is stopped for
// good: notes for each line, findings, and one JSON document, which is also all that the page is given.
namespace ijen::explain {

struct Recording {
  StartUp start_up;
  Catalog catalog;
  Compilations compilations{catalog};
  Profile profile{catalog, compilations};
  MemoryHistory memory;

  // These are set at the end.
  int64_t end = 0, processor_nanoseconds = 0;
  size_t classes_loaded = 0, classes_unloaded = 0;
};

}  // namespace ijen::explain
