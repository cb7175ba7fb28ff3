#include "runtime/thread_report.h"

#include "base/bits.h"
#include "base/text.h"
#include "runtime/blocking.h"
#include "runtime/known.h"
#include "runtime/stack_trace.h"
#include "runtime/stack_view.h"

namespace ijen {
namespace {

constinit KnownField thread_id{"java/lang/Thread", "tid"};

const char* status_name(ThreadStatus status) {
  switch (status) {
    case ThreadStatus::New: return "NEW";
    case ThreadStatus::Terminated: return "TERMINATED";
    case ThreadStatus::Runnable: return "RUNNABLE";
    case ThreadStatus::Sleeping: return "TIMED_WAITING (sleeping)";
    case ThreadStatus::Waiting: return "WAITING (on object monitor)";
    case ThreadStatus::TimedWaiting: return "TIMED_WAITING (on object monitor)";
    case ThreadStatus::Parked: return "WAITING (parking)";
    case ThreadStatus::TimedParked: return "TIMED_WAITING (parking)";
    case ThreadStatus::Blocked: return "BLOCKED (on object monitor)";
  }
  return "UNKNOWN";
}

std::string describe_lock(const char* verb, Ref object) {
  return concat("\t- ", verb, " <", object.bits(), "> (a ", class_of(object).java_name(), ")\n");
}

std::string describe_stack(const StackView& view, ThreadStatus status) {
  std::string text;
  for (JavaFrame frame : view.frames()) text += concat("\tat ", describe_position(frame), "\n");
  if (Ref awaited = view.awaited_monitor()) {
    text += describe_lock(status == ThreadStatus::Blocked ? "waiting to lock" : "waiting on", awaited);
  }
  for (OwnedMonitor monitor : view.monitors()) text += describe_lock("locked", monitor.object);
  return text;
}

}  // namespace

std::string describe_position(JavaFrame frame) {
  const Method& method = *frame.method;
  if (method.kind != MethodKind::Bytecode) return concat(method.qualified_name(), "(Native Method)");
  const ClassFile& file = *method.origin().file;
  Bytes source = file.attribute("SourceFile");
  if (source.size() != 2) return concat(method.qualified_name(), "(Unknown Source)");
  int line = file.line_number(method.code(), frame.bci == kEntryBci ? 0 : frame.bci);
  return concat(method.qualified_name(), "(", file.utf8(read_u16(source.data())), line < 0 ? "" : concat(":", line),
                ")");
}

std::string describe_stopped_thread(const Thread& thread) {
  ThreadStatus status = status_of(thread.java_thread);
  std::string text = concat("   java.lang.Thread.State: ", status_name(status), "\n");
  text += describe_stack(StackView::of_platform_thread(thread), status);
  if (carried_entry(thread) == nullptr) return text;
  return concat(text, "   Mounted virtual thread #", thread_id.get<int64_t>(thread.current_thread), "\n",
                describe_stack(StackView(thread), status));
}

}  // namespace ijen
