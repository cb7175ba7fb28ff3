#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ijen::explain {

// What is alive at one moment, found by following references from the roots with the world stopped.
struct Census {
  struct Population {
    std::string type;
    uint64_t objects = 0, bytes = 0;
  };
  struct Loader {
    std::string name, type;
    uint64_t count = 1;  // Those of reflection's accessors are listed as one.
    uint64_t classes = 0, metaspace_bytes = 0;
    bool is_permanent = false;
    std::vector<std::string> chain;  // From a root to the loader; empty if nothing holds it.
  };
  enum class Subject : uint8_t { Objects, ObjectsAndLoaders };

  static Census take(Subject subject);

  int64_t time = 0;
  uint64_t objects = 0, bytes = 0;
  bool is_complete = true;
  std::vector<Population> classes;  // The largest first, like the loaders.
  std::vector<Loader> loaders;
};

}  // namespace ijen::explain
