#include "jdk/management/thread_dump.h"

#include <ctime>
#include <map>

#include "base/text.h"
#include "jdk/java_threads.h"
#include "jdk/management/thread_states.h"
#include "jdk/printed.h"
#include "runtime/blocking.h"
#include "runtime/known.h"
#include "runtime/monitor.h"
#include "runtime/safepoint.h"
#include "runtime/stack_trace.h"
#include "runtime/stack_view.h"
#include "runtime/thread_fields.h"

namespace ijen::management {
namespace {

constinit PlatformThreadField priority{"priority"};

struct StatusWords {
  const char *state, *activity;
};

StatusWords words_for(ThreadStatus status) {
  switch (status) {
    case ThreadStatus::New: return {"NEW", "allocated"};
    case ThreadStatus::Terminated: return {"TERMINATED", "zombie"};
    case ThreadStatus::Runnable: return {"RUNNABLE", "runnable"};
    case ThreadStatus::Sleeping: return {"TIMED_WAITING (sleeping)", "waiting on condition"};
    case ThreadStatus::Waiting: return {"WAITING (on object monitor)", "in Object.wait()"};
    case ThreadStatus::TimedWaiting: return {"TIMED_WAITING (on object monitor)", "in Object.wait()"};
    case ThreadStatus::Parked: return {"WAITING (parking)", "waiting on condition"};
    case ThreadStatus::TimedParked: return {"TIMED_WAITING (parking)", "waiting on condition"};
    case ThreadStatus::Blocked: return {"BLOCKED (on object monitor)", "waiting for monitor entry"};
  }
  return {"UNKNOWN", "unknown"};
}

std::string address_of(const void* pointer) { return printed("0x%016lx", reinterpret_cast<uintptr_t>(pointer)); }
std::string quoted_name(Ref java_thread) { return concat('"', java_thread_name(java_thread), '"'); }

std::string type_of(Ref object) {
  const Class& type = class_of(object);
  return concat("a ", type.java_name(), &type == core.class_class ? " for " + class_of_mirror(object).java_name() : "");
}

std::string lock_line(std::string_view verb, Ref object) {
  return concat("\t- ", verb, '<', address_of(object.address()), "> (", type_of(object), ")\n");
}

std::string awaited_line(const StackView& view, Ref java_thread, Ref blocker) {
  Ref monitor = view.awaited_monitor();
  if (!monitor) return blocker ? lock_line("parking to wait for  ", blocker) : "";
  if (status_of(java_thread) == ThreadStatus::Blocked) return lock_line("waiting to lock ", monitor);
  return lock_line("waiting on ", monitor);
}

// `awaited` goes under the newest frame.
std::string describe_frames(const StackView& view, const std::string& awaited) {
  std::vector<OwnedMonitor> locks = view.monitors();
  auto lock = locks.begin();
  std::string text;
  int32_t depth = 0;
  for (JavaFrame frame : view.frames()) {
    text += concat("\tat ", frame_text(frame), '\n', depth == 0 ? awaited : "");
    for (; lock != locks.end() && lock->depth <= depth; ++lock) text += lock_line("locked ", lock->object);
    ++depth;
  }
  return text;
}

std::string stack_of(const Thread& thread) {
  StackView own = StackView::of_platform_thread(thread), mounted(thread);
  if (carried_entry(thread) == nullptr)
    return describe_frames(own, awaited_line(own, thread.java_thread, awaited_object(thread)));
  return concat(describe_frames(own, ""), "   Mounted virtual thread #", id_of(thread.current_thread), '\n',
                describe_frames(mounted, awaited_line(mounted, thread.java_thread, {})));
}

std::string heading_of(const Thread& thread) {
  auto [state, activity] = words_for(status_of(thread.java_thread));
  return concat(quoted_name(thread.java_thread), " #", id_of(thread), thread.keeps_vm_alive ? "" : " daemon",
                printed(" prio=%d os_prio=0 cpu=%.2fms", priority.get<int32_t>(thread.java_thread),
                        static_cast<double>(time_of(thread, true)) / 1e6),
                " tid=", address_of(&thread), printed(" nid=0x%x %s\n", thread.os_id, activity),
                "   java.lang.Thread.State: ", state, '\n');
}

std::string describe_deadlock(const std::vector<Thread*>& cycle) {
  std::string text = concat("\nFound one Java-level deadlock:\n", std::string(29, '='), '\n');
  for (const Thread* thread : cycle) {
    Ref awaited = awaited_object(*thread);
    std::string address = address_of(awaited.address());
    text += concat(quoted_name(thread->java_thread), ":\n  ",
                   awaited_monitor(*thread) ? concat("waiting to lock monitor ", address, " (object ", address, ", ")
                                            : concat("waiting for ownable synchronizer ", address, ", ("),
                   type_of(awaited), "),\n  which is held by ", quoted_name(awaited_owner(*thread)), "\n\n");
  }
  text += concat("Java stack information for the threads listed above:\n", std::string(51, '='), '\n');
  for (const Thread* thread : cycle) text += concat(quoted_name(thread->java_thread), ":\n", stack_of(*thread));
  return text;
}

std::string local_time() {
  char text[32];
  time_t now = time(nullptr);
  tm parts{};
  return {text, strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", localtime_r(&now, &parts))};
}

}  // namespace

std::string thread_dump(Thread& thread, bool with_synchronizers) {
  std::string text = concat(local_time(), "\nFull thread dump Ijen (", IJEN_VERSION, "):\n");
  with_world_stopped(thread, [&] {
    std::map<uint32_t, std::string> owned;
    if (with_synchronizers) {
      for_each_owned_synchronizer(thread, [&](Ref lock, Ref owner) { owned[owner.bits()] += lock_line("", lock); });
    }
    for (const Thread* each : live_threads()) {
      text += concat('\n', heading_of(*each), stack_of(*each));
      const std::string& locks = owned[each->java_thread.bits()];
      if (with_synchronizers)
        text += concat("\n   Locked ownable synchronizers:\n", locks.empty() ? "\t- None\n" : locks);
    }
    std::vector<std::vector<Thread*>> deadlocks = find_deadlocks(false);
    for (const std::vector<Thread*>& cycle : deadlocks) text += describe_deadlock(cycle);
    if (!deadlocks.empty())
      text += concat("\nFound ", deadlocks.size(), deadlocks.size() == 1 ? " deadlock.\n" : " deadlocks.\n");
  });
  return text + '\n';
}

}  // namespace ijen::management
