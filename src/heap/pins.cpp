#include "heap/pins.h"

#include <algorithm>
#include <vector>

#include "base/check.h"
#include "base/futex.h"
#include "heap/identity_hash.h"
#include "heap/object_layout.h"

namespace ijen {
namespace {

struct Pins {
  Mutex lock;
  std::vector<Ref> held;  // Once for each pin.
  std::vector<Ref> distinct;
};

Pins& pins() {
  static Pins& instance = *new Pins;
  return instance;
}

std::span<const StrandedArray> stranded;

}  // namespace

void pin_array(Ref primitive_array) {
  MutexLock guard(pins().lock);
  pins().held.push_back(primitive_array);
}

void unpin_array(Ref primitive_array) {
  MutexLock guard(pins().lock);
  std::vector<Ref>& held = pins().held;
  auto found = std::find(held.begin(), held.end(), primitive_array);
  if (found == held.end()) fatal("native code released a critical array that it did not hold");
  *found = held.back();
  held.pop_back();
}

std::span<const Ref> pinned_arrays() {
  std::vector<Ref>& distinct = pins().distinct;
  distinct = pins().held;
  std::sort(distinct.begin(), distinct.end(), [](Ref a, Ref b) { return a.bits() < b.bits(); });
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  return distinct;
}

std::span<const StrandedArray> stranded_arrays() { return stranded; }

void strand_pinned_young_arrays() {
  std::span<const Ref> pinned = pinned_arrays();
  auto* arrays = new StrandedArray[pinned.size()];
  size_t count = 0;
  for (Ref array : pinned) {
    if (is_young(array)) arrays[count++] = {address_of(array), address_of(array) + size_of(array), hash_salt(array)};
  }
  delete[] stranded.data();
  stranded = {arrays, count};
}

}  // namespace ijen
