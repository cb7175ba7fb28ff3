// BigInteger's products. It keeps 32-bit digits with the highest first; limbs of 64 bits need a quarter of the steps.

#include <algorithm>
#include <bit>

#include "runtime/leaf_routines.h"
#include "runtime/x64/leaf_memory.h"

namespace ijen::leaf {
namespace {

using Limb = uint64_t;
using Wide = unsigned __int128;
// The library goes over to Karatsuba's method, or leaves Montgomery's to Java, well below this.
constexpr int32_t kMostDigits = 512, kMostLimbs = kMostDigits / 2;

class Magnitude {
 public:
  Magnitude(Ref array, int32_t length) : digits_(array.elements<uint32_t>()), length_(length) {}

  int32_t limb_count() const { return (length_ + 1) / 2; }
  // The lowest is the first.
  Limb limb(int32_t index) const {
    int32_t high = length_ - 2 - 2 * index;
    return high < 0 ? digits_[0] : std::rotl(read<Limb>(digits_ + high), 32);
  }
  void set_limb(int32_t index, Limb value) const {
    int32_t high = length_ - 2 - 2 * index;
    if (high >= 0) write(digits_ + high, std::rotl(value, 32));
    if (high == -1) digits_[0] = static_cast<uint32_t>(value);
  }
  void copy_to(Limb* limbs) const {
    for (int32_t i = 0; i < limb_count(); ++i) limbs[i] = limb(i);
  }

 private:
  uint32_t* digits_;
  int32_t length_;
};

// to = (sum + factor * limbs), of which the top limb is returned. `to` is at or just below `sum`.
[[gnu::always_inline]] inline Limb add_multiple(Limb* to, const Limb* sum, const Limb* limbs, int32_t count,
                                                Limb factor) {
  Limb carry = 0;
#pragma GCC unroll 4
  for (int32_t i = 0; i < count; ++i) {
    Wide product = Wide{limbs[i]} * factor;
    auto low = static_cast<Limb>(product), high = static_cast<Limb>(product >> 64);
    high += __builtin_add_overflow(low, sum[i], &low) ? 1 : 0;
    high += __builtin_add_overflow(low, carry, &to[i]) ? 1 : 0;
    carry = high;
  }
  return carry;
}

// A running sum that drops its lowest limb with each step. That limb lands just before the rest.
class Window {
 public:
  explicit Window(int32_t count) : count_(count) { std::fill_n(limbs(), count, 0); }

  Limb* limbs() { return storage_ + 1; }
  Limb add_and_shift(const Limb* other, Limb factor) {
    limbs()[count_ - 1] = add_multiple(storage_, limbs(), other, count_, factor);
    return storage_[0];
  }

 private:
  int32_t count_;
  Limb storage_[kMostLimbs + 1];
};

}  // namespace

int32_t multiply_magnitudes(Ref a, int32_t a_length, Ref b, int32_t b_length, Ref product) {
  if (a_length < b_length) return multiply_magnitudes(b, b_length, a, a_length, product);
  if (b_length < 1 || b_length > kMostDigits || !has_range(a, 0, a_length, 2) || !has_range(b, 0, b_length, 2) ||
      !has_range(product, a_length, b_length, 2) || product == a || product == b) {
    return kDeclined;
  }
  Magnitude longer(a, a_length), shorter(b, b_length), result(product, a_length + b_length);
  Limb limbs[kMostLimbs];
  shorter.copy_to(limbs);
  Window window(shorter.limb_count());
  for (int32_t i = 0; i < longer.limb_count(); ++i) result.set_limb(i, window.add_and_shift(limbs, longer.limb(i)));
  for (int32_t i = 0; i < shorter.limb_count(); ++i) result.set_limb(longer.limb_count() + i, window.limbs()[i]);
  return 0;
}

int32_t square_magnitude(Ref a, int32_t length, Ref product) {
  return multiply_magnitudes(a, length, a, length, product);
}

int32_t montgomery_multiply(Ref a, Ref b, Ref modulus, int32_t length, int64_t inverse, Ref product) {
  auto is_valid = [&](Ref array) { return has_range(array, 0, length, 2); };
  if (length < 2 || length > kMostDigits || length % 2 != 0) return kDeclined;
  if (!is_valid(a) || !is_valid(b) || !is_valid(modulus) || !is_valid(product)) return kDeclined;
  int32_t count = length / 2;
  Limb b_limbs[kMostLimbs], modulus_limbs[kMostLimbs];
  Magnitude(b, length).copy_to(b_limbs);
  Magnitude(modulus, length).copy_to(modulus_limbs);

  // Each step adds the multiple of the modulus that clears the lowest limb. The sum stays below twice the modulus.
  Window window(count);
  Limb* sum = window.limbs();
  Wide top = 0;
  for (int32_t i = 0; i < count; ++i) {
    top += add_multiple(sum, sum, b_limbs, count, Magnitude(a, length).limb(i));
    window.add_and_shift(modulus_limbs, sum[0] * inverse);
    top += sum[count - 1];
    sum[count - 1] = static_cast<Limb>(top);
    top >>= 64;
  }
  Limb* reduced = b_limbs;
  Limb borrow = 0;
  for (int32_t i = 0; i < count; ++i) {
    Wide difference = Wide{sum[i]} - modulus_limbs[i] - borrow;
    reduced[i] = static_cast<Limb>(difference);
    borrow = static_cast<Limb>(difference >> 127);
  }
  const Limb* result = borrow > top ? sum : reduced;
  for (int32_t i = 0; i < count; ++i) Magnitude(product, length).set_limb(i, result[i]);
  return 0;
}

int32_t montgomery_square(Ref a, Ref modulus, int32_t length, int64_t inverse, Ref product) {
  return montgomery_multiply(a, a, modulus, length, inverse, product);
}

}  // namespace ijen::leaf
