#pragma once

#include <span>
#include <unordered_map>

#include "cache/image.h"
#include "cache/record_stream.h"

// Copies objects of the boot loader's classes out of the heap, and into that of a later run. An object that a constant
// of some class holds, such as an enum's, is not copied: the later run has its own, and the copies refer to that.
// Identity hashes are kept, since hash tables are among the objects, and interned strings are interned again.
namespace ijen::cache {

class GraphWriter {
 public:
  // `left_out` fields read as zero. `is_sharing` tells whether a class's constants are the same without the graph.
  GraphWriter(std::span<const Field* const> left_out, FunctionRef<bool(const Class&)> is_sharing);

  // False if the objects cannot be kept. Never collects.
  bool write(std::span<const Ref> roots, RecordWriter& tables, std::vector<uint8_t>& objects);
  uint32_t place_of(Ref object) const { return places_.at(object.bits()); }  // For GraphReader::object_at.

 private:
  bool discover(std::span<const Ref> roots);
  bool is_left_out(Ref object, const void* slot) const;
  void copy(Ref object, uint8_t* to);

  std::span<const Field* const> left_out_;
  std::unordered_map<uint32_t, const Field*> constants_;  // By the bits of their values.
  std::unordered_map<uint32_t, uint32_t> places_;
  std::vector<Ref> objects_;
  std::vector<const Field*> shared_;
  std::vector<const Class*> classes_;
};

class GraphReader {
 public:
  // Loads the objects' classes, and initializes those that hold the constants.
  Result<void> prepare(Thread& thread, RecordReader& tables);
  // Into the old generation. False if the image cannot be read. Never collects.
  bool place(const Image& image, Section objects);
  Ref object_at(uint32_t place) const;  // Until the next collection.
  Result<void> initialize_classes(Thread& thread) const;

 private:
  std::vector<Class*> classes_;
  std::vector<const Field*> shared_;
  size_t interned_count_ = 0;
  Ref first_;
  std::vector<Ref> outside_;  // The constants, then the interned strings.
};

}  // namespace ijen::cache
