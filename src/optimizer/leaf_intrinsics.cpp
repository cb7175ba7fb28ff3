// Library methods whose work a leaf routine does, and native mathematics without the JNI transition.

#include "optimizer/intrinsics.h"
#include "optimizer/types.h"
#include "runtime/engine.h"
#include "runtime/known.h"
#include "runtime/leaf_routines.h"
#include "runtime/math_functions.h"

namespace ijen::ir {
namespace {

// What a routine writes: the elements of one kind, or one of these.
constexpr auto kNothing = Kind::Void;
constexpr auto kLastArray = Kind::Reference;  // Among the method's arguments.
constexpr auto kAnything = Kind::Boolean;
constexpr float kEqualLengths = 0.6F, kFitsOneWord = 0.6F;

Alias written_alias(const Method& method, Kind written) {
  if (written == kNothing) return alias::kThread;
  if (written == kAnything) return alias::kAny;
  Kind last = Kind::Void;
  for (std::string_view type : Parameters(method.descriptor())) {
    if (type.front() == '[') last = kind_of(type.substr(1));
  }
  return alias::of_array(written == kLastArray ? last : written);
}

template <class Function>
Node* add_leaf_call(const IntrinsicCall& call, Op op, Rep rep, Function* function, Kind written = kNothing) {
  Node* node = call.graph.new_node(op, rep, call.invocation.arguments);
  node->leaf = call.graph.arena.make<LeafFunction>(
      LeafFunction{call.invocation.target->name(), reinterpret_cast<const void*>(function)});
  node->access.alias = written_alias(*call.invocation.target, written);
  return call.builder.add(node);
}

// A routine that declines has done nothing, so the interpreter can make the call.
template <auto kRoutine, Kind kWritten = kNothing>
bool routine(const IntrinsicCall& call) {
  if (call.parser.saw(Surprise::WrongValue)) return false;
  Node* result = add_leaf_call(call, Op::CallLeaf, Rep::Int, kRoutine, kWritten);
  Node* declined = call.graph.int_constant(leaf::kDeclined);
  call.parser.guard({Condition::NotEqual, result, declined}, Surprise::WrongValue);
  if (call.builder.is_live()) call.builder.block()->nodes.back()->assumes_failure = true;
  if (call.invocation.result != Kind::Reference)
    return call.give(call.invocation.result == Kind::Void ? nullptr : result);
  // A method that gives an array gives the one that it was handed to fill.
  size_t last = call.invocation.arguments.size() - 1;
  return call.give(call[last]->rep == Rep::Ref ? call[last] : call[last - 1]);
}

template <auto kRoutine>
bool unfailing(const IntrinsicCall& call) {
  return call.give(add_leaf_call(call, Op::CallLeaf, Rep::Int, kRoutine));
}

template <bool (*kIsSupported)(), bool (*kBuild)(const IntrinsicCall&)>
bool where(const IntrinsicCall& call) {
  return kIsSupported() && kBuild(call);
}

bool arrays_equal(const IntrinsicCall& call) {
  Node* result = add_leaf_call(call, Op::CallLeaf, Rep::Int, &leaf::arrays_equal);
  result->type = type_of_kind(Kind::Boolean);
  return call.give(result);
}

// Many texts differ in length, or fit the first word of their array, all of which may be read since objects are
// aligned.
bool texts_equal(const IntrinsicCall& call) {
  GraphBuilder& builder = call.builder;
  call.parser.check_not_null(call[0]);
  call.parser.check_not_null(call[1]);
  Outcomes answers(call.graph.arena);
  Node* length = builder.length_of(call[0]);
  Block* other_length = builder.fork({Condition::Equal, length, builder.length_of(call[1])}, kEqualLengths);
  Block* other_size =
      builder.fork({Condition::Below, builder.binary(Op::Add, length, -1), call.graph.int_constant(8)}, kFitsOneWord);
  auto first_word = [&](Node* text) {
    constexpr Access kWord{
        .offset = kElementsOffset, .alias = alias::of_array(Kind::Byte), .kind = Kind::Long, .is_unsafe = true};
    return builder.load(text, call.graph.int_constant(0), kWord, any_value(Rep::Long));
  };
  Node* difference = builder.binary(Op::Xor, first_word(call[0]), first_word(call[1]));
  Node* within =
      builder.binary(Op::Shl, difference, builder.add(Op::Neg, Rep::Int, {builder.binary(Op::Shl, length, 3)}));
  builder.yield(answers, builder.boolean({Condition::Equal, within, call.graph.integer(Rep::Long, 0)}));
  builder.resume(other_size);
  Node* answer = add_leaf_call(call, Op::CallLeaf, Rep::Int, &leaf::arrays_equal);
  answer->type = type_of_kind(Kind::Boolean);
  builder.yield(answers, answer);
  call.give(builder.merge(answers.span()));
  builder.resume(other_length);
  return call.give_int(0);
}

template <bool (*kBuild)(const IntrinsicCall&)>
bool with_arguments(const IntrinsicCall& call, std::initializer_list<Node*> arguments) {
  Invocation changed = call.invocation;
  changed.arguments = call.graph.arena.copy(std::span(arguments.begin(), arguments.size()));
  return kBuild({call.parser, call.builder, call.graph, changed});
}

// Null if the length has been negative here before.
Node* new_array(const IntrinsicCall& call, Kind element, Node* length) {
  if (call.parser.saw(Surprise::WrongValue)) return nullptr;
  call.parser.guard({Condition::GreaterEqual, length, call.graph.int_constant(0)}, Surprise::WrongValue);
  return call.parser.allocate_array(call.graph.class_constant(primitive_array_class(element)), element, length);
}

// BigInteger.multiply passes no array for the product, unless the library has made one on the way here.
bool multiply_magnitudes(const IntrinsicCall& call) {
  Node* product =
      call[4]->is_zero() ? new_array(call, Kind::Int, call.builder.binary(Op::Add, call[1], call[3])) : call[4];
  return product != nullptr && with_arguments<routine<leaf::multiply_magnitudes, kLastArray>>(
                                   call, {call[0], call[1], call[2], call[3], product});
}

bool characters_to_bytes(const IntrinsicCall& call) {
  Node* bytes = new_array(call, Kind::Byte, call.builder.binary(Op::Shl, call[2], 1));
  Node* end = call.builder.binary(Op::Add, call[1], call[2]);
  return bytes != nullptr && with_arguments<routine<leaf::copy_utf16, Kind::Byte>>(
                                 call, {call[0], call[1], end, bytes, call.graph.int_constant(0)});
}

// The element's class, the offset of the first, and the library's own way to do it are not needed.
bool sort_range(const IntrinsicCall& call) {
  return with_arguments<routine<leaf::sort_range, kAnything>>(call, {call[1], call[3], call[4]});
}

bool partition_range(const IntrinsicCall& call) {
  Node* bounds = new_array(call, Kind::Int, call.graph.int_constant(2));
  return bounds != nullptr && with_arguments<routine<leaf::partition_range, kAnything>>(
                                  call, {call[1], call[3], call[4], call[5], call[6], bounds});
}

bool copy_memory(const IntrinsicCall& call) {
  return with_arguments<routine<leaf::copy_memory, kAnything>>(call, {call[1], call[2], call[3], call[4], call[5]});
}

bool set_memory(const IntrinsicCall& call) {
  return with_arguments<routine<leaf::set_memory, kAnything>>(call, {call[1], call[2], call[3], call[4]});
}

// The receiver and the flag for MIME change nothing.
template <auto kRoutine>
bool base64(const IntrinsicCall& call) {
  return with_arguments<routine<kRoutine, kLastArray>>(call, {call[1], call[2], call[3], call[4], call[5], call[6]});
}

template <auto kFunction>
bool function(const IntrinsicCall& call) {
  return call.give(add_leaf_call(call, Op::CallPure, rep_of(call.invocation.result), kFunction));
}

// The library's function ignores its JNIEnv and its class, and those are not in floating-point registers. Calling the
// very same function gives the same result in every tier.
bool native_function(const IntrinsicCall& call) {
  const Method& target = *call.invocation.target;
  if (target.kind != MethodKind::Native) return false;
  const MathFunction* own = find_math_function(target);
  const void* function = own != nullptr ? own->function : engine.native_function(target);
  return function != nullptr && call.give(add_leaf_call(call, Op::CallPure, Rep::Double, function));
}

constexpr std::string_view kLatin1 = "java/lang/StringLatin1", kUtf16 = "java/lang/StringUTF16";
constexpr std::string_view kCoding = "java/lang/StringCoding", kArrays = "java/util/Arrays";
constexpr std::string_view kCrc32 = "java/util/zip/CRC32", kCrc32c = "java/util/zip/CRC32C";
constexpr std::string_view kAes = "com/sun/crypto/provider/AESCrypt", kBigInteger = "java/math/BigInteger";
constexpr std::string_view kChaining = "com/sun/crypto/provider/CipherBlockChaining";
constexpr std::string_view kStrictMath = "java/lang/StrictMath";
constexpr auto kCiphers = leaf::has_cipher_instructions, kDigests = leaf::has_digest_instructions;

constexpr Intrinsic kIntrinsics[] = {
    {kLatin1, "equals", "", texts_equal},
    {kLatin1, "compareTo", "([B[B)", routine<leaf::compare_latin1>},
    {kLatin1, "hashCode", "", routine<leaf::hash_latin1>},
    {kLatin1, "indexOfChar", "", routine<leaf::find_latin1_character>},
    {kLatin1, "indexOf", "([BI[BII)", routine<leaf::find_latin1>},
    {kLatin1, "inflate", "([BI[", routine<leaf::inflate, kLastArray>},
    {kUtf16, "equals", "", texts_equal},
    {kUtf16, "compareTo", "([B[B)", routine<leaf::compare_utf16>},
    {kUtf16, "indexOfChar", "", routine<leaf::find_utf16_character>},
    {kLatin1, "compareToUTF16", "([B[B)", routine<leaf::compare_latin1_to_utf16>},
    {kUtf16, "indexOfUnsafe", "", routine<leaf::find_utf16>},
    {kUtf16, "indexOfLatin1Unsafe", "", routine<leaf::find_latin1_in_utf16>},
    {kUtf16, "toBytes", "([CII)", characters_to_bytes},
    {kUtf16, "getChars", "([BII[CI)", routine<leaf::copy_utf16, kLastArray>},
    // On JDK 17 a failure gives zero, but its callers only compare the result with the whole count.
    {kUtf16, "compress", "([CI[B", routine<leaf::encode_latin1, kLastArray>},
    {kUtf16, "compress", "([BI[B", routine<leaf::encode_latin1, kLastArray>},
    {kCoding, "hasNegatives", "", routine<leaf::has_negatives>},
    {kCoding, "countPositives", "", routine<leaf::count_positives>},
    {kCoding, "implEncodeISOArray", "", routine<leaf::encode_latin1, kLastArray>},
    {kCoding, "implEncodeAsciiArray", "", routine<leaf::encode_ascii, kLastArray>},
    {"sun/nio/cs/ISO_8859_1$Encoder", "implEncodeISOArray", "", routine<leaf::encode_latin1, kLastArray>},
    {"jdk/internal/util/ArraysSupport", "vectorizedMismatch", "", routine<leaf::mismatch>},
    {"jdk/internal/util/ArraysSupport", "vectorizedHashCode", "", routine<leaf::hash_elements>},
    {kArrays, "equals", "([B[B)", arrays_equal},
    {kArrays, "equals", "([C[C)", arrays_equal},
    {kArrays, "equals", "([I[I)", arrays_equal},
    {kArrays, "equals", "([J[J)", arrays_equal},
    {kArrays, "fill", "([BB)", routine<leaf::fill, kLastArray>},
    {kArrays, "fill", "([ZZ)", routine<leaf::fill, kLastArray>},
    {kArrays, "fill", "([CC)", routine<leaf::fill, kLastArray>},
    {kArrays, "fill", "([SS)", routine<leaf::fill, kLastArray>},
    {kArrays, "fill", "([II)", routine<leaf::fill, kLastArray>},
    {kArrays, "fill", "([JJ)", routine<leaf::fill, kLastArray>},
    {kArrays, "fill", "([BIIB)", routine<leaf::fill_range, kLastArray>},
    {kArrays, "fill", "([ZIIZ)", routine<leaf::fill_range, kLastArray>},
    {kArrays, "fill", "([CIIC)", routine<leaf::fill_range, kLastArray>},
    {kArrays, "fill", "([SIIS)", routine<leaf::fill_range, kLastArray>},
    {kArrays, "fill", "([IIII)", routine<leaf::fill_range, kLastArray>},
    {kArrays, "fill", "([JIIJ)", routine<leaf::fill_range, kLastArray>},
    {"java/util/DualPivotQuicksort", "sort", "(Ljava/lang/Class;", sort_range},
    {"java/util/DualPivotQuicksort", "partition", "(Ljava/lang/Class;", partition_range},
    {"jdk/internal/misc/Unsafe", "copyMemory0", "", copy_memory},
    {"jdk/internal/misc/Unsafe", "setMemory0", "", set_memory},
    {"java/lang/Integer", "compress", "", function<leaf::compress_int>},
    {"java/lang/Integer", "expand", "", function<leaf::expand_int>},
    {"java/lang/Long", "compress", "", function<leaf::compress_long>},
    {"java/lang/Long", "expand", "", function<leaf::expand_long>},
    {kCrc32, "update", "(II)", where<kCiphers, unfailing<leaf::crc32_byte>>},
    {kCrc32, "updateBytes0", "", where<kCiphers, unfailing<leaf::crc32_array>>},
    {kCrc32, "updateByteBuffer0", "", where<kCiphers, unfailing<leaf::crc32_memory>>},
    {kCrc32c, "updateBytes", "", unfailing<leaf::crc32c_array>},
    {kCrc32c, "updateDirectByteBuffer", "", unfailing<leaf::crc32c_memory>},
    {"java/util/zip/Adler32", "updateBytes", "", unfailing<leaf::adler32_array>},
    {"java/util/zip/Adler32", "updateByteBuffer", "", unfailing<leaf::adler32_memory>},
    {"java/util/Base64$Encoder", "encodeBlock", "", base64<leaf::encode_base64>},
    {"java/util/Base64$Decoder", "decodeBlock", "", base64<leaf::decode_base64>},
    {"sun/security/provider/SHA", "implCompress0", "", where<kDigests, routine<leaf::sha1_block, Kind::Int>>},
    {"sun/security/provider/MD5", "implCompress0", "", routine<leaf::md5_block, Kind::Int>},
    {"sun/security/provider/SHA5", "implCompress0", "", routine<leaf::sha512_block, Kind::Long>},
    {"sun/security/provider/SHA2", "implCompress0", "", where<kDigests, routine<leaf::sha256_block, Kind::Int>>},
    {kAes, "implEncryptBlock", "", where<kCiphers, routine<leaf::aes_encrypt, kLastArray>>},
    {kAes, "implDecryptBlock", "", where<kCiphers, routine<leaf::aes_decrypt, kLastArray>>},
    {kChaining, "implEncrypt", "", where<kCiphers, routine<leaf::chained_encrypt, kLastArray>>},
    {kChaining, "implDecrypt", "", where<kCiphers, routine<leaf::chained_decrypt, kLastArray>>},
    {"com/sun/crypto/provider/CounterMode", "implCrypt", "", where<kCiphers, routine<leaf::counter_crypt, kAnything>>},
    {"com/sun/crypto/provider/GHASH", "processBlocks", "", where<kCiphers, routine<leaf::ghash_blocks, kLastArray>>},
    {kBigInteger, "implMultiplyToLen", "", multiply_magnitudes},
    {kBigInteger, "implSquareToLen", "", routine<leaf::square_magnitude, kLastArray>},
    {kBigInteger, "implMontgomeryMultiply", "", routine<leaf::montgomery_multiply, kLastArray>},
    {kBigInteger, "implMontgomerySquare", "", routine<leaf::montgomery_square, kLastArray>},
    {kStrictMath, "asin", "", function<strict_asin>},
    {kStrictMath, "acos", "", function<strict_acos>},
    {kStrictMath, "*", "(D)D", native_function},
    {kStrictMath, "*", "(DD)D", native_function},
    {"java/lang/Math", "*", "(D)D", native_function},
    {"java/lang/Math", "pow", "", native_function},
};

}  // namespace

std::span<const Intrinsic> leaf_intrinsics() { return kIntrinsics; }

}  // namespace ijen::ir
