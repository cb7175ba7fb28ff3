#pragma once

#include <cstdio>
#include <string>

namespace ijen {

// printf into a string, for columns and hexadecimal numbers.
template <class... Types>
std::string printed(const char* format, Types... values) {
  std::string text(std::snprintf(nullptr, 0, format, values...), '\0');
  std::snprintf(text.data(), text.size() + 1, format, values...);
  return text;
}

}  // namespace ijen
