#pragma once

#include <string_view>

namespace ijen {

// JVMS 4.2, 4.3 and 4.4.7. Before version 49, names are Java identifiers.
class Syntax {
 public:
  explicit Syntax(int major_version) : version_(major_version) {}

  bool is_utf8(std::string_view text) const;
  bool is_class_name(std::string_view name) const;  // Or an array's descriptor.
  bool is_field_name(std::string_view name) const;
  bool is_method_name(std::string_view name) const;
  bool is_field_descriptor(std::string_view text) const;
  bool is_method_descriptor(std::string_view text) const;

 private:
  // Each gives the end of what starts at `text`, or null if that is malformed.
  const char* skip_name(const char* text, const char* end, int stoppers) const;
  const char* skip_class_name(const char* text, const char* end) const;
  const char* skip_type(const char* text, const char* end) const;

  int version_;
};

}  // namespace ijen
