#include "runtime/method.h"

#include "base/text.h"

namespace ijen {

std::string_view Method::name() const {
  return made_name != nullptr ? made_name.get() : holder->file->utf8(member_info().name);
}

std::string_view Method::descriptor() const {
  return made_descriptor != nullptr ? made_descriptor.get() : holder->file->utf8(member_info().descriptor);
}

std::string Method::qualified_name() const { return concat(holder->java_name(), '.', name()); }
std::string Method::source_signature() const {
  return ijen::source_signature(holder->java_name(), name(), descriptor());
}

std::string source_signature(std::string_view holder, std::string_view name, std::string_view descriptor) {
  std::string text =
      concat(source_type_name(return_type(descriptor)), ' ', holder, holder.empty() ? "" : ".", name, '(');
  std::string_view separator;
  for (std::string_view type : Parameters(descriptor)) {
    text += concat(separator, source_type_name(type));
    separator = ", ";
  }
  return text + ')';
}

}  // namespace ijen
