#pragma once

#include <vector>

#include "classfile/class_file.h"

namespace ijen {

// Appends big-endian numbers.
class ByteWriter {
 public:
  ByteWriter() { bytes_.reserve(512); }

  void u8(unsigned value) { bytes_.push_back(static_cast<uint8_t>(value)); }
  void u16(unsigned value) {
    u8(value >> 8);
    u8(value);
  }
  void u32(uint32_t value) {
    u16(value >> 16);
    u16(value);
  }
  void append(Bytes bytes) { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }
  void handlers(const std::vector<Handler>& rows) {
    u16(rows.size());
    for (const Handler& row : rows) {
      for (uint16_t value : {row.from, row.to, row.target, row.type}) u16(value);
    }
  }

  void patch_u16(int position, unsigned value) {
    bytes_[position] = static_cast<uint8_t>(value >> 8);
    bytes_[position + 1] = static_cast<uint8_t>(value);
  }
  void truncate(int size) { bytes_.resize(size); }

  int size() const { return static_cast<int>(bytes_.size()); }
  Bytes bytes() const { return bytes_; }
  std::vector<uint8_t> take() { return std::move(bytes_); }

 private:
  std::vector<uint8_t> bytes_;
};

}  // namespace ijen
