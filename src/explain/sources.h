#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/path_entry.h"

namespace ijen::explain {

struct SourceFile {
  std::string path;    // "p/C.java"
  std::string module;  // Its name, or empty.
  bool is_jdk = false;
  bool was_sought = false;
  bool is_in_folder = false;  // Not in an archive, so presumably the user's own.
  std::string found_in;       // Empty if it was not found.
  std::string text;

  std::string_view name() const { return std::string_view(path).substr(path.rfind('/') + 1); }
  std::vector<std::string_view> lines() const;
};

// The places where source files are looked for: -Xexplain-sources, then those that build tools use.
class Sources {
 public:
  Sources();

  std::string_view program() const { return program_; }  // The main class, jar or source file.
  void seek_in_folders(SourceFile& file);
  void seek_everywhere(SourceFile& file);

 private:
  void add_beside(std::string_view class_path_entry);

  std::string program_;
  bool is_run_from_source_ = false;
  std::vector<PathEntry> folders_, archives_;
  PathEntry jdk_;
};

}  // namespace ijen::explain
