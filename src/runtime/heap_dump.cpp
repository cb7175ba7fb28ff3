#include "runtime/heap_dump.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <unordered_map>
#include <vector>

#include "base/options.h"
#include "base/text.h"
#include "heap/heap.h"
#include "heap/mirrors.h"
#include "heap/pins.h"
#include "heap/references.h"
#include "runtime/class_loader.h"
#include "runtime/collection.h"
#include "runtime/known.h"
#include "runtime/mirror.h"
#include "runtime/safepoint.h"
#include "runtime/stack_trace.h"

namespace ijen {
namespace {

enum class Record : uint8_t { Text = 1, LoadClass, Frame = 4, Trace, Segment = 0x1C, End = 0x2C };
enum class Item : uint8_t {
  GlobalRoot = 1,
  FrameRoot = 3,
  ClassRoot = 5,
  ThreadRoot = 8,
  Class = 0x20,
  Instance,
  ObjectArray,
  PrimitiveArray,
  OtherRoot = 0xFF,
};

// By Kind.
constexpr uint8_t kTypeCodes[] = {4, 8, 5, 9, 10, 6, 11, 7, 2};
constexpr uint32_t kIdBytes = 8, kEmptyTrace = 1, kUnknownFrame = UINT32_MAX;
// A record's length has 32 bits. Longer arrays are cut short, as every writer of the format must do.
constexpr size_t kSegmentBytes = 64 * kMegabyte, kLongestArrayBytes = UINT32_MAX - 2 * kSegmentBytes;

constexpr size_t bytes_of(Kind kind) { return kind == Kind::Reference ? kIdBytes : size_t{1} << size_shift(kind); }

// Big-endian numbers in records. An object's id is its address.
class Output {
 public:
  explicit Output(int file) : file_(file) {}

  template <class... Values>
  void put(Values... values) {
    (put_one(values), ...);
  }
  void put_text(std::string_view text) { buffer_ += text; }

  void put_value(Kind kind, const uint8_t* place) {
    if (kind == Kind::Reference) return put(*reinterpret_cast<const Ref*>(place));
    for (size_t i = bytes_of(kind); i-- > 0;) buffer_ += static_cast<char>(place[i]);
    if (buffer_.size() >= kMegabyte) flush();
  }

  void begin(Record record) {
    end_record();
    put(record, uint32_t{0}, uint32_t{0});
    record_start_ = position();
  }

  void begin(Item item) {
    if (position() - record_start_ > kSegmentBytes) begin(Record::Segment);
    put(item);
  }

  // Returns zero or an errno.
  int finish() {
    begin(Record::End);
    flush();
    return error_;
  }

 private:
  size_t position() const { return flushed_ + buffer_.size(); }

  template <class T>
  void put_one(T value) {
    if constexpr (std::is_same_v<T, Ref>) {
      put(uint64_t{address_of(value)});
    } else {
      for (size_t i = sizeof value; i-- > 0;) buffer_ += static_cast<char>(static_cast<uint64_t>(value) >> 8 * i);
      if (buffer_.size() >= kMegabyte) flush();
    }
  }

  void end_record() {
    if (record_start_ == 0) return;
    uint32_t length = __builtin_bswap32(position() - record_start_);
    std::string_view bytes(reinterpret_cast<const char*>(&length), sizeof length);
    size_t place = record_start_ - sizeof length;
    if (place >= flushed_) {
      buffer_.replace(place - flushed_, bytes.size(), bytes);
    } else {
      write_at(place, bytes);
    }
  }

  void flush() {
    write_at(flushed_, buffer_);
    flushed_ += buffer_.size();
    buffer_.clear();
  }

  void write_at(size_t place, std::string_view bytes) {
    while (error_ == 0 && !bytes.empty()) {
      ssize_t written = pwrite(file_, bytes.data(), bytes.size(), static_cast<off_t>(place));
      if (written < 0 && errno != EINTR) error_ = errno;
      place += std::max<ssize_t>(written, 0);
      bytes.remove_prefix(std::max<ssize_t>(written, 0));
    }
  }

  int file_, error_ = 0;
  std::string buffer_;
  size_t flushed_ = 0, record_start_ = 0;
};

template <class Visit>
void for_each_field(const Class& type, bool statics, const Visit& visit) {
  for (const Field& field : type.fields) {
    if (field.is_static() == statics && !field.is_hidden()) visit(field);
  }
}

class HeapDump {
 public:
  explicit HeapDump(int file) : out_(file) {
    for_each_mirror([&](Ref mirror) {
      const Class& type = class_of_mirror(mirror);
      (type.is_primitive() ? primitives_ : classes_).push_back(&type);
    });
    for_each_thread([&](Thread& thread) { threads_.push_back(&thread); });
  }

  int write() {
    out_.put_text({"JAVA PROFILE 1.0.2", sizeof "JAVA PROFILE 1.0.2"});
    out_.put(kIdBytes, wall_clock_nanoseconds() / 1'000'000);
    for (const Class* type : classes_) declare_class(*type);
    out_.begin(Record::Trace);
    out_.put(kEmptyTrace, uint32_t{0}, uint32_t{0});
    for (uint32_t i = 0; i < threads_.size(); ++i) write_trace(*threads_[i], i + 1);

    out_.begin(Record::Segment);
    for (const Class* type : classes_) write_class(*type);
    for (const Class* type : primitives_) write_object(type->mirror);
    for_each_old_object([&](Ref object) { write_object(object); });
    for (const StrandedArray& array : stranded_arrays()) write_object(object_at(array.start));
    write_roots();
    return out_.finish();
  }

 private:
  static uint32_t serial_of(const Class& type) { return low_address(&type) / kClassAlignment; }

  // The first use of a text writes its record, so it must come between records.
  uint64_t id_of(std::string_view text) {
    auto [entry, is_new] = texts_.try_emplace(text, texts_.size() + 1);
    if (is_new) {
      out_.begin(Record::Text);
      out_.put(entry->second);
      out_.put_text(text);
    }
    return entry->second;
  }

  void declare_class(const Class& type) {
    for (const Field& field : type.fields) id_of(field.name());
    uint64_t name = id_of(type.name);
    out_.begin(Record::LoadClass);
    out_.put(serial_of(type), type.mirror, kEmptyTrace, name);
  }

  void write_trace(const Thread& thread, uint32_t serial) {
    constexpr int32_t kNativeLine = -3;
    uint64_t first = frames_ + 1;
    for (auto [method, bci] : thread_frames(thread)) {
      const ClassFile& file = *method->origin().file;
      Bytes source = file.attribute("SourceFile");
      uint64_t name = id_of(method->name()), descriptor = id_of(method->descriptor());
      uint64_t file_name = id_of(source.size() == 2 ? file.utf8(read_u16(source.data())) : "Unknown Source");
      int32_t line = method->kind == MethodKind::Bytecode ? file.line_number(method->code(), bci) : kNativeLine;
      out_.begin(Record::Frame);
      out_.put(++frames_, name, descriptor, file_name, serial_of(*method->holder), line);
    }
    out_.begin(Record::Trace);
    out_.put(kEmptyTrace + serial, serial, static_cast<uint32_t>(frames_ + 1 - first));
    for (uint64_t frame = first; frame <= frames_; ++frame) out_.put(frame);
  }

  static uint32_t instance_bytes(const Class& type) {
    uint32_t bytes = type.super != nullptr ? instance_bytes(*type.super) : 0;
    for_each_field(type, false, [&](const Field& field) { bytes += bytes_of(field.kind); });
    return bytes;
  }

  void write_class(const Class& type) {
    out_.begin(Item::Class);
    out_.put(type.mirror, kEmptyTrace, type.super != nullptr ? type.super->mirror : Ref(), type.loader->java_loader(),
             Ref(), protection_domain_of(type), Ref(), Ref(), instance_bytes(type), uint16_t{0});
    for (bool statics : {true, false}) {
      uint16_t count = 0;
      for_each_field(type, statics, [&](const Field&) { ++count; });
      out_.put(count);
      for_each_field(type, statics, [&](const Field& field) {
        out_.put(id_of(field.name()), kTypeCodes[static_cast<int>(field.kind)]);
        if (statics) out_.put_value(field.kind, type.mirror.field<uint8_t>(field.offset));
      });
    }
  }

  void write_object(Ref object) {
    const Class& type = class_of(object);
    if (type.is_array()) return write_array(object, type);
    out_.begin(Item::Instance);
    out_.put(object, kEmptyTrace, type.mirror, instance_bytes(type));
    for (const Class* holder = &type; holder != nullptr; holder = holder->super) {
      for_each_field(*holder, false,
                     [&](const Field& field) { out_.put_value(field.kind, object.field<uint8_t>(field.offset)); });
    }
  }

  void write_array(Ref array, const Class& type) {
    Kind kind = type.component->kind;
    auto length = static_cast<uint32_t>(std::min<size_t>(array.length(), kLongestArrayBytes / bytes_of(kind)));
    out_.begin(kind == Kind::Reference ? Item::ObjectArray : Item::PrimitiveArray);
    out_.put(array, kEmptyTrace, length);
    if (kind == Kind::Reference) {
      out_.put(type.mirror);
    } else {
      out_.put(kTypeCodes[static_cast<int>(kind)]);
    }
    for (size_t i = 0; i < length; ++i) out_.put_value(kind, array.elements<uint8_t>() + (i << type.element_shift));
  }

  void write_roots() {
    auto root = [&](Item item, Ref object, auto... details) {
      if (!object) return;
      out_.begin(item);
      out_.put(object, details...);
    };
    for (uint32_t serial = 1; serial <= threads_.size(); ++serial) {
      Thread& thread = *threads_[serial - 1];
      root(Item::ThreadRoot, thread.java_thread, serial, kEmptyTrace + serial);
      thread.visit_roots([&](Ref& slot) {
        if (!thread.java_thread) return root(Item::OtherRoot, slot);
        root(Item::FrameRoot, slot, serial, kUnknownFrame);
      });
    }
    visit_global_roots([&](Ref& slot) { root(Item::GlobalRoot, slot, Ref()); });
    MetaArena::visit_lasting_roots([&](Ref& slot) { root(Item::OtherRoot, slot); });
    root(Item::OtherRoot, pending_references);
    for (const Class* type : classes_) {
      if (type->lifetime == nullptr) root(Item::ClassRoot, type->mirror);
    }
  }

  Output out_;
  std::vector<const Class*> classes_, primitives_;
  std::vector<Thread*> threads_;
  std::unordered_map<std::string_view, uint64_t> texts_;
  uint64_t frames_ = 0;
};

}  // namespace

int dump_heap(Thread& thread, const std::string& path) {
  // A dump holds everything that the program knows, so only its user may read it.
  int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return errno;
  int error = 0;
  with_world_stopped(thread, [&] {
    collect_garbage(thread);
    error = HeapDump(file).write();
  });
  return close(file) != 0 && error == 0 ? errno : error;
}

void dump_heap_for_error(Thread& thread, const std::string& error) {
  static std::atomic<bool> has_dumped{false};
  if (has_dumped.exchange(true)) return;
  std::string path = options.heap_dump_path.empty() ? "." : options.heap_dump_path;
  struct stat status;
  if (stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) {
    path = concat(options.heap_dump_path.empty() ? "" : path + '/', "java_pid", getpid(), ".hprof");
  }
  dprintf(STDOUT_FILENO, "%s\nDumping heap to %s ...\n", error.c_str(), path.c_str());
  int64_t start = monotonic_nanoseconds();
  if (int failure = dump_heap(thread, path); failure != 0) {
    dprintf(STDOUT_FILENO, "Unable to create %s: %s\n", path.c_str(), std::strerror(failure));
  } else if (stat(path.c_str(), &status) == 0) {
    dprintf(STDOUT_FILENO, "Heap dump file created [%ld bytes in %.3f secs]\n", status.st_size,
            static_cast<double>(monotonic_nanoseconds() - start) / 1e9);
  }
}

}  // namespace ijen
