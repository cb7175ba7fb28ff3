// Library methods whose work a vector routine does, and native mathematics without the JNI transition.

#include "optimizer/intrinsics.h"
#include "optimizer/types.h"
#include "runtime/engine.h"
#include "runtime/leaf_routines.h"

namespace ijen::ir {
namespace {

// The memory that a routine writes is that of the last array among its arguments.
enum class Effect : uint8_t { Reads, Writes };

Kind last_array_kind(const Method& method) {
  Kind kind = Kind::Void;
  for (std::string_view type : Parameters(method.descriptor())) {
    if (type.front() == '[') kind = kind_of(type.substr(1));
  }
  return kind;
}

Node* add_leaf_call(const IntrinsicCall& call, Op op, Rep rep, const void* function, Alias alias) {
  Node* node = call.graph.new_node(op, rep, call.invocation.arguments);
  node->leaf = call.graph.arena.make<LeafFunction>(LeafFunction{call.invocation.target->name(), function});
  node->access.alias = alias;
  return call.builder.add(node);
}

template <auto kRoutine, Effect kEffect = Effect::Reads>
bool routine(const IntrinsicCall& call) {
  if (call.parser.saw(Surprise::WrongValue)) return false;
  Alias written =
      kEffect == Effect::Writes ? alias::of_array(last_array_kind(*call.invocation.target)) : alias::kThread;
  Node* result = add_leaf_call(call, Op::CallLeaf, Rep::Int, reinterpret_cast<const void*>(kRoutine), written);
  call.parser.guard({Condition::NotEqual, result, call.graph.int_constant(leaf::kDeclined)}, Surprise::WrongValue);
  return call.give(call.invocation.result == Kind::Void ? nullptr : result);
}

bool equals(const IntrinsicCall& call) {
  Node* result =
      add_leaf_call(call, Op::CallLeaf, Rep::Int, reinterpret_cast<const void*>(&leaf::arrays_equal), alias::kThread);
  result->type = type_of_kind(Kind::Boolean);
  return call.give(result);
}

// The library's function ignores its JNIEnv and its class, and those are not in floating-point registers. Calling the
// very same function gives the same result in every tier.
bool native_function(const IntrinsicCall& call) {
  const Method& target = *call.invocation.target;
  void* function = target.kind == MethodKind::Native ? engine.native_function(target) : nullptr;
  return function != nullptr && call.give(add_leaf_call(call, Op::CallPure, Rep::Double, function, alias::kThread));
}

constexpr std::string_view kLatin1 = "java/lang/StringLatin1", kUtf16 = "java/lang/StringUTF16";
constexpr std::string_view kCoding = "java/lang/StringCoding", kArrays = "java/util/Arrays";

constexpr Intrinsic kIntrinsics[] = {
    {kLatin1, "equals", "", equals},
    {kLatin1, "compareTo", "([B[B)", routine<leaf::compare_latin1>},
    {kLatin1, "hashCode", "", routine<leaf::hash_latin1>},
    {kLatin1, "indexOfChar", "", routine<leaf::find_latin1_character>},
    {kLatin1, "indexOf", "([BI[BII)", routine<leaf::find_latin1>},
    {kLatin1, "inflate", "([BI[", routine<leaf::inflate, Effect::Writes>},
    {kUtf16, "equals", "", equals},
    {kUtf16, "compareTo", "([B[B)", routine<leaf::compare_utf16>},
    {kUtf16, "indexOfChar", "", routine<leaf::find_utf16_character>},
    {kUtf16, "getChars", "([BII[CI)", routine<leaf::copy_utf16, Effect::Writes>},
    {kUtf16, "compress", "([CI[B", routine<leaf::compress, Effect::Writes>},
    {kUtf16, "compress", "([BI[B", routine<leaf::compress, Effect::Writes>},
    {kCoding, "hasNegatives", "", routine<leaf::has_negatives>},
    {kCoding, "implEncodeISOArray", "", routine<leaf::encode_latin1, Effect::Writes>},
    {kCoding, "implEncodeAsciiArray", "", routine<leaf::encode_ascii, Effect::Writes>},
    {"sun/nio/cs/ISO_8859_1$Encoder", "implEncodeISOArray", "", routine<leaf::encode_latin1, Effect::Writes>},
    {"jdk/internal/util/ArraysSupport", "vectorizedMismatch", "", routine<leaf::mismatch>},
    {kArrays, "equals", "([B[B)", equals},
    {kArrays, "equals", "([C[C)", equals},
    {kArrays, "equals", "([I[I)", equals},
    {kArrays, "equals", "([J[J)", equals},
    {kArrays, "fill", "([BB)", routine<leaf::fill, Effect::Writes>},
    {kArrays, "fill", "([ZZ)", routine<leaf::fill, Effect::Writes>},
    {kArrays, "fill", "([CC)", routine<leaf::fill, Effect::Writes>},
    {kArrays, "fill", "([SS)", routine<leaf::fill, Effect::Writes>},
    {kArrays, "fill", "([II)", routine<leaf::fill, Effect::Writes>},
    {kArrays, "fill", "([JJ)", routine<leaf::fill, Effect::Writes>},
    {kArrays, "fill", "([BIIB)", routine<leaf::fill_range, Effect::Writes>},
    {kArrays, "fill", "([ZIIZ)", routine<leaf::fill_range, Effect::Writes>},
    {kArrays, "fill", "([CIIC)", routine<leaf::fill_range, Effect::Writes>},
    {kArrays, "fill", "([SIIS)", routine<leaf::fill_range, Effect::Writes>},
    {kArrays, "fill", "([IIII)", routine<leaf::fill_range, Effect::Writes>},
    {kArrays, "fill", "([JIIJ)", routine<leaf::fill_range, Effect::Writes>},
    {"java/lang/StrictMath", "*", "(D)D", native_function},
    {"java/lang/StrictMath", "*", "(DD)D", native_function},
};

}  // namespace

std::span<const Intrinsic> leaf_intrinsics() { return kIntrinsics; }

}  // namespace ijen::ir
