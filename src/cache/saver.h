#pragma once

#include <map>
#include <tuple>

#include "cache/block_table.h"
#include "cache/boot_heap.h"
#include "cache/code_table.h"

namespace ijen::cache {

// Makes the next image from the one in use and from what this run has learned.
class Saver {
 public:
  // `is_own_image` unless it is the base image, of which only what this program uses is kept.
  Saver(const Image& image, bool is_own_image, ClassTable& classes, BlockTable& blocks, CodeTable& code)
      : image_(image), is_own_image_(is_own_image), classes_(classes), blocks_(blocks), code_(code) {}

  // Takes stock, and estimates how much sooner a run like this one would end after a save.
  int64_t nanoseconds_to_gain();
  static constexpr int64_t kNothingToSave = -1;
  // Compiles what gains most, until `deadline`. Any number of threads may share the work.
  void compile(Thread& thread, int64_t deadline);
  // It does not touch the heap.
  bool write(const File& file, ImageFooter footer, const BootHeap& boot_heap);
  void release();  // The classes that taking stock has pinned.

  size_t compiled_count() const { return compiled_.size(); }
  // Whether so many numbers and addresses have gone out of use that it is better to start again.
  bool is_worn_out() const;

 private:
  using Place = std::tuple<uint16_t, uint16_t, int32_t>;  // Class, method, and entry or loop head.
  struct Candidate {
    Method* method;
    int bci;
    int64_t gain;
  };
  struct Piece {
    Place place;
    MethodRecord record;
    std::optional<PortableCode> code;
    std::vector<uint8_t> feedback;
  };

  void consider(Method& method, FeedbackVector& vector);
  std::vector<Piece> pieces_of(uint16_t number, const ClassRecord& record);
  void write_methods(std::vector<ClassRecord>& records, ImageOutput& out, ImageFooter& footer);
  void name_program(ImageFooter& footer) const;

  const Image& image_;
  const bool is_own_image_;
  ClassTable& classes_;
  BlockTable& blocks_;
  CodeTable& code_;

  Census census_;
  std::vector<Candidate> candidates_;
  std::atomic<size_t> next_candidate_{0};
  Mutex mutex_;
  std::map<Place, std::optional<PortableCode>> compiled_;  // It stays for a server's next save.
};

}  // namespace ijen::cache
