#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ijen::explain {

// What fills the heap at one moment, and what keeps each class loader. It is taken with the world stopped.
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
  // Following every reference takes about a nanosecond for each byte. An estimate probes the old generation alone, and
  // so counts the dead objects there too, but it takes no longer on a large heap.
  enum class Method : uint8_t { Walk, Estimate };
  enum class Subject : uint8_t { Objects, ObjectsAndLoaders };

  static Census take(Method method, Subject subject);

  int64_t time = 0;
  uint64_t objects = 0, bytes = 0;
  bool is_estimate = false;
  std::vector<Population> classes;  // The largest first, like the loaders.
  std::vector<Loader> loaders;
};

}  // namespace ijen::explain
