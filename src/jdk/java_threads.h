#pragma once

#include <string>
#include <string_view>

#include "runtime/thread.h"

// The life of a java.lang.Thread. An OS thread joins the VM with Thread::attach and attach_jni, and then gets its Java
// object here. Every function expects a running thread, not one in a safe region.
namespace ijen {

// Makes the thread groups "system" and "main" and the thread "main". The first Java code but String's runs here.
Result<void> create_main_thread(Thread& thread);
// For JNI's AttachCurrentThread. An empty name gets the usual "Thread-N", and a null group means "main".
Result<void> create_attached_thread(Thread& thread, std::string_view name, Handle group, bool daemon);
// Starts a Java daemon thread in the system group that runs `body`.
Result<void> start_system_thread(Thread& thread, std::string_view name, void (*body)(Thread&));
// Thread.start.
Result<void> start_java_thread(Thread& thread, Handle java_thread);
// Thread.stop.
void stop_java_thread(Thread& thread, Handle java_thread, Handle throwable);

// Reports a pending exception as uncaught, runs Thread.exit, releases the thread's locks, wakes those who join it, and
// calls detach_jni and Thread::detach. It also serves a thread that never got its Java object.
void end_java_thread(Thread& thread);
// Returns when no other non-daemon thread is left. See also stop_world_forever.
void wait_for_non_daemon_threads(Thread& thread);

// Null if it has not started or has ended. The answer stays true only while the world is stopped.
Thread* vm_thread_of(Ref java_thread);
bool is_thread_object(Ref object);
std::string java_thread_name(Ref java_thread);
// A Thread[] of the live threads.
Result<Ref> all_java_threads(Thread& thread);

struct ThreadCounts {
  int live, daemon, peak;
  int64_t started;
};
ThreadCounts thread_counts(Thread& thread);
void reset_peak_thread_count(Thread& thread);

// What a Java thread gets unless it asks for a size: -Xss or the default. The OS stack adds kStackReserve.
size_t default_stack_bytes();

// Null checks by fault, crash reports, and ignoring SIGPIPE and SIGXFSZ. Call it first of all.
void install_fault_handlers();
// Starts the thread that runs Java's signal handlers, prints all stacks on SIGQUIT, and lets tools find the VM.
Result<void> start_signal_dispatcher(Thread& thread);

}  // namespace ijen
