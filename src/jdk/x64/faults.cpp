// Hardware faults and aborts: null checks that optimized code leaves to the processor, mapped files that
// were truncated, and the crash report.
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "base/symbols.h"
#include "jdk/java_threads.h"
#include "jdk/x64/instruction_length.h"
#include "runtime/blocking.h"
#include "runtime/code_space.h"
#include "runtime/optimized_code.h"
#include "runtime/stack_trace.h"
#include "runtime/unoptimized_frame.h"

namespace ijen {
namespace {

constexpr int kMostFrames = 60;

std::atomic<int> reporting_thread{0};
sigjmp_buf* recovery = nullptr;

template <class... Arguments>
void print(const char* format, Arguments... arguments) {
  dprintf(STDERR_FILENO, format, arguments...);
}

// The report reads memory that may be corrupt. A fault abandons only the current step.
bool attempt(FunctionRef<void()> step) {
  sigjmp_buf here;
  sigjmp_buf* outer = recovery;
  if (sigsetjmp(here, 1) != 0) {
    recovery = outer;
    return false;
  }
  recovery = &here;
  step();
  recovery = outer;
  return true;
}

class StackPrinter {
 public:
  void print_from(const greg_t* registers) {
    pc_ = reinterpret_cast<const uint8_t*>(registers[REG_RIP]);
    frame_ = reinterpret_cast<StackFrame*>(registers[REG_RBP]);
    if (is_generated_code(pc_)) {
      print("  %-12s %p\n", "generated", pc_);
      attempt([&] { describe_running_method(); });
    } else if (find_native_symbol(pc_).library == nullptr) {
      print("  %-12s %p, perhaps called from:\n", "nowhere", pc_);
      attempt([&] { print_frame({frame_, *reinterpret_cast<const uint8_t**>(registers[REG_RSP])}); });
    } else {
      attempt([&] { _Unwind_Backtrace(visit_unwound_frame, this); });
    }
    // Generated code and the VM keep frame pointers.
    attempt([&] {
      for (; frame_ != nullptr && count_ < kMostFrames; frame_ = frame_->caller) print_frame(*frame_);
    });
    if (!vm_offsets_.empty()) print("Source lines: addr2line -Cfipse %s%s\n", vm_library_, vm_offsets_.c_str());
  }

 private:
  // The C library keeps no frame pointers, so the newest native frames are found from the unwind tables.
  static _Unwind_Reason_Code visit_unwound_frame(_Unwind_Context* context, void* argument) {
    constexpr int kFramePointerColumn = 6;
    auto& self = *static_cast<StackPrinter*>(argument);
    const auto* pc = reinterpret_cast<const uint8_t*>(_Unwind_GetIP(context));
    if (self.count_ == 0 && pc != self.pc_) return _URC_NO_REASON;
    if (is_generated_code(pc)) {
      self.frame_ = reinterpret_cast<StackFrame*>(_Unwind_GetGR(context, kFramePointerColumn));
      self.print_frame({self.frame_, pc});
      return _URC_END_OF_STACK;
    }
    self.frame_ = nullptr;
    if (pc != nullptr) self.print_native(self.count_ == 0 ? pc : pc - 1);
    return ++self.count_ < kMostFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
  }

  // Away from a call there is no marker to say what kind of frame this is.
  void describe_running_method() {
    if (const OptimizedCode* code = optimized_code_at(pc_)) {
      return print("  %-12s %s+%#lx\n", "optimized", code->method->qualified_name().c_str(), pc_ - code->start);
    }
    const UnoptimizedFrame& header = UnoptimizedFrame::of(frame_);
    Method* method = header.method;
    if (method->hash == method->holder->methods[method->index].hash) {
      print("  %-12s %s (if interpreted, bci %ld)\n", "perhaps in", method->qualified_name().c_str(),
            header.instruction - method->code_body - Code::kBytecodeOffset);
    }
  }

  void print_frame(StackFrame link) {
    ++count_;
    const uint8_t* pc = link.return_address;
    if (!is_generated_code(pc)) return print_native(pc - 1);
    // Stubs and calls that cannot collect have no marker. Invalidation overwrites a marker with a call.
    constexpr uint8_t kCallOpcode = 0xE8;
    bool marked = *pc == kMarkerOpcode || *pc == kCallOpcode;
    if (!marked || !attempt([&] { print_java(caller_of(&link)); })) print("  %-12s %p\n", "generated", pc);
  }

  void print_native(const uint8_t* pc) {
    NativeSymbol symbol = find_native_symbol(pc);
    if (symbol.library == nullptr) return print("  %-12s %p\n", "unknown", pc);
    print("  %-12s %.160s [%s+%#lx]\n", "native", symbol.function.c_str(), basename(symbol.library), symbol.offset);
    if (symbol.library != vm_library_) return;
    char offset[24];
    std::snprintf(offset, sizeof offset, " %#lx", symbol.offset);
    vm_offsets_ += offset;
  }

  static void print_position(const char* kind, JavaFrame position, const uint8_t* pc) {
    print("  %-12s %s bci %d [%p]\n", kind, frame_text({position.method, std::max(position.bci, 0)}).c_str(),
          position.bci, pc);
  }

  static void print_java(const Frame& frame) {
    if (frame.marker == kEntryMarker) return;
    if (frame.kind() != FrameKind::Optimized) {
      static constexpr const char* kKinds[] = {"", "baseline", "interpreted", "Java native"};
      return print_position(kKinds[static_cast<int>(frame.kind())], position_of(frame), frame.pc);
    }
    for (const Scope* scope = frame.site().scope; scope != nullptr; scope = scope->caller) {
      print_position(scope->caller != nullptr ? "inlined" : "optimized", {scope->method, scope->bci}, frame.pc);
    }
  }

  const uint8_t* pc_ = nullptr;
  StackFrame* frame_ = nullptr;
  int count_ = 0;
  const char* vm_library_ = find_native_symbol(reinterpret_cast<const void*>(&attempt)).library;
  std::string vm_offsets_;
};

void print_machine_state(const greg_t* registers) {
  // In the order of the kernel's array.
  static constexpr const char* kNames[] = {"r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15",
                                           "rdi", "rsi", "rbp", "rbx", "rdx", "rax", "rcx", "rsp"};
  for (int i = 0; i < 16; ++i) print("%5s=%016llx%s", kNames[i], registers[i], i % 4 == 3 ? "\n" : "");
  attempt([&] {
    constexpr int kBytesAround = 24;
    uint8_t code[2 * kBytesAround];
    std::memcpy(code, reinterpret_cast<const uint8_t*>(registers[REG_RIP]) - kBytesAround, sizeof code);
    print("%s", "  code:");
    for (int i = 0; i < 2 * kBytesAround; ++i) print(i == kBytesAround ? " >%02x" : " %02x", code[i]);
    print("%s", "\n");
  });
}

[[noreturn]] void die() {
  signal(SIGABRT, SIG_DFL);
  std::abort();
}

[[noreturn]] void report_crash(int number, const siginfo_t& info, const greg_t* registers) {
  int reporter = 0;
  if (!reporting_thread.compare_exchange_strong(reporter, gettid())) {
    while (reporter != gettid()) pause();
    if (recovery != nullptr) siglongjmp(*recovery, 1);
    die();
  }
  // The crash may have left a lock taken that the report needs.
  constexpr unsigned kReportSeconds = 10;
  signal(SIGALRM, SIG_DFL);
  alarm(kReportSeconds);

  print("\nIjen crashed: SIG%s", sigabbrev_np(number));
  if (number != SIGABRT) print(" for address %p", info.si_addr);
  Thread* thread = Thread::current();
  if (thread != nullptr) {
    attempt([&] {
      if (thread->service_name != nullptr) print(" in thread \"%s\"", thread->service_name);
      if (thread->java_thread) print(" in thread \"%s\"", java_thread_name(thread->java_thread).c_str());
      if (thread->exception) print(", with %s pending", class_of(thread->exception).java_name().c_str());
    });
    if (registers[REG_RSP] + kStackReserve / 2 < thread->real_stack_limit) print("%s", ", out of native stack");
  }
  print("%s", "\n");
  if (number != SIGABRT) print_machine_state(registers);
  print("%s", "Frames, newest first:\n");
  attempt([&] { StackPrinter().print_from(registers); });
  die();
}

// Unsafe is the only way that Java code reaches a mapped file.
bool is_in_unsafe_access(const Thread& thread, const uint8_t* pc) {
  if (thread.in_safe_region()) return false;
  // A leaf routine that generated code called has no exit frame either.
  if (is_generated_code(pc) || thread.exit_frame == nullptr) return static_cast<bool>(thread.java_thread);
  Frame frame = caller_of(thread.exit_frame);
  return frame.marker == kNativeMarker && position_of(frame).method->holder->name == "jdk/internal/misc/Unsafe";
}

// What the process had before the VM started, for a program that embeds it.
struct sigaction earlier_actions[NSIG];

// A fault in Java code or in the VM is never the host's to handle.
bool pass_to_earlier_handler(int number, siginfo_t* info, void* context) {
  const struct sigaction& earlier = earlier_actions[number];
  const Thread* thread = Thread::current();
  if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) return false;
  if (thread != nullptr && !thread->in_safe_region()) return false;
  sigset_t blocked = earlier.sa_mask;
  if ((earlier.sa_flags & SA_NODEFER) == 0) sigaddset(&blocked, number);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);  // Until our handler returns.
  struct sigaction called = earlier;
  if ((earlier.sa_flags & SA_RESETHAND) != 0) earlier_actions[number].sa_handler = SIG_DFL;
  (called.sa_flags & SA_SIGINFO) != 0 ? called.sa_sigaction(number, info, context) : called.sa_handler(number);
  return true;
}

void handle_fault(int number, siginfo_t* info, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const auto* pc = reinterpret_cast<const uint8_t*>(registers[REG_RIP]);
  if (number == SIGSEGV && is_generated_code(pc)) {
    if (const uint8_t* continuation = null_fault_continuation(pc)) {
      registers[REG_RIP] = reinterpret_cast<greg_t>(continuation);
      return;
    }
  }
  Thread* thread = Thread::current();
  if (number == SIGBUS && info->si_code == BUS_ADRERR && thread != nullptr &&
      reinterpret_cast<uintptr_t>(info->si_addr) >= address_map::kEnd && is_in_unsafe_access(*thread, pc)) {
    registers[REG_RIP] += static_cast<greg_t>(memory_instruction_length(pc));
    return note_memory_fault(*thread);
  }
  if (!pass_to_earlier_handler(number, info, context)) report_crash(number, *info, registers);
}

}  // namespace

void install_fault_handlers() {
  struct sigaction action = {};
  action.sa_sigaction = handle_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  for (int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT})
    sigaction(number, &action, &earlier_actions[number]);
  // The failed call then reports an error. Child processes would inherit SIG_IGN, but not a handler.
  for (int number : {SIGPIPE, SIGXFSZ}) signal(number, [](int /*number*/) {});
}

}  // namespace ijen
