#include "classfile/syntax.h"

#include <array>
#include <cstdint>
#include <cstring>

namespace ijen {
namespace {

constexpr int kPunctuation = 1, kAngle = 2, kNotIdentifier = 4, kPrimitive = 8, kSlash = 16;
constexpr int kMaxDimensions = 255;

constexpr bool is_digit(int c) { return c >= '0' && c <= '9'; }

constexpr auto kCharacters = [] {
  std::array<uint8_t, 256> table{};
  for (int c = 0; c < 128; ++c) {
    bool is_letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
    if (!is_letter && !is_digit(c) && c != '_' && c != '$') table[c] = kNotIdentifier;
  }
  for (char c : std::string_view(".;[")) table[c] |= kPunctuation;
  table['/'] = kSlash;
  for (char c : std::string_view("<>")) table[c] |= kAngle;
  for (char c : std::string_view("BCDFIJSZ")) table[c] |= kPrimitive;
  return table;
}();

int traits(char c) { return kCharacters[static_cast<uint8_t>(c)]; }

// A quick way to say yes: there are a few bytes at least, and each is from 1 to 127.
bool is_plain(std::string_view text) {
  constexpr uint64_t kOnes = 0x0101'0101'0101'0101;
  auto flaws = [](uint64_t word) { return (word | (word - kOnes)) & kOnes << 7; };
  auto read = [&]<class Word>(size_t offset, Word word) {
    std::memcpy(&word, &text[offset], sizeof(word));
    return uint64_t{word};
  };
  const size_t size = text.size();
  if (size < 4) return false;
  if (size < 8) return flaws(read(0, uint32_t{}) << 32 | read(size - 4, uint32_t{})) == 0;
  uint64_t found = flaws(read(size - 8, uint64_t{}));
  for (size_t offset = 0; offset + 8 < size; offset += 8) found |= flaws(read(offset, uint64_t{}));
  return found == 0;
}

}  // namespace

bool Syntax::is_utf8(std::string_view text) const {
  if (is_plain(text)) return true;
  for (size_t i = 0; i < text.size();) {
    auto lead = static_cast<uint8_t>(text[i++]);
    if (lead >= 1 && lead < 0x80) continue;
    if (lead < 0xC0 || lead >= 0xF0) return false;
    bool has_three_bytes = lead >= 0xE0;
    int value = lead & 0x1F;
    for (int more = has_three_bytes ? 2 : 1; more > 0; --more) {
      if (i == text.size() || (text[i] & 0xC0) != 0x80) return false;
      value = value << 6 | (text[i++] & 0x3F);
    }
    bool is_shortest = has_three_bytes ? value >= 0x800 : value == 0 || value >= 0x80;
    if (!is_shortest && version_ > 47) return false;
  }
  return true;
}

const char* Syntax::skip_name(const char* text, const char* end, int stoppers) const {
  if (version_ < 49) {
    if (text != end && is_digit(*text)) return nullptr;
    stoppers = kNotIdentifier | kSlash;
  }
  const char* position = text;
  while (position != end && (traits(*position) & stoppers) == 0) ++position;
  return position == text ? nullptr : position;
}

const char* Syntax::skip_class_name(const char* text, const char* end) const {
  // Old versions let a later part start with a digit, and a name start or end with a slash.
  const bool is_old = version_ < 49;
  const int stoppers = is_old ? kNotIdentifier : kPunctuation;
  if (text == end || (is_old ? is_digit(*text) : *text == '/')) return nullptr;
  const char* position = text;
  // Slashes are too common to branch on.
  int previous = 0;
  int twice = 0;
  for (; position != end && (traits(*position) & stoppers) == 0; ++position) {
    twice |= previous & traits(*position);
    previous = traits(*position);
  }
  if ((twice & kSlash) != 0) return nullptr;
  return position == text || (!is_old && position[-1] == '/') ? nullptr : position;
}

const char* Syntax::skip_type(const char* text, const char* end) const {
  const char* element = text;
  while (element != end && *element == '[') ++element;
  if (element == end || element - text > kMaxDimensions) return nullptr;
  if (*element != 'L') return (traits(*element) & kPrimitive) != 0 ? element + 1 : nullptr;
  const char* semicolon = skip_class_name(element + 1, end);
  return semicolon != nullptr && semicolon != end && *semicolon == ';' ? semicolon + 1 : nullptr;
}

bool Syntax::is_class_name(std::string_view name) const {
  return name.starts_with('[') ? is_field_descriptor(name) : skip_class_name(name.begin(), name.end()) == name.end();
}

bool Syntax::is_field_name(std::string_view name) const {
  return skip_name(name.begin(), name.end(), kPunctuation | kSlash) == name.end();
}

bool Syntax::is_method_name(std::string_view name) const {
  if (name.starts_with('<')) return name == "<init>" || name == "<clinit>";
  return skip_name(name.begin(), name.end(), kPunctuation | kSlash | kAngle) == name.end();
}

bool Syntax::is_field_descriptor(std::string_view text) const {
  return skip_type(text.begin(), text.end()) == text.end();
}

bool Syntax::is_method_descriptor(std::string_view text) const {
  if (!text.starts_with('(')) return false;
  const char* position = text.begin() + 1;
  while (position != nullptr && position != text.end() && *position != ')') position = skip_type(position, text.end());
  if (position == nullptr || position == text.end()) return false;
  std::string_view result(position + 1, text.end());
  return result == "V" || is_field_descriptor(result);
}

}  // namespace ijen
