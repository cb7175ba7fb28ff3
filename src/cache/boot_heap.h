#pragma once

#include "cache/image.h"
#include "cache/image_file.h"

// [DESIGN] The boot heap
// Every run builds the same module graph: some seven thousand objects that depend on the JDK and on the choice of root
// modules, and on nothing else. The library can start from a ready graph, which it looks for in two static fields. So
// a run that builds one copies it out, before any of the program's code has run, and later runs copy it in. What
// --add-opens and its kin change is applied afresh in each run, and a graph that was built with them serves no other.
namespace ijen::cache {

class BootHeap {
 public:
  explicit BootHeap(const Image& image);

  // Before the module system starts. Does nothing unless the image has the graph that this run would build.
  Result<void> restore(Thread& thread);
  // After it has started: does what starting from a ready graph leaves out.
  Result<void> apply_options(Thread& thread) const;
  // At the same point, in a run that has built its graph.
  Result<void> capture(Thread& thread);

  bool is_restored() const { return is_restored_; }
  bool is_captured() const { return !objects_.empty(); }
  std::string_view problem() const;  // Why it was not restored.
  void write(ImageOutput& out, ImageFooter& footer) const;

 private:
  const Image& image_;
  std::string_view obstacle_;
  uint64_t roots_key_, options_key_;  // Without and with the options that add edges.
  bool has_roots_ = false, is_restored_ = false;
  std::vector<uint8_t> tables_, objects_;
};

}  // namespace ijen::cache
