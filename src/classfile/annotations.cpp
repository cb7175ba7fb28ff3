#include "classfile/annotations.h"

#include "classfile/reader.h"

namespace ijen {
namespace {

constexpr int kMaxNesting = 64;

// JVMS 4.7.16 to 4.7.22.
class AnnotationWalk {
 public:
  AnnotationWalk(Bytes body, FunctionRef<void(size_t)> visit) : start_(body.data()), in_(body), visit_(visit) {}

  void annotations(bool are_of_types) {
    for (int count = in_.u16(); count > 0 && !in_.truncated(); --count) {
      if (are_of_types) skip_target();
      annotation(0);
    }
  }

  void parameters() {
    for (int count = in_.u8(); count > 0; --count) annotations(false);
  }

  void value(int nesting) {
    if (nesting > kMaxNesting) in_.skip(SIZE_MAX);
    uint8_t tag = in_.u8();
    if (tag == '@') return annotation(nesting + 1);
    if (tag == '[') {
      for (int count = in_.u16(); count > 0 && !in_.truncated(); --count) value(nesting + 1);
      return;
    }
    constant();
    if (tag == 'e') constant();
  }

 private:
  void constant() {
    if (in_.skip(2)) visit_(in_.position() - 2 - start_);
  }

  void annotation(int nesting) {
    constant();
    for (int count = in_.u16(); count > 0 && !in_.truncated(); --count) {
      constant();
      value(nesting);
    }
  }

  // Only targets outside Code attributes reach reflection.
  void skip_target() {
    uint8_t target = in_.u8();
    bool is_empty = target >= 0x13 && target <= 0x15;
    in_.skip(is_empty ? 0 : target <= 0x01 || target == 0x16 ? 1 : 2);
    in_.skip(2 * size_t{in_.u8()});
  }

  const uint8_t* start_;
  Reader in_;
  FunctionRef<void(size_t)> visit_;
};

}  // namespace

void for_each_annotation_constant(std::string_view attribute_name, Bytes body, FunctionRef<void(size_t)> visit) {
  AnnotationWalk walk(body, visit);
  if (attribute_name == "AnnotationDefault") return walk.value(0);
  if (attribute_name.ends_with("ParameterAnnotations")) return walk.parameters();
  walk.annotations(attribute_name.ends_with("TypeAnnotations"));
}

}  // namespace ijen
