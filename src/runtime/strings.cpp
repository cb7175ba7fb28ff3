#include "runtime/strings.h"

#include <algorithm>

#include "runtime/allocation.h"
#include "runtime/intern_table.h"
#include "runtime/known.h"

namespace ijen {
namespace {

constexpr int8_t kLatin1 = 0, kUtf16 = 1;

constinit KnownField string_value{"java/lang/String", "value"};
constinit KnownField string_coder{"java/lang/String", "coder"};

bool is_ascii(std::string_view text) {
  uint8_t bits = 0;
  for (char c : text) bits |= static_cast<uint8_t>(c);
  return bits < 0x80;
}

// A byte that starts no valid sequence stands for itself, as in Latin-1.
std::u16string decode(std::string_view text) {
  std::u16string chars;
  chars.reserve(text.size());
  while (!text.empty()) {
    auto lead = static_cast<uint8_t>(text.front());
    size_t length = lead >= 0xF8 ? 1 : lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : lead >= 0xC0 ? 2 : 1;
    uint32_t code = lead & (0x7F >> length);
    size_t read = 1;
    for (; read < std::min(length, text.size()) && (text[read] & 0xC0) == 0x80; ++read) {
      code = code << 6 | (text[read] & 0x3F);
    }
    if (length == 1 || read < length || code > 0x10FFFF) {
      code = lead;
      length = 1;
    }
    if (code > 0xFFFF) {
      chars += static_cast<char16_t>(0xD800 + ((code - 0x10000) >> 10));
      code = 0xDC00 + (code & 0x3FF);
    }
    chars += static_cast<char16_t>(code);
    text.remove_prefix(length);
  }
  return chars;
}

void append_encoded(std::string& text, char16_t c) {
  if (c != 0 && c < 0x80) {
    text += static_cast<char>(c);
    return;
  }
  if (c < 0x800) {
    text += static_cast<char>(0xC0 | c >> 6);
  } else {
    text += static_cast<char>(0xE0 | c >> 12);
    text += static_cast<char>(0x80 | (c >> 6 & 0x3F));
  }
  text += static_cast<char>(0x80 | (c & 0x3F));
}

std::u16string_view as_chars(std::string_view bytes) {
  return {reinterpret_cast<const char16_t*>(bytes.data()), bytes.size() / 2};
}

// Calls `use` with the text in the form that a String holds.
template <class Use>
Result<Ref> with_bytes(std::u16string_view text, const Use& use) {
  if (std::any_of(text.begin(), text.end(), [](char16_t c) { return c > 0xFF; })) {
    return use(StringBytes{{reinterpret_cast<const char*>(text.data()), 2 * text.size()}, true});
  }
  return use(StringBytes{std::string(text.begin(), text.end())});
}

template <class Use>
Result<Ref> with_bytes(std::string_view text, const Use& use) {
  return is_ascii(text) ? use(StringBytes{text}) : with_bytes(decode(text), use);
}

Result<Ref> string_from(Thread& thread, StringBytes text) {
  auto length = static_cast<int32_t>(std::min<size_t>(text.bytes.size(), INT32_MAX));
  Root value(thread, TRY(new_primitive_array(thread, Kind::Byte, length)));
  text.bytes.copy(value->elements<char>(), length);
  Ref string = TRY(new_instance(thread, *core.string));
  string_value.set(string, value.get());
  string_coder.set(string, text.is_utf16 ? kUtf16 : kLatin1);
  return string;
}

}  // namespace

StringBytes StringBytes::of(Ref string) {
  Ref value = string_value.get(string);
  return {{value.elements<char>(), static_cast<size_t>(value.length())}, string_coder.get<int8_t>(string) == kUtf16};
}

Result<Ref> new_string(Thread& thread, std::string_view text) {
  return with_bytes(text, [&](StringBytes bytes) { return string_from(thread, bytes); });
}

Result<Ref> new_string(Thread& thread, std::u16string_view text) {
  return with_bytes(text, [&](StringBytes bytes) { return string_from(thread, bytes); });
}

Result<Ref> intern_string(Thread& thread, std::string_view text) {
  return with_bytes(text, [&](StringBytes bytes) -> Result<Ref> {
    if (Ref known = find_interned(bytes)) return known;
    return add_interned(TRY(string_from(thread, bytes)));
  });
}

Result<Ref> intern_string(Thread& /*thread*/, Handle string) {
  if (!string) return Ref();
  Ref known = find_interned(StringBytes::of(string.get()));
  return known ? known : add_interned(string.get());
}

int32_t string_length(Ref string) { return string_value.get(string).length() >> string_coder.get<int8_t>(string); }

void copy_chars(Ref string, int32_t start, int32_t count, char16_t* out) {
  StringBytes text = StringBytes::of(string);
  if (text.is_utf16) {
    std::copy_n(as_chars(text.bytes).data() + start, count, out);
  } else {
    std::copy_n(reinterpret_cast<const uint8_t*>(text.bytes.data()) + start, count, out);
  }
}

std::string to_utf8(Ref string) {
  auto [bytes, is_utf16] = StringBytes::of(string);
  if (is_utf16) return to_utf8(as_chars(bytes));
  if (is_ascii(bytes) && bytes.find('\0') == std::string_view::npos) return std::string(bytes);
  std::string text;
  for (char c : bytes) append_encoded(text, static_cast<uint8_t>(c));
  return text;
}

std::string to_utf8(std::u16string_view text) {
  std::string result;
  result.reserve(text.size());
  for (char16_t c : text) append_encoded(result, c);
  return result;
}

}  // namespace ijen
