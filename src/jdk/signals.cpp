// Signals that Java code handles. The OS handler only counts them; a daemon thread runs the Java handlers.
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "base/options.h"
#include "jdk/java_threads.h"
#include "jdk/management/thread_dump.h"
#include "jdk/native_interface.h"
#include "jdk/tools/tools.h"
#include "runtime/calls.h"
#include "runtime/exceptions.h"

namespace ijen {
namespace {

constinit KnownMethod dispatch_method{"jdk/internal/misc/Signal", "dispatch", "(I)V"};

std::atomic<uint32_t> pending[NSIG];
constinit Permit signal_arrived;

// How jdk.internal.misc.Signal names our handler, beside SIG_DFL (0) and SIG_IGN (1).
const auto kJavaHandler = reinterpret_cast<sighandler_t>(2);

void count_signal(int number) {
  int saved_errno = errno;
  pending[number].fetch_add(1);
  signal_arrived.give();
  errno = saved_errno;
}

bool is_shutdown_signal(int number) { return number == SIGHUP || number == SIGINT || number == SIGTERM; }

// If the process started with one of them ignored, as under nohup, it stays so.
bool is_ignored_shutdown_signal(int number) {
  struct sigaction current;
  return is_shutdown_signal(number) && sigaction(number, nullptr, &current) == 0 && current.sa_handler == SIG_IGN;
}

Result<void> answer_quit(Thread& thread) {
  if (tools::is_attach_requested()) return tools::start_attach_listener(thread);
  std::string text = management::thread_dump(thread, /*with_synchronizers=*/false);
  SafeRegion region(thread);
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
  return {};
}

void dispatch_signals(Thread& thread) {
  // No tool could start sooner, and a program that has ended by then pays nothing.
  constexpr int64_t kMillisecondsUnlisted = 20;
  for (Deadline listing = Deadline::after_milliseconds(kMillisecondsUnlisted);;) {
    if (SafeRegion region(thread); !signal_arrived.take(listing)) {
      tools::remove_stale_attach_socket();
      tools::publish_counters();
      listing = {};
    }
    for (int32_t number = 1; number < NSIG; ++number) {
      for (uint32_t count = pending[number].exchange(0); count != 0; --count) {
        if (number == SIGQUIT ? !answer_quit(thread).ok() : !call_method(thread, dispatch_method, number).ok()) {
          std::fprintf(stderr, "Ijen: warning: %s while dispatching signal %d to its handler\n",
                       class_of(take_exception(thread)).java_name().c_str(), number);
        }
      }
    }
  }
}

}  // namespace

Result<void> start_signal_dispatcher(Thread& thread) {
  if (!options.reduce_signal_usage) signal(SIGQUIT, count_signal);
  return start_system_thread(thread, "Signal Dispatcher", dispatch_signals);
}

JVM_ENTRY sighandler_t JVM_RegisterSignal(jint number, sighandler_t handler) {
  for (int reserved : {SIGFPE, SIGILL, SIGSEGV, SIGQUIT}) {
    if (number == reserved) return SIG_ERR;
  }
  if (options.reduce_signal_usage && is_shutdown_signal(number)) return SIG_ERR;
  if (is_ignored_shutdown_signal(number)) return SIG_IGN;
  sighandler_t previous = signal(number, handler == kJavaHandler ? count_signal : handler);
  return previous == count_signal ? kJavaHandler : previous;
}

JVM_ENTRY jboolean JVM_RaiseSignal(jint number) { return !is_ignored_shutdown_signal(number) && raise(number) == 0; }

JVM_ENTRY jint JVM_FindSignal(const char* name) {
  // The C library knows these two as POLL and CHLD.
  if (std::strcmp(name, "IO") == 0) return SIGIO;
  if (std::strcmp(name, "CLD") == 0) return SIGCHLD;
  for (int number = 1; number < NSIG; ++number) {
    const char* known = sigabbrev_np(number);
    if (known != nullptr && std::strcmp(known, name) == 0) return number;
  }
  return -1;
}

}  // namespace ijen
