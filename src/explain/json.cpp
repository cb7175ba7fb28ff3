#include "explain/json.h"

#include <cstdio>

#include "explain/words.h"

namespace ijen::explain {

void Json::put(std::string_view token) {
  if (std::exchange(needs_comma_, true)) text_ += ',';
  text_ += token;
}

void Json::value(std::string_view text) {
  put("\"");
  while (!text.empty()) {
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
  value(name);
  text_ += ':';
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
