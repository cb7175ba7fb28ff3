#include "cache/image_file.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "base/hash.h"

namespace ijen::cache {
namespace {

// Each chunk's hash is seeded with the one before. The kernel maps as much at once as was written at once, so a larger
// chunk would bring more of what nobody reads into a process.
constexpr size_t kChunk = 64 * kKilobyte;
constexpr size_t kChecksumBytes = sizeof(uint64_t);
constexpr size_t kLargestImage = kGigabyte;

}  // namespace

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

bool File::read(void* to, size_t bytes, size_t offset) const {
  return pread(descriptor_, to, bytes, static_cast<off_t>(offset)) == static_cast<ssize_t>(bytes);
}

bool has_right_checksum(const File& file, size_t size) {
  uint64_t stored = 0, checksum = 0;
  if (size < kChecksumBytes || !file.read(&stored, kChecksumBytes, size - kChecksumBytes)) return false;
  std::vector<uint8_t> chunk(kChunk);
  for (size_t offset = 0; offset < size - kChecksumBytes; offset += kChunk) {
    size_t bytes = std::min(kChunk, size - kChecksumBytes - offset);
    if (!file.read(chunk.data(), bytes, offset)) return false;
    checksum = hash_bytes(chunk.data(), bytes, checksum);
  }
  return checksum == stored;
}

std::optional<ImageFooter> read_footer(const File& file, size_t size) {
  ImageFooter footer{};
  constexpr size_t kFromEnd = sizeof footer + kChecksumBytes;
  if (size < kFromEnd || !file.read(&footer, sizeof footer, size - kFromEnd)) return std::nullopt;
  return footer;
}

// Writing past `ulimit -f` would end the process.
ImageOutput::ImageOutput(const File& file) : file_(file) {
  rlimit largest_file{};
  getrlimit(RLIMIT_FSIZE, &largest_file);
  limit_ = std::min<size_t>(largest_file.rlim_cur, kLargestImage);
  buffer_.reserve(kChunk + kChecksumBytes);
}

void ImageOutput::write_buffer() {
  has_failed_ = has_failed_ || position_ > limit_ ||
                write(file_.descriptor(), buffer_.data(), buffer_.size()) != std::ssize(buffer_);
  buffer_.clear();
}

void ImageOutput::align(size_t alignment) {
  if (position_ % alignment != 0) append(std::vector<uint8_t>(alignment - position_ % alignment));
}

Section ImageOutput::append(Bytes bytes) {
  Section section{position(), static_cast<uint32_t>(bytes.size())};
  while (!bytes.empty()) {
    if (buffer_.size() == kChunk) {
      checksum_ = hash_bytes(buffer_.data(), kChunk, checksum_);
      write_buffer();
    }
    Bytes part = bytes.first(std::min(bytes.size(), kChunk - buffer_.size()));
    buffer_.insert(buffer_.end(), part.begin(), part.end());
    position_ += part.size();
    bytes = bytes.subspan(part.size());
  }
  return section;
}

bool ImageOutput::finish(const ImageFooter& footer) {
  append_all(std::span(&footer, 1));
  checksum_ = hash_bytes(buffer_.data(), buffer_.size(), checksum_);
  const auto* checksum = reinterpret_cast<const uint8_t*>(&checksum_);
  buffer_.insert(buffer_.end(), checksum, checksum + kChecksumBytes);
  position_ += kChecksumBytes;
  write_buffer();
  return !has_failed_;
}

}  // namespace ijen::cache
