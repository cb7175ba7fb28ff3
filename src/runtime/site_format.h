#pragma once

#include <cstdint>

#include "runtime/frame.h"
#include "runtime/x64/saved_registers.h"

// The bytes behind OptimizedCode::details. Every item is a number of seven bits a byte, and records refer to each other
// by offset, so equal records are stored once.
//
//   site     a Guard:  Surprise, frame, objects
//            others:   landing pad or 0, references, frame, objects
//   references         a root code for each, then 0
//   frame              caller's frame or 0, count of slots, their values, count of locks, for each its value if the
//                      lock was elided and else a Dead value
//   objects            count, then for each: Class, ObjectForm, array length, count of fields, (offset, Kind, value)...
//
// The first byte is zero, and no frame is there. A site's frames parallel its scopes.
namespace ijen::site_format {

// In place of a Surprise: the guard held, and -Xstress:deopt left the code all the same.
constexpr uint32_t kDrill = 0x7F;

// A place is a general register, a floating-point register or a word below the frame pointer, numbered in that order.
constexpr uint32_t kFirstFloatingPlace = 16, kFirstStackPlace = 32;

// A value is `payload << kTagBits | tag`.
enum class ValueTag : uint8_t {
  Dead,       // This many slots hold nothing.
  Narrow,     // 32 bits in a place.
  Wide,       // 64 bits in a place.
  Reference,  // In a place.
  Small,      // The bits themselves.
  Large,      // The bits follow. Unless the payload is 0, they are added to the 32 in the place one below it.
  Root,       // The address of a slot that holds a reference.
  Object,     // An index into the site's objects.
};
constexpr int kTagBits = 3;

// A place that holds a reference, or else an object's address.
constexpr uint32_t root_code(uint32_t place, bool is_address) { return (place + 1) << 1 | (is_address ? 1 : 0); }

// Offsets that no field has. An object that lists them is not made if the first holds one, or if the second is 1.
constexpr uint32_t kExistingObject = 0, kIsNull = 1;

enum class ObjectForm : uint8_t { Plain, Box };

constexpr int stack_place_offset(uint32_t place) { return -8 * static_cast<int>(place - kFirstStackPlace + 1); }

inline uint64_t* address_of_place(const Frame& frame, uint32_t place) {
  if (place >= kFirstStackPlace) return reinterpret_cast<uint64_t*>(frame.base) + stack_place_offset(place) / 8;
  SavedRegisters& registers = SavedRegisters::of(frame);
  return place >= kFirstFloatingPlace ? &registers.floating[place - kFirstFloatingPlace] : &registers.general[place];
}

template <class Vector>
void write_number(Vector& bytes, uint64_t number) {
  for (; number >= 0x80; number >>= 7) bytes.push_back(static_cast<uint8_t>(number | 0x80));
  bytes.push_back(static_cast<uint8_t>(number));
}

class Reader {
 public:
  explicit Reader(const uint8_t* position) : position_(position) {}

  uint64_t next() {
    uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
      uint8_t byte = *position_++;
      value |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
  }
  const uint8_t* skip(size_t bytes) { return (position_ += bytes) - bytes; }  // Gives their start.

 private:
  const uint8_t* position_;
};

}  // namespace ijen::site_format
