#include "explain/words.h"

#include <algorithm>
#include <bit>
#include <cstddef>

#include "base/text.h"
#include "classfile/descriptor.h"

namespace ijen::explain {
namespace {

constexpr char32_t kReplacement = 0xFFFD, kLastCharacter = 0x10FFFF;
constexpr char32_t kHighSurrogate = 0xD800, kLowSurrogate = 0xDC00, kSurrogateCount = 0x400;

char32_t take_unit(std::string_view& text) {
  auto first = static_cast<uint8_t>(text.front());
  size_t length = std::countl_one(first);
  bool is_sequence = length >= 2 && length <= 4 && length <= text.size() &&
                     std::all_of(text.begin() + 1, text.begin() + length, [](char c) { return (c & 0xC0) == 0x80; });
  char32_t unit = is_sequence ? first & (0x7F >> length) : first;
  for (size_t i = 1; is_sequence && i < length; ++i) unit = unit << 6 | (text[i] & 0x3F);
  text.remove_prefix(is_sequence ? length : 1);
  return unit <= kLastCharacter ? unit : kReplacement;
}

}  // namespace

char32_t take_character(std::string_view& text) {
  char32_t high = take_unit(text);
  if (high - kHighSurrogate >= 2 * kSurrogateCount) return high;
  std::string_view rest = text;
  char32_t low = rest.empty() ? 0 : take_unit(rest);
  if (high >= kLowSurrogate || low - kLowSurrogate >= kSurrogateCount) return kReplacement;
  text = rest;
  return 0x10000 + (high - kHighSurrogate) * kSurrogateCount + (low - kLowSurrogate);
}

void append_utf8(std::string& text, char32_t character) {
  int more = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
  text += static_cast<char>(more == 0 ? character : 0xFF80 >> more | character >> 6 * more);
  while (more-- > 0) text += static_cast<char>(0x80 | (character >> 6 * more & 0x3F));
}

std::string plain_utf8(std::string_view text) {
  std::string plain;
  while (!text.empty()) append_utf8(plain, take_character(text));
  return plain;
}

std::string decimal_text(int64_t value, int places) {
  std::string digits = std::to_string(std::max<int64_t>(value, 0));
  digits.insert(0, std::max<ptrdiff_t>(places + 1 - std::ssize(digits), 0), '0');
  return digits.insert(digits.size() - places, ".");
}

std::string count_text(uint64_t count) {
  std::string digits = std::to_string(count);
  for (ptrdiff_t place = std::ssize(digits) - 3; place > 0; place -= 3) digits.insert(place, ",");
  return digits;
}

std::string size_text(uint64_t bytes) {
  int unit = std::max(static_cast<int>(std::bit_width(bytes)) - 1, 0) / 10;
  if (unit == 0) return concat(bytes, " bytes");
  auto tenths = static_cast<int64_t>((bytes >> 10 * (unit - 1)) * 10 / 1024);
  return concat(tenths < 100 ? decimal_text(tenths, 1) : concat(tenths / 10), ' ', "KMGTPE"[unit - 1], 'B');
}

std::string duration_text(int64_t nanoseconds) {
  if (nanoseconds >= 1'000'000'000) return decimal_text(nanoseconds / 10'000'000, 2) + " s";
  if (nanoseconds >= 10'000'000) return concat(nanoseconds / 1'000'000, " ms");
  return decimal_text(nanoseconds / 100'000, 1) + " ms";
}

std::string share_text(double part, double whole) {
  return concat(whole > 0 ? __builtin_lround(100 * part / whole) : 0, '%');
}

// The name of a hidden class ends with its address, which tells a reader nothing.
std::string type_text(std::string_view internal_name) {
  if (internal_name.starts_with('[')) return source_type_name(internal_name);
  return replaced(internal_name.substr(0, internal_name.rfind("+0x")), '/', '.');
}

// Anonymous and generated classes have no name of their own.
std::string_view simple_name(std::string_view class_name) {
  std::string_view name = class_name.substr(class_name.rfind('.') + 1), inner = name.substr(name.rfind('$') + 1);
  bool is_named = !inner.empty() && inner[0] >= 'A' && inner[0] <= 'Z' && name.find("$$") == std::string_view::npos;
  return is_named ? inner : name;
}

}  // namespace ijen::explain
