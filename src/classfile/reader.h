#pragma once

#include "classfile/class_file.h"

namespace ijen {

// Reads big-endian numbers from bytes that may be cut short. Past the end it gives zeros and remembers, so a caller
// can read a whole structure and ask once.
class Reader {
 public:
  explicit Reader(Bytes bytes) : position_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  bool truncated() const { return truncated_; }
  bool finished() const { return !truncated_ && left() == 0; }
  const uint8_t* position() const { return position_; }
  size_t left() const { return end_ - position_; }

  uint8_t u8() { return skip(1) ? position_[-1] : 0; }
  uint16_t u16() { return skip(2) ? read_u16(position_ - 2) : 0; }
  uint32_t u32() { return skip(4) ? read_u32(position_ - 4) : 0; }
  Bytes take(size_t count) { return skip(count) ? Bytes(position_ - count, count) : Bytes(); }

  bool skip(size_t count) {
    if (count > left()) [[unlikely]] {
      position_ = end_;
      truncated_ = true;
      return false;
    }
    position_ += count;
    return true;
  }

 private:
  const uint8_t* position_;
  const uint8_t* end_;
  bool truncated_ = false;
};

}  // namespace ijen
