#include "explain/json.h"

#include <algorithm>
#include <cstdio>

#include "explain/words.h"

namespace ijen::explain {
namespace {

constexpr auto is_plain = [](signed char c) { return c >= ' ' && c != '"' && c != '\\' && c != '<'; };

}  // namespace

void Json::put(std::string_view token) {
  if (std::exchange(needs_comma_, true)) text_ += ',';
  text_ += token;
}

void Json::value(std::string_view text) {
  put("\"");
  while (!text.empty()) {
    size_t plain = std::find_if_not(text.begin(), text.end(), is_plain) - text.begin();
    text_ += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) break;
    char32_t character = take_character(text);
    if (character < ' ' || character == '<') {
      char escape[8];
      text_.append(escape, std::snprintf(escape, sizeof escape, "\\u%04x", static_cast<uint8_t>(character)));
      continue;
    }
    if (character == '"' || character == '\\') text_ += '\\';
    append_utf8(text_, character);
  }
  text_ += '"';
}

void Json::key(std::string_view name) {
  put("\"");
  text_.append(name).append("\":");
  needs_comma_ = false;
}

void Json::milliseconds(std::string_view name, int64_t nanoseconds) {
  key(name);
  std::string number = decimal_text(nanoseconds / 1000, 3);
  while (number.back() == '0') number.pop_back();
  if (number.back() == '.') number.pop_back();
  put(number);
}

void Json::enclose(char open, FunctionRef<void()> content, char close) {
  put({&open, 1});
  needs_comma_ = false;
  content();
  text_ += close;
  needs_comma_ = true;
}

}  // namespace ijen::explain
