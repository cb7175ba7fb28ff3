#pragma once

#include "cache/directory.h"
#include "cache/format.h"

namespace ijen::cache {

// A mapped image, or else an empty one. It is never unmapped.
class Image {
 public:
  // Gives what is wrong with the file, or "".
  std::string_view map(OpenedImage opened, uint64_t build);
  // Puts its code where that expects to be. False if the file system does not allow it.
  bool map_code();

  bool is_empty() const { return start_ == nullptr; }
  const ImageFooter& footer() const { return footer_; }
  Bytes bytes(Section section) const { return {start_ + section.offset, section.bytes}; }
  // The same without making its pages, and those around them, part of the process.
  bool copy(Section section, std::vector<uint8_t>& out) const;
  bool copy(Section section, uint8_t* to) const { return file_.read(to, section.bytes, section.offset); }

  std::span<const ClassRecord> classes() const { return table<ClassRecord>(footer_.classes); }
  std::span<const BlockRecord> blocks() const { return table<BlockRecord>(footer_.blocks); }
  std::span<const uint64_t> literals() const { return table<uint64_t>(footer_.literals); }
  std::span<const MethodRecord> methods_of(uint16_t number) const;
  const MethodRecord* find_method(const Method& method, int bci) const;
  std::span<SavedCode> code() const { return code_; }  // Empty until it is mapped.
  const ClassFile& excerpt(const BlockRecord& block) const { return *table<ClassFile>({block.excerpt}).data(); }

  // Each gives a record's index, or zero.
  uint16_t find_class(uint64_t name_key) const {
    return find(footer_.classes_by_name, classes(), &ClassRecord::name_key, name_key);
  }
  uint16_t find_content(uint64_t key) const {
    return find(footer_.blocks_by_content, blocks(), &BlockRecord::content_key, key);
  }
  uint16_t find_source(uint64_t key) const {
    return find(footer_.blocks_by_source, blocks(), &BlockRecord::source_key, key);
  }

 private:
  template <class T>
  std::span<const T> table(Section section) const {
    return {reinterpret_cast<const T*>(start_ + section.offset), section.bytes / sizeof(T)};
  }

  template <class Record>
  uint16_t find(Section index, std::span<const Record> records, uint64_t Record::*key_of, uint64_t key) const {
    return is_empty() ? 0 : find_slot(table<uint16_t>(index), records, key_of, key);
  }

  File file_;
  const uint8_t* start_ = nullptr;
  ImageFooter footer_{
      .class_top = lasting::kClasses, .member_top = lasting::kMembers, .mirror_top = address_map::kFixedSpace};
  std::span<SavedCode> code_;
};

}  // namespace ijen::cache
