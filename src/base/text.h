#pragma once

#include <string>
#include <string_view>
#include <type_traits>

namespace ijen {

// concat("index ", 3, " of ", name). Lighter to compile than a formatting library.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  auto append = [&text]<class Part>(const Part& part) {
    if constexpr (std::is_integral_v<Part> && !std::is_same_v<Part, char>) {
      text += std::to_string(part);
    } else {
      text += part;
    }
  };
  (append(parts), ...);
  return text;
}

inline std::string replaced(std::string_view text, char from, char to) {
  std::string result(text);
  for (char& c : result) c = c == from ? to : c;
  return result;
}

}  // namespace ijen
