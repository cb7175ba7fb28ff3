#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ijen {

enum class Kind : uint8_t { Boolean, Byte, Char, Short, Int, Float, Long, Double, Reference, Void };

// The kind of a field descriptor, or of "V".
constexpr Kind kind_of(std::string_view type) {
  switch (type.front()) {
    case 'Z': return Kind::Boolean;
    case 'B': return Kind::Byte;
    case 'C': return Kind::Char;
    case 'S': return Kind::Short;
    case 'I': return Kind::Int;
    case 'F': return Kind::Float;
    case 'J': return Kind::Long;
    case 'D': return Kind::Double;
    case 'V': return Kind::Void;
    default: return Kind::Reference;
  }
}

constexpr char descriptor_letter(Kind kind) { return "ZBCSIFJDLV"[static_cast<int>(kind)]; }
constexpr bool is_wide(Kind kind) { return kind == Kind::Long || kind == Kind::Double; }
constexpr int slots_of(Kind kind) { return kind == Kind::Void ? 0 : is_wide(kind) ? 2 : 1; }
constexpr Kind stack_kind(Kind kind) { return kind < Kind::Int ? Kind::Int : kind; }
// Log2 of the bytes that a field or an array element takes.
constexpr int size_shift(Kind kind) { return kind <= Kind::Byte ? 0 : kind <= Kind::Short ? 1 : is_wide(kind) ? 3 : 2; }

// The parameter types of a valid method descriptor: `for (std::string_view type : Parameters("(I[J)V"))`.
class Parameters {
 public:
  struct Iterator {
    const char* position;

    constexpr std::string_view operator*() const {
      const char* last = position;
      while (*last == '[') ++last;
      if (*last == 'L') last = __builtin_strchr(last, ';');  // Faster than a loop, and allowed in a constant.
      return {position, static_cast<size_t>(last + 1 - position)};
    }
    constexpr void operator++() { position += (**this).size(); }
    constexpr bool operator!=(char end) const { return *position != end; }
  };

  constexpr explicit Parameters(std::string_view descriptor) : first_(descriptor.data() + 1) {}
  constexpr Iterator begin() const { return {first_}; }
  static constexpr char end() { return ')'; }

 private:
  const char* first_;
};

constexpr std::string_view return_type(std::string_view descriptor) {
  auto parameter = Parameters(descriptor).begin();
  while (parameter != Parameters::end()) ++parameter;
  return descriptor.substr(parameter.position + 1 - descriptor.data());
}

// Without the receiver.
constexpr int parameter_slots(std::string_view descriptor) {
  int slots = 0;
  for (std::string_view type : Parameters(descriptor)) slots += slots_of(kind_of(type));
  return slots;
}

// "Lp/C;" gives "p/C"; an array type is its own name.
constexpr std::string_view class_name_of(std::string_view type) {
  return type.front() == 'L' ? type.substr(1, type.size() - 2) : type;
}

std::string_view primitive_name(Kind kind);           // "int", "void"
std::string source_type_name(std::string_view type);  // "[Lp/C;" gives "p.C[]"

}  // namespace ijen
