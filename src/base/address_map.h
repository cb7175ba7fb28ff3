#pragma once

#include <cstddef>
#include <cstdint>

// [DESIGN] Address map
// The VM takes the low 32 GB of the address space, which a position-independent process leaves empty. A reference is
// then an address divided by 8, with no base to add, and metadata, code and static fields sit below 2 GB, where an
// address is a 32-bit immediate. The first gigabyte stays free for a host program that is not position-independent.
namespace ijen::address_map {

constexpr uintptr_t kSavedSites = 0x4000'0000;  // What the start-up cache knows of the code at kSavedCode.
constexpr uintptr_t kCardTable = 0x4200'0000;   // One byte for each 512 bytes of the whole map.
constexpr uintptr_t kCode = 0x4600'0000;
constexpr uintptr_t kSavedCode = 0x5200'0000;
constexpr uintptr_t kMetaspace = 0x5400'0000;
constexpr uintptr_t kLasting = 0x7800'0000;  // Metadata that has the same address in every run; see runtime/lasting.h.
constexpr uintptr_t kFixedSpace = 0x7C00'0000;  // Objects that never move: class mirrors, with their static fields.
constexpr uintptr_t kHeap = 0x8000'0000;        // The old generation, then the young one.
constexpr uintptr_t kEnd = 0x8'0000'0000;

}  // namespace ijen::address_map

namespace ijen {

inline uint32_t low_address(const void* pointer) { return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(pointer)); }

template <class T>
T* from_low_address(uint32_t address) {
  return reinterpret_cast<T*>(uintptr_t{address});
}

// A pointer into the metaspace or the code space, in 32 bits.
template <class T>
class Low {
 public:
  Low() = default;
  Low(T* pointer) : address_(low_address(pointer)) {}

  T* get() const { return from_low_address<T>(address_); }
  operator T*() const { return get(); }
  T* operator->() const { return get(); }

  T* acquire() const { return from_low_address<T>(__atomic_load_n(&address_, __ATOMIC_ACQUIRE)); }
  void publish(T* pointer) { __atomic_store_n(&address_, low_address(pointer), __ATOMIC_RELEASE); }

 private:
  uint32_t address_ = 0;
};

}  // namespace ijen
