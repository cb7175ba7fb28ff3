#include "runtime/stack_trace.h"

#include "base/options.h"
#include "base/text.h"
#include "runtime/allocation.h"
#include "runtime/class_loader.h"
#include "runtime/direct_accessors.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"
#include "runtime/module.h"
#include "runtime/optimized_code.h"
#include "runtime/stack_view.h"
#include "runtime/strings.h"

namespace ijen {
namespace {

constinit KnownField throwable_backtrace{"java/lang/Throwable", "backtrace"};
constinit KnownField throwable_depth{"java/lang/Throwable", "depth"};
constinit KnownField class_name{"java/lang/Class", "name"};
constinit KnownField loader_name{"java/lang/ClassLoader", "name"};

constexpr std::string_view kElement = "java/lang/StackTraceElement";
constinit KnownClass element_class{kElement};
constinit KnownField element_class_object{kElement, "declaringClassObject"};
constinit KnownField element_loader_name{kElement, "classLoaderName"};
constinit KnownField element_module_name{kElement, "moduleName"};
constinit KnownField element_module_version{kElement, "moduleVersion"};
constinit KnownField element_class_name{kElement, "declaringClass"};
constinit KnownField element_method_name{kElement, "methodName"};
constinit KnownField element_file_name{kElement, "fileName"};
constinit KnownField element_line{kElement, "lineNumber"};

constexpr int kNativeLine = -2;
constexpr int kReservedEntries = 64;

// One physical frame: a Method and a bytecode index, or a Scope.
struct TraceEntry {
  static constexpr int32_t kIsScope = INT32_MIN;

  uint32_t address;
  int32_t bci;

  static TraceEntry of(const Scope* scope) { return {low_address(scope), kIsScope}; }
  static TraceEntry of(JavaFrame frame) { return {low_address(frame.method), frame.bci}; }
  static TraceEntry of(const Frame& frame) {
    return frame.kind() == FrameKind::Optimized ? of(frame.site().scope.get()) : of(position_of(frame));
  }

  explicit operator bool() const { return address != 0; }
  const Scope* scope() const { return bci == kIsScope ? from_low_address<const Scope>(address) : nullptr; }
  Method& method() const { return scope() != nullptr ? *scope()->method : *from_low_address<Method>(address); }
  JavaFrame newest_frame() const {
    int index = scope() != nullptr ? scope()->bci : bci;
    return {&method(), index == kEntryBci ? 0 : index};
  }
  int visible_frames() const {
    return scope() != nullptr ? scope()->visible_frames : is_visible_frame(method()) ? 1 : 0;
  }
  // The frames that the newest was inlined into.
  TraceEntry rest() const { return scope() != nullptr ? of(scope()->caller.get()) : TraceEntry{}; }
};

// Recognises the frames that make a throwable, which its trace leaves out: fillInStackTrace, then constructors.
class MakingFrames {
 public:
  explicit MakingFrames(const Class& throwable) : throwable_(throwable) {}

  bool done() const { return stage_ == Stage::Done; }
  bool skip(const Method& method) {
    if (throwable_.is_subtype_of(*method.holder)) {
      std::string_view name = method.name();
      if (stage_ == Stage::Filling && name == "fillInStackTrace") return true;
      stage_ = Stage::Constructing;
      if (name == "<init>") return true;
    }
    stage_ = Stage::Done;
    return false;
  }

 private:
  enum class Stage : uint8_t { Filling, Constructing, Done };

  const Class& throwable_;
  Stage stage_ = Stage::Filling;
};

struct Capture {
  int entries = 0;
  int depth = 0;  // Visible frames among the entries that were stored.
};

// Counts every entry that the trace needs, and stores those that fit.
Capture capture(const Thread& thread, const Class& throwable, std::span<TraceEntry> out) {
  const int limit = options.max_stack_trace_depth > 0 ? options.max_stack_trace_depth : INT32_MAX;
  MakingFrames making(throwable);
  Capture result;
  int depth = 0;
  StackView(thread).for_each_frame([&](const Frame& frame) {
    TraceEntry entry = TraceEntry::of(frame);
    while (!making.done() && making.skip(entry.method())) {
      entry = entry.rest();
      if (!entry) return true;
    }
    int visible = entry.visible_frames();
    if (visible == 0 && result.entries > 0) return true;  // The first stays, for has_hidden_top_frame.
    depth += visible;
    if (static_cast<size_t>(result.entries) < out.size()) {
      out[result.entries] = entry;
      result.depth = depth;
    }
    ++result.entries;
    return depth < limit;
  });
  if (result.depth > limit) result.depth = limit;
  return result;
}

std::span<TraceEntry> entries_of(Ref backtrace) {
  if (!backtrace) return {};
  return {backtrace.elements<TraceEntry>(), static_cast<size_t>(backtrace.length())};
}

std::string_view source_file(const Class& type) {
  Bytes attribute = type.file->attribute("SourceFile");
  return attribute.data() != nullptr ? type.file->utf8(read_u16(attribute.data())) : std::string_view();
}

int line_of(JavaFrame frame) {
  if (frame.method->kind != MethodKind::Bytecode) return kNativeLine;
  return frame.method->origin().file->line_number(frame.method->code(), frame.bci);
}

Result<void> set_text(Thread& thread, Handle element, KnownField& field, std::string_view text) {
  if (text.empty()) return {};
  Ref string = TRY(intern_string(thread, text));
  field.set(element.get(), string);
  return {};
}

}  // namespace

void fill_in_stack_trace(Thread& thread, Handle throwable) {
  TraceEntry buffer[192];
  const Class& type = class_of(throwable.get());
  Capture captured = capture(thread, type, buffer);
  Result<Ref> allocated = new_primitive_array(thread, Kind::Long, captured.entries);
  Ref backtrace;
  if (!allocated.ok()) {
    take_exception(thread);
    captured = {};
  } else {
    backtrace = allocated.value();
    if (static_cast<size_t>(captured.entries) <= std::size(buffer)) {
      std::memcpy(backtrace.elements<TraceEntry>(), buffer, captured.entries * sizeof(TraceEntry));
    } else {
      captured = capture(thread, type, entries_of(backtrace));
    }
  }
  throwable_backtrace.set(throwable.get(), backtrace);
  throwable_depth.set<int32_t>(throwable.get(), captured.depth);
}

Result<void> reserve_stack_trace(Thread& thread, Handle throwable) {
  Ref backtrace = TRY(new_primitive_array(thread, Kind::Long, kReservedEntries));
  throwable_backtrace.set(throwable.get(), backtrace);
  return {};
}

void fill_in_reserved_stack_trace(const Thread& thread, Ref throwable) {
  Capture captured = capture(thread, class_of(throwable), entries_of(throwable_backtrace.get(throwable)));
  throwable_depth.set<int32_t>(throwable, captured.depth);
}

std::vector<JavaFrame> frames_of_throwable(Ref throwable) {
  return frames_of_backtrace(throwable_backtrace.get(throwable), throwable_depth.get<int32_t>(throwable));
}

std::vector<JavaFrame> frames_of_backtrace(Ref backtrace, size_t depth) {
  std::vector<JavaFrame> frames;
  frames.reserve(depth);
  for (TraceEntry entry : entries_of(backtrace)) {
    for (; entry && frames.size() < depth; entry = entry.rest()) {
      if (is_visible_frame(entry.method())) {
        frames.push_back(direct_accessors::as_in_library(entry.newest_frame(), frames.empty()));
      }
    }
  }
  return frames;
}

void for_each_traced_class(Ref throwable, FunctionRef<void(const Class&)> visit) {
  for (TraceEntry entry : entries_of(throwable_backtrace.get(throwable))) {
    for (; entry; entry = entry.rest()) visit(*entry.method().holder);
  }
}

bool has_hidden_top_frame(Ref throwable) {
  std::span<TraceEntry> entries = entries_of(throwable_backtrace.get(throwable));
  return !entries.empty() && entries.front() && !is_visible_frame(entries.front().method());
}

std::vector<JavaFrame> thread_frames(const Thread& target, size_t limit) { return StackView(target).frames(limit); }

Result<Ref> new_stack_trace(Thread& thread, std::span<const JavaFrame> frames) {
  Class* type = TRY(element_class.initialized(thread));
  Root trace(thread, TRY(new_object_array(thread, *type, static_cast<int32_t>(frames.size()))));
  for (size_t i = 0; i < frames.size(); ++i) {
    Root element(thread, TRY(new_instance(thread, *type)));
    TRY(describe_frame(thread, element, frames[i]));
    trace->set_element(i, element.get());
  }
  return trace.get();
}

Result<void> describe_frame(Thread& thread, Handle element, JavaFrame frame) {
  Class& holder = *frame.method->holder;
  Ref name = TRY(class_name_string(thread, holder));
  element_class_name.set(element.get(), name);
  element_class_object.set(element.get(), holder.mirror);
  element_line.set<int32_t>(element.get(), line_of(frame));
  if (Ref loader = holder.loader->java_loader()) element_loader_name.set(element.get(), loader_name.get(loader));
  TRY(set_text(thread, element, element_method_name, frame.method->name()));
  TRY(set_text(thread, element, element_file_name, source_file(frame.method->origin())));
  TRY(set_text(thread, element, element_module_name, holder.module().name));
  return set_text(thread, element, element_module_version, holder.module().version);
}

std::string frame_text(JavaFrame frame) {
  int line = line_of(frame);
  std::string place(source_file(frame.method->origin()));
  if (line == kNativeLine) {
    place = "Native Method";
  } else if (place.empty()) {
    place = "Unknown Source";
  } else if (line >= 0) {
    place += concat(':', line);
  }
  return concat(frame.method->qualified_name(), '(', place, ')');
}

Result<Ref> class_name_string(Thread& thread, Class& type) {
  if (Ref name = class_name.get(type.mirror)) return name;
  Ref name = TRY(intern_string(thread, type.java_name()));
  class_name.set(type.mirror, name);
  return name;
}

}  // namespace ijen
