#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/function_ref.h"

namespace ijen::explain {

// Writes JSON as it goes. Text may be any bytes (see take_character). The output has no '<', so it can stand inside a
// page's script element as it is.
class Json {
 public:
  void value(std::string_view text);
  template <std::integral T>
  void value(T number) {
    put(std::is_same_v<T, bool> ? number ? "true" : "false" : std::to_string(number));
  }
  void object(FunctionRef<void()> members) { enclose('{', members, '}'); }

  template <class T>
  void field(std::string_view name, const T& content) {
    key(name);
    value(content);
  }
  void milliseconds(std::string_view name, int64_t nanoseconds);
  void object(std::string_view name, FunctionRef<void()> members) {
    key(name);
    object(members);
  }
  void array(std::string_view name, FunctionRef<void()> elements) {
    key(name);
    enclose('[', elements, ']');
  }
  // An array with an object for each item.
  template <class Items, class Members>
  void objects(std::string_view name, const Items& items, const Members& members) {
    array(name, [&] {
      for (const auto& item : items) object([&] { members(item); });
    });
  }

  const std::string& text() const { return text_; }

 private:
  void put(std::string_view token);
  void key(std::string_view name);  // One that needs no escapes.
  void enclose(char open, FunctionRef<void()> content, char close);

  std::string text_;
  bool needs_comma_ = false;
};

}  // namespace ijen::explain
