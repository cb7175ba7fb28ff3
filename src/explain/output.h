#pragma once

#include <cstdio>

#include "explain/recording.h"

namespace ijen::explain {

// The files that -Xexplain names. They are opened at the start, so that a bad path does not waste a run.
class Output {
 public:
  std::string open();  // Returns a message for the user if it cannot, else "".
  void write(Recording& recording);

 private:
  struct File {
    std::string path;
    std::FILE* stream;
  };

  std::vector<File> files_;
};

}  // namespace ijen::explain
