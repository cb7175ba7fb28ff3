#include "classfile/hints.h"

#include "classfile/reader.h"

namespace ijen {
namespace {

struct HintName {
  std::string_view type;
  uint16_t bit;
};

constexpr HintName kHints[] = {
    {"Ljdk/internal/vm/annotation/ForceInline;", hint::kForceInline},
    {"Ljdk/internal/vm/annotation/IntrinsicCandidate;", hint::kIntrinsicCandidate},
    {"Ljdk/internal/vm/annotation/Stable;", hint::kStable},
    {"Ljdk/internal/vm/annotation/Hidden;", hint::kHidden},
    {"Ljdk/internal/vm/annotation/DontInline;", hint::kDontInline},
    {"Ljdk/internal/vm/annotation/ReservedStackAccess;", hint::kReservedStack},
    {"Ljdk/internal/vm/annotation/Contended;", hint::kContended},
    {"Ljdk/internal/reflect/CallerSensitive;", hint::kCallerSensitive},
    {"Ljava/lang/invoke/LambdaForm$Compiled;", hint::kLambdaForm},
    {"Ljdk/internal/misc/ScopedMemoryAccess$Scoped;", hint::kScoped},
};

constexpr int kMaxNesting = 64;

bool skip_value(Reader& in, int nesting);

bool skip_pairs(Reader& in, int nesting) {
  for (int count = in.u16(); count > 0; --count) {
    if (!in.skip(2) || !skip_value(in, nesting)) return false;
  }
  return true;
}

bool skip_value(Reader& in, int nesting) {
  if (nesting > kMaxNesting) return false;
  switch (in.u8()) {
    case 'e': return in.skip(4);
    case '@': return in.skip(2) && skip_pairs(in, nesting + 1);
    case '[':
      for (int count = in.u16(); count > 0; --count) {
        if (!skip_value(in, nesting + 1)) return false;
      }
      return true;
    default: return in.skip(2);
  }
}

}  // namespace

uint16_t read_hints(const ClassFile& file, Bytes annotations) {
  Reader in(annotations);
  uint16_t hints = 0;
  for (int count = in.u16(); count > 0; --count) {
    PoolIndex type = in.u16();
    if (file.tag(type) != Tag::Utf8) break;
    for (const HintName& name : kHints) hints |= name.type == file.utf8(type) ? name.bit : 0;
    if (!skip_pairs(in, 0)) break;
  }
  return hints;
}

}  // namespace ijen
