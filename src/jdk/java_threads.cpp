#include "jdk/java_threads.h"

#include <algorithm>
#include <cstdio>

#include "base/bits.h"
#include "base/options.h"
#include "jdk/jvmti/agents.h"
#include "jdk/native_interface.h"
#include "runtime/allocation.h"
#include "runtime/blocking.h"
#include "runtime/calls.h"
#include "runtime/class_loader.h"
#include "runtime/exceptions.h"
#include "runtime/monitor.h"
#include "runtime/safepoint.h"
#include "runtime/strings.h"
#include "runtime/thread_fields.h"

namespace ijen {
namespace {

constexpr std::string_view kThread = "java/lang/Thread", kGroup = "java/lang/ThreadGroup";
constinit KnownClass thread_class{kThread};
constinit KnownClass group_class{kGroup};
constinit KnownField vm_thread_field{kThread, "eetop"};
constinit KnownField name_field{kThread, "name"};
constinit PlatformThreadField daemon_field{"daemon"};
constinit PlatformThreadField priority_field{"priority"};
constinit PlatformThreadField stack_size_field{"stackSize"};
constinit KnownField stillborn_field{kThread, "stillborn"};
constinit KnownMethod named_constructor{kThread, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V"};
constinit KnownMethod unnamed_constructor{kThread, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V"};
constinit KnownMethod run_method{kThread, "run", "()V"};
constinit KnownMethod exit_method{kThread, "exit", "()V"};
constinit KnownMethod dispatch_uncaught{kThread, "dispatchUncaughtException", "(Ljava/lang/Throwable;)V"};
constinit KnownMethod system_group_constructor{kGroup, "<init>", "()V"};
constinit KnownMethod group_constructor{kGroup, "<init>",
                                        "(Ljava/lang/Void;Ljava/lang/ThreadGroup;Ljava/lang/String;)V"};
constinit KnownMethod full_group_constructor{kGroup, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;IZ)V"};
constinit KnownMethod add_method{kGroup, "add", "(Ljava/lang/Thread;)V"};

constexpr int32_t kNormalPriority = 5, kSystemPriority = 9, kMaxPriority = 10;

Ref* system_group = nullptr;
Ref* main_group = nullptr;

constinit VmMutex census_lock;
ThreadCounts census;
// Falls later than the census, when the thread has woken those who join it.
int threads_keeping_vm_alive = 0;

void count_start(Thread& thread, bool daemon) {
  VmLock lock(thread, census_lock);
  ++census.started;
  census.peak = std::max(census.peak, ++census.live);
  ++(daemon ? census.daemon : threads_keeping_vm_alive);
}

void count_end(Thread& thread, bool daemon) {
  VmLock lock(thread, census_lock);
  --census.live;
  if (daemon) --census.daemon;
}

void let_vm_end(Thread& thread) {
  VmLock lock(thread, census_lock);
  if (--threads_keeping_vm_alive <= 1) census_lock.notify_all();
}

void set_vm_thread(Ref java_thread, Thread* thread) {
  std::atomic_ref(*java_thread.field<Thread*>(vm_thread_field.offset())).store(thread);
}

void bind(Thread& thread, Ref java_thread, bool daemon) {
  thread.java_thread = thread.current_thread = java_thread;
  thread.keeps_vm_alive = !daemon;
  set_status(java_thread, ThreadStatus::Runnable);
  set_vm_thread(java_thread, &thread);
}

void mark_terminated(Thread& thread) {
  count_end(thread, !thread.keeps_vm_alive);
  Root java_thread(thread, thread.java_thread);
  monitor_enter(thread, java_thread);
  set_status(java_thread.get(), ThreadStatus::Terminated);
  set_vm_thread(java_thread.get(), nullptr);
  static_cast<void>(monitor_notify_all(thread, java_thread.get()));
  release_all_locks(thread);
  thread.java_thread = thread.current_thread = {};
  if (thread.keeps_vm_alive) let_vm_end(thread);
}

// The constructor copies the priority of the current thread, which here is the new object itself.
Result<void> construct_current_thread(Thread& thread, std::string_view name, Handle group, bool daemon) {
  Class* type = TRY(thread_class.initialized(thread));
  Root java_thread(thread, TRY(new_instance(thread, *type)));
  priority_field.set(java_thread.get(), kNormalPriority);
  bind(thread, java_thread.get(), daemon);
  count_start(thread, daemon);
  if (name.empty()) {
    TRY(call_method(thread, unnamed_constructor, java_thread, group, Handle()));
  } else {
    Root text(thread, TRY(new_string(thread, name)));
    TRY(call_method(thread, named_constructor, java_thread, group, text));
  }
  daemon_field.set(java_thread.get(), daemon);
  set_status(java_thread.get(), ThreadStatus::Runnable);  // A FieldHolder did not exist until now.
  return {};
}

Result<void> add_to_group(Thread& thread, Handle group, Handle java_thread) {
  if (!jdk_version.has_thread_field_holder()) TRY(call_method(thread, add_method, group, java_thread));
  return {};
}

void report_uncaught_exception(Thread& thread) {
  Root throwable(thread, take_exception(thread));
  Root java_thread(thread, thread.java_thread);
  if (call_method(thread, dispatch_uncaught, java_thread, throwable).ok()) return;
  std::fprintf(stderr, "\nException: %s thrown from the UncaughtExceptionHandler in thread \"%s\"\n",
               class_of(take_exception(thread)).java_name().c_str(), java_thread_name(java_thread.get()).c_str());
}

void run_java_thread(Thread& thread) {
  attach_jni(thread);
  name_os_thread(java_thread_name(thread.java_thread).c_str());
  announce_thread_start(thread);
  if (thread.service != nullptr) {
    thread.service(thread);
  } else if (jdk_version.has_thread_field_holder() || !stillborn_field.get<bool>(thread.java_thread)) {
    Root java_thread(thread, thread.java_thread);
    static_cast<void>(call_virtual(thread, run_method, java_thread));
  }
  end_java_thread(thread);
}

size_t stack_bytes_for(Ref java_thread) {
  constexpr int64_t kLeast = 64 * kKilobyte;
  auto wanted = stack_size_field.get<int64_t>(java_thread);
  return wanted > 0 ? std::max(wanted, kLeast) : default_stack_bytes();
}

Result<void> spawn_java_thread(Thread& thread, Handle java_thread, void (*service)(Thread&)) {
  bool daemon = daemon_field.get<bool>(java_thread.get());
  count_start(thread, daemon);
  auto prepare = [&](Thread& child) {
    child.service = service;
    bind(child, java_thread.get(), daemon);
  };
  if (thread.spawn(stack_bytes_for(java_thread.get()), run_java_thread, prepare)) return {};

  set_vm_thread(java_thread.get(), nullptr);
  set_status(java_thread.get(), ThreadStatus::New);
  count_end(thread, daemon);
  if (!daemon) let_vm_end(thread);
  return throw_new(thread, "java/lang/OutOfMemoryError",
                   "unable to create native thread: possibly out of memory or process/resource limits reached");
}

}  // namespace

size_t default_stack_bytes() { return options.stack_size != 0 ? options.stack_size : kMegabyte; }

Result<void> create_main_thread(Thread& thread) {
  Class* type = TRY(group_class.initialized(thread));
  MetaArena& arena = ClassLoader::boot().arena;
  system_group = arena.new_root(TRY(new_instance(thread, *type)));
  TRY(call_method(thread, system_group_constructor, Handle(system_group)));
  main_group = arena.new_root(TRY(new_instance(thread, *type)));
  Root name(thread, TRY(new_string(thread, "main")));
  if (jdk_version.has_thread_field_holder()) {
    TRY(call_method(thread, full_group_constructor, Handle(main_group), Handle(system_group), name, kMaxPriority,
                    false));
  } else {
    TRY(call_method(thread, group_constructor, Handle(main_group), Handle(), Handle(system_group), name));
  }
  // System.initPhase1 adds it to its group.
  return construct_current_thread(thread, "main", Handle(main_group), false);
}

Result<void> create_attached_thread(Thread& thread, std::string_view name, Handle group, bool daemon) {
  if (!group) group = Handle(main_group);
  if (construct_current_thread(thread, name, group, daemon).ok()) {
    Root java_thread(thread, thread.java_thread);
    if (add_to_group(thread, group, java_thread).ok()) return {};
  }
  if (thread.java_thread) mark_terminated(thread);
  return Thrown{};
}

Result<void> start_system_thread(Thread& thread, std::string_view name, void (*body)(Thread&)) {
  Class* type = TRY(thread_class.initialized(thread));
  Root java_thread(thread, TRY(new_instance(thread, *type)));
  Root text(thread, TRY(new_string(thread, name)));
  TRY(call_method(thread, named_constructor, java_thread, Handle(system_group), text));
  priority_field.set(java_thread.get(), kSystemPriority);
  daemon_field.set(java_thread.get(), true);
  TRY(add_to_group(thread, Handle(system_group), java_thread));
  return spawn_java_thread(thread, java_thread, body);
}

Result<void> start_java_thread(Thread& thread, Handle java_thread) {
  if (status_of(java_thread.get()) != ThreadStatus::New) {
    return throw_new(thread, "java/lang/IllegalThreadStateException");
  }
  return spawn_java_thread(thread, java_thread, nullptr);
}

void stop_java_thread(Thread& thread, Handle java_thread, Handle throwable) {
  with_world_stopped(thread, [&] {
    if (Thread* target = vm_thread_of(java_thread.get())) {
      target->stop_exception = throwable.get();
      wake_for_interrupt(*target);
    } else {
      stillborn_field.set(java_thread.get(), true);
    }
  });
}

void end_java_thread(Thread& thread) {
  if (thread.java_thread) {
    if (thread.exception) report_uncaught_exception(thread);
    static_cast<void>(thread.deliver_stop());
    take_exception(thread);
    {
      Root java_thread(thread, thread.java_thread);
      if (!call_method(thread, exit_method, java_thread).ok()) take_exception(thread);
    }
    announce_thread_end(thread);
    mark_terminated(thread);
  }
  if (thread.jni != nullptr) detach_jni(thread);
  thread.detach();
}

void wait_for_non_daemon_threads(Thread& thread) {
  VmLock lock(thread, census_lock);
  while (threads_keeping_vm_alive > (thread.keeps_vm_alive ? 1 : 0)) census_lock.wait(thread);
}

Thread* vm_thread_of(Ref java_thread) {
  return std::atomic_ref(*java_thread.field<Thread*>(vm_thread_field.offset())).load();
}

bool is_thread_object(Ref object) { return is_instance(object, *thread_class.if_loaded()); }

std::string java_thread_name(Ref java_thread) {
  Ref name = name_field.get(java_thread);
  return name ? to_utf8(name) : std::string();
}

Result<Ref> all_java_threads(Thread& thread) {
  Class* type = TRY(thread_class.load(thread));
  // Threads may start and end while the array is allocated.
  for (int32_t count = thread_counts(thread).live;;) {
    Root array(thread, TRY(new_object_array(thread, *type, count)));
    count = 0;
    with_world_stopped(thread, [&] {
      for_each_thread([&](Thread& other) {
        // A thread that is attaching has no name until its constructor runs.
        if (!other.java_thread || !name_field.get(other.java_thread)) return;
        // The list has the newest thread first.
        if (++count <= array->length()) array->set_element(array->length() - count, other.java_thread);
      });
    });
    if (count == array->length()) return array.get();
  }
}

ThreadCounts thread_counts(Thread& thread) {
  VmLock lock(thread, census_lock);
  return census;
}

void reset_peak_thread_count(Thread& thread) {
  VmLock lock(thread, census_lock);
  census.peak = census.live;
}

}  // namespace ijen
