// The native methods through which the library reads class files, so that the start-up cache can spare it the
// work: those that inflate a class from a jar, and the one that maps the module image.
#include <zlib.h>

#include <cstring>
#include <memory>
#include <unordered_map>

#include "base/hash.h"
#include "base/options.h"
#include "cache/cache.h"
#include "jdk/builtins.h"
#include "jdk/entry.h"
#include "jdk/jni/binding.h"
#include "jdk/jni/direct_buffers.h"
#include "runtime/boot_path.h"
#include "runtime/exceptions.h"
#include "runtime/frame.h"
#include "runtime/lasting.h"
#include "runtime/strings.h"

namespace ijen {
namespace {

// ZipFile hands an entry over in one piece, or else in pieces of this size.
constexpr size_t kPieceBytes = 8192;
constexpr size_t kLargestRememberedBytes = 8 * kMegabyte;
constexpr uint8_t kClassMagic[] = {0xCA, 0xFE, 0xBA, 0xBE};

// Stands in for zlib while ZipFile reads one entry that holds a class. A class is known by all of its deflated bytes,
// so it takes those in before it gives anything out. Only ZipFile's own inflaters come here, and no program can ask
// them how far they have got.
class ClassInflation {
 public:
  ClassInflation() = default;
  ClassInflation(const ClassInflation&) = delete;
  ClassInflation& operator=(const ClassInflation&) = delete;
  ~ClassInflation() { inflateEnd(&stream_); }

  // Whether the entry that starts with these bytes is a class.
  bool begin(Bytes input) {
    if (input.size() != kPieceBytes && find(input)) return true;
    uint8_t magic[sizeof kClassMagic] = {};
    if (inflateInit2(&stream_, -MAX_WBITS) != Z_OK) return false;
    run_zlib(input, magic);
    return std::memcmp(magic, kClassMagic, sizeof magic) == 0 && inflateReset(&stream_) == Z_OK;
  }

  // Takes all of the input. Gives how much output there is, or -1 if the data is bad.
  int32_t step(Bytes input, std::span<uint8_t> output) {
    if (!is_found_) deflated_.insert(deflated_.end(), input.begin(), input.end());
    if (is_gathering_ && !is_found_) {
      if (input.size() == kPieceBytes && deflated_.size() < kLargestRememberedBytes) return 0;
      find(deflated_);
    }
    is_gathering_ = false;
    return is_found_ ? give_found(output) : inflate_gathered(output);
  }

  bool is_finished() const { return is_finished_; }
  const char* complaint() const { return stream_.msg != nullptr ? stream_.msg : "invalid deflated data"; }

 private:
  bool find(Bytes deflated) {
    deflated_hash_ = hash_bytes(deflated.data(), deflated.size());
    hashed_bytes_ = deflated.size();
    return is_found_ = cache::find_inflated_class(deflated_hash_, inflated_);
  }

  int run_zlib(Bytes input, std::span<uint8_t> output) {
    stream_.next_in = const_cast<uint8_t*>(input.data());
    stream_.avail_in = input.size();
    stream_.next_out = output.data();
    stream_.avail_out = output.size();
    return inflate(&stream_, Z_SYNC_FLUSH);
  }

  int32_t give_found(std::span<uint8_t> output) {
    size_t count = std::min(output.size(), inflated_.size() - given_);
    std::memcpy(output.data(), inflated_.data() + given_, count);
    is_finished_ = (given_ += count) == inflated_.size();
    return static_cast<int32_t>(count);
  }

  int32_t inflate_gathered(std::span<uint8_t> output) {
    int status = run_zlib(Bytes(deflated_).subspan(taken_), output);
    if (status != Z_OK && status != Z_BUF_ERROR && status != Z_STREAM_END) return -1;
    taken_ = deflated_.size() - stream_.avail_in;
    if (stream_.avail_in == 0) deflated_.resize(taken_ = 0);
    output = output.first(output.size() - stream_.avail_out);
    if (stream_.total_out <= kLargestRememberedBytes) inflated_.insert(inflated_.end(), output.begin(), output.end());
    is_finished_ = status == Z_STREAM_END;
    if (is_finished_ && inflated_.size() == stream_.total_out && stream_.total_in <= hashed_bytes_)
      cache::inflated_class(deflated_hash_, inflated_);
    return static_cast<int32_t>(output.size());
  }

  z_stream stream_{};
  std::vector<uint8_t> deflated_, inflated_;
  uint64_t deflated_hash_ = 0;
  size_t hashed_bytes_ = 0, taken_ = 0, given_ = 0;
  bool is_gathering_ = true, is_found_ = false, is_finished_ = false;
};

// One of ZipFile's inflaters. The library uses each under a lock.
struct EntryInflater {
  bool has_begun = false;
  std::unique_ptr<ClassInflation> inflation;
};

constinit Mutex inflaters_mutex;

// By the address of the library's own stream.
std::unordered_map<int64_t, EntryInflater>& inflaters() {
  static auto* table = new std::unordered_map<int64_t, EntryInflater>;
  return *table;
}

EntryInflater* find_inflater(Value address) {
  MutexLock lock(inflaters_mutex);
  auto found = inflaters().find(address.as<int64_t>());
  return found != inflaters().end() ? &found->second : nullptr;
}

// A method that calls its JNI function often gets a stub that goes straight there, so a twin makes the calls.
template <NativeHandler kWrapper>
Result<Value> call_library(Thread& thread, Method& method, Arguments arguments) {
  static Method* const twin = [&] {
    auto* copy = method.holder->arena().make<Method>();
    std::memcpy(static_cast<void*>(copy), &method, sizeof method);
    return copy;
  }();
  return call_jni_function(thread, *twin, arguments);
}

bool is_made_by_zip_file(const Thread& thread) {
  bool found = false;
  walk_java_frames(thread, [&](JavaFrame frame) {
    found = frame.method->holder->name == "java/util/zip/ZipFile$CleanableResource";
    return frame.method->holder->name == "java/util/zip/Inflater";
  });
  return found;
}

Result<Value> make_inflater(Thread& thread, Method& method, Arguments arguments) {
  Value address = TRY(call_library<make_inflater>(thread, method, arguments));
  if (startup_cache != nullptr && is_made_by_zip_file(thread)) {
    MutexLock lock(inflaters_mutex);
    inflaters()[address.as<int64_t>()] = {};
  }
  return address;
}

Result<Value> reset_inflater(Thread& thread, Method& method, Arguments arguments) {
  EntryInflater* inflater = find_inflater(arguments[0]);
  if (inflater != nullptr && std::exchange(*inflater, {}).inflation != nullptr) return Value{};
  return call_library<reset_inflater>(thread, method, arguments);
}

Result<Value> end_inflater(Thread& thread, Method& method, Arguments arguments) {
  {
    MutexLock lock(inflaters_mutex);
    inflaters().erase(arguments[0].as<int64_t>());
  }
  return call_library<end_inflater>(thread, method, arguments);
}

// long inflateBytesBytes(long address, byte[] input, int offset, int length, byte[] output, int offset, int length)
Result<Value> inflate_bytes(Thread& thread, Method& method, Arguments arguments) {
  auto range_at = [&](int slot) {
    return std::span(arguments[slot].as<Ref>().elements<uint8_t>() + arguments[slot + 1].as<int32_t>(),
                     arguments[slot + 2].as<int32_t>());
  };
  EntryInflater* inflater = find_inflater(arguments[1]);
  Bytes input = range_at(3);
  if (inflater != nullptr && !inflater->has_begun) {
    if (input.empty()) return Value::of(int64_t{0});
    inflater->has_begun = true;
    inflater->inflation = std::make_unique<ClassInflation>();
    if (!inflater->inflation->begin(input)) inflater->inflation.reset();
  }
  if (inflater == nullptr || inflater->inflation == nullptr)
    return call_library<inflate_bytes>(thread, method, arguments);
  int64_t given = inflater->inflation->step(input, range_at(6));
  if (given < 0) return throw_new(thread, "java/util/zip/DataFormatException", inflater->inflation->complaint());
  return Value::of(std::ssize(input) | given << 31 | int64_t{inflater->inflation->is_finished()} << 62);
}

Result<Ref> map_module_image(Thread& thread, Ref path) {
  Bytes image = module_image();
  if (!path || to_utf8(path) != options.java_home + "/lib/modules" || image.size() > INT32_MAX) return Ref();
  return new_direct_buffer(thread, const_cast<uint8_t*>(image.data()), std::ssize(image));
}

constexpr std::string_view kInflater = "java/util/zip/Inflater";
constexpr Builtin kBuiltins[] = {
    {kInflater, "init", "(Z)J", make_inflater},
    {kInflater, "reset", "(J)V", reset_inflater},
    {kInflater, "end", "(J)V", end_inflater},
    {kInflater, "inflateBytesBytes", "(J[BII[BII)J", inflate_bytes},
    {"jdk/internal/jimage/NativeImageBuffer", "getNativeMap", "", builtin<map_module_image>},
};

}  // namespace

// This makes the library take libjimage for part of the VM. Loading it would bring in the C++ library as well.
JVM_ENTRY jint JNI_OnLoad_jimage(JavaVM* /*vm*/, void* /*reserved*/) { return JNI_VERSION_1_8; }

std::span<const Builtin> class_source_builtins() { return kBuiltins; }

}  // namespace ijen
