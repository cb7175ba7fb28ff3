#pragma once

#include <unordered_map>
#include <vector>

#include "cache/class_table.h"

namespace ijen::cache {

// Class files that need not be inflated, parsed or verified again.
class BlockTable {
 public:
  // `library` tells the JDK's module image from every other file.
  BlockTable(const Image& image, uint64_t library);

  const ClassFile* find_library_class(std::string_view module, std::string_view name);
  const ClassFile* find_class(size_t file_size, const ParseOptions& wanted);
  uint64_t hash_of_class(Bytes bytes);

  bool find_inflated(uint64_t deflated_hash, std::vector<uint8_t>& out) const;
  void inflated(uint64_t deflated_hash, Bytes bytes);

  Result<bool> was_verified(Thread& thread, Class& type) const;
  void verified(const Class& type, std::span<Class* const> consulted);

  size_t found_count() const { return found_count_; }
  size_t library_count() const { return library_count_; }
  size_t parsed_count() const { return parsed_count_; }
  size_t inflated_count() const { return inflated_count_; }
  size_t verified_count() const { return verified_count_; }
  int64_t nanoseconds_to_gain() const;  // By saving what this run had to work out.

  // `has_saved_code` counts as having run. Unused blocks stay for a while if `keeps_unused`.
  void write(const Census& census, FunctionRef<bool(const Method&)> has_saved_code, bool keeps_unused, ImageOutput& out,
             ImageFooter& footer);

 private:
  struct Learned {
    uint64_t source_key = 0;
    std::vector<uint8_t> verification;
  };
  class Writer;

  uint64_t library_key(std::string_view module, std::string_view name) const;
  const ClassFile* use(uint16_t block);
  void learn(uint64_t content_key, FunctionRef<void(Learned&)> change);

  const Image& image_;
  const uint64_t library_;
  std::vector<std::atomic<bool>> is_used_;
  std::atomic<size_t> found_count_{0}, parsed_count_{0}, library_count_{0}, inflated_count_{0}, verified_count_{0};
  std::atomic<int64_t> nanoseconds_spent_{0};
  Mutex mutex_;
  std::unordered_map<uint64_t, Learned> learned_;  // By content.
};

}  // namespace ijen::cache
