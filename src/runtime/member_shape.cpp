#include "runtime/member_shape.h"

namespace ijen {

std::optional<MemberShape> MemberShape::of_method(std::string_view name, std::string_view descriptor, bool is_static) {
  uint32_t digits = 0, place = 1;
  int count = 0;
  for (std::string_view type : Parameters(descriptor)) {
    if (++count > kMostParameters) return std::nullopt;
    digits += place * (static_cast<uint32_t>(kind_of(type)) + 1);
    place *= kBase;
  }
  if (name == "<init>") return MemberShape(Kind::Reference, false, digits);
  return MemberShape(kind_of(return_type(descriptor)), !is_static, digits);
}

int MemberShape::parameter_count() const {
  int count = 0;
  for (uint32_t rest = parameters(); rest != 0; rest /= kBase) ++count;
  return count;
}

Kind MemberShape::parameter(int index) const {
  uint32_t rest = parameters();
  for (; index > 0; --index) rest /= kBase;
  return static_cast<Kind>(rest % kBase - 1);
}

std::string MemberShape::descriptor() const {
  std::string text = "(";
  auto add = [&](Kind kind) {
    text += descriptor_letter(kind);
    if (kind == Kind::Reference) text += "java/lang/Object;";
  };
  if (has_receiver()) add(Kind::Reference);
  for (int i = 0; i < parameter_count(); ++i) add(parameter(i));
  text += ')';
  add(result());
  return text;
}

}  // namespace ijen
