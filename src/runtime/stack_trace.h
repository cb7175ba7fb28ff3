#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/options.h"
#include "runtime/frame.h"

// [DESIGN] Stack traces
// Most traces are never read, so capturing one only copies a position for each physical frame into a long[], the
// Throwable's backtrace. A position in optimized code is a Scope, which stands for all the frames inlined there. Names,
// lines and StackTraceElement objects are worked out when someone asks.
namespace ijen {

// Whether traces show the method's frames.
inline bool is_visible_frame(const Method& method) {
  return !method.has_hint(hint::kHidden) || options.show_hidden_frames;
}

// AccessController.executePrivileged, whose arguments the access-control walk reads from its frame. The optimizer
// therefore neither compiles nor inlines it.
inline bool is_privileged_boundary(const Method& method) {
  return method.has_hint(hint::kHidden) && method.holder->name == "java/security/AccessController" &&
         method.name() == "executePrivileged";
}

// Throwable.fillInStackTrace. Leaves the trace empty, and throws nothing, if the heap has no room for it.
void fill_in_stack_trace(Thread& thread, Handle throwable);
// For errors that must be thrown on a full heap: the first makes room ahead of time, the second fills it, as far as it
// goes, and never collects.
Result<void> reserve_stack_trace(Thread& thread, Handle throwable);
void fill_in_reserved_stack_trace(const Thread& thread, Ref throwable);
// The visible frames of a backtrace, newest first.
std::vector<JavaFrame> frames_of_throwable(Ref throwable);
std::vector<JavaFrame> frames_of_backtrace(Ref backtrace, size_t depth);
// The classes whose metadata a backtrace points into, perhaps more than once.
void for_each_traced_class(Ref throwable, FunctionRef<void(const Class&)> visit);
// Whether the newest frame at the time of the throw was a hidden one, so that the trace does not start with it.
bool has_hidden_top_frame(Ref throwable);

// The frames of `target`, hidden ones too, newest first. It is the current thread or is stopped. Never collects, so it
// can run inside with_world_stopped; make the elements afterwards.
std::vector<JavaFrame> thread_frames(const Thread& target, size_t limit = SIZE_MAX);
// A StackTraceElement[].
Result<Ref> new_stack_trace(Thread& thread, std::span<const JavaFrame> frames);
Result<void> describe_frame(Thread& thread, Handle stack_trace_element, JavaFrame frame);
// "p.C.m(C.java:12)", for logs and crash reports.
std::string frame_text(JavaFrame frame);

// Class.getName, which the mirror remembers.
Result<Ref> class_name_string(Thread& thread, Class& type);

}  // namespace ijen
