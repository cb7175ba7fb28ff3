#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cache/format.h"

// The bytes of an image as a whole: writing them with their checksum, and checking it.
namespace ijen::cache {

class File {
 public:
  File() = default;
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(File&& other) noexcept { std::swap(descriptor_, other.descriptor_); }
  File& operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~File();

  explicit operator bool() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  bool read(void* to, size_t bytes, size_t offset) const;  // All of them.

 private:
  int descriptor_ = -1;
};

bool has_right_checksum(const File& file, size_t size);
std::optional<ImageFooter> read_footer(const File& file, size_t size);

// Writes from front to back. After a failure it only counts.
class ImageOutput {
 public:
  explicit ImageOutput(const File& file);

  uint32_t position() const { return position_; }
  void align(size_t alignment);
  Section append(Bytes bytes);
  template <class T>
  Section append_all(std::span<const T> records) {
    align(8);
    return append({reinterpret_cast<const uint8_t*>(records.data()), records.size_bytes()});
  }
  bool finish(const ImageFooter& footer);  // Whether everything was written.

 private:
  void write_buffer();

  const File& file_;
  std::vector<uint8_t> buffer_;
  size_t position_ = 0;
  size_t limit_;
  uint64_t checksum_ = 0;
  bool has_failed_ = false;
};

}  // namespace ijen::cache
