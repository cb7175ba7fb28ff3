#include "runtime/thread.h"

#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <new>

#include "base/bits.h"
#include "base/check.h"
#include "base/native_memory.h"
#include "runtime/collection.h"
#include "runtime/frame.h"
#include "runtime/monitor.h"
#include "runtime/observer.h"
#include "runtime/resumption.h"
#include "runtime/safepoint.h"
#include "runtime/world.h"

namespace ijen {
namespace {

constexpr size_t kSignalStackBytes = 64 * kKilobyte;
constexpr size_t kServiceStackBytes = 8 * kMegabyte;
constexpr size_t kPageBytes = 4 * kKilobyte;

constinit Mutex spare_lock;
Thread* spare_threads = nullptr;

}  // namespace

Thread& Thread::create() {
  Thread* spare = nullptr;
  {
    MutexLock lock(spare_lock);
    spare = spare_threads;
    if (spare != nullptr) spare_threads = spare->next_;
  }
  void* signal_stack = spare != nullptr ? spare->signal_stack_ : std::malloc(kSignalStackBytes);
  // Whole cache lines, since the thread writes its fields all the time.
  void* memory = spare != nullptr ? spare : std::aligned_alloc(64, align_up(sizeof(Thread), 64));
  if (memory == nullptr || signal_stack == nullptr) out_of_native_memory();
  auto* thread = new (memory) Thread();
  thread->signal_stack_ = signal_stack;
  create_lock_stack(*thread);
  return *thread;
}

void Thread::destroy() {
  destroy_lock_stack(*this);
  if (resumption != nullptr) delete_resumption(resumption);
  MutexLock lock(spare_lock);
  next_ = spare_threads;
  spare_threads = this;
}

void Thread::bind_to_os_thread() {
  current_ = this;
  os_id = gettid();
  pthread = pthread_self();

  pthread_attr_t attributes;
  IJEN_CHECK(pthread_getattr_np(pthread, &attributes) == 0);
  void* bottom = nullptr;
  size_t bytes = 0;
  pthread_attr_getstack(&attributes, &bottom, &bytes);
  pthread_attr_destroy(&attributes);
  stack_top = reinterpret_cast<uintptr_t>(bottom) + bytes;
  // A native thread that attaches may have a stack smaller than the reserve.
  size_t reserve = bytes * 3 / 4 < kStackReserve ? bytes * 3 / 4 : kStackReserve;

  // The crash report needs a stack of its own when native code has overflowed this one.
  stack_t existing;
  if (sigaltstack(nullptr, &existing) == 0 && (existing.ss_flags & SS_DISABLE) != 0) {
    stack_t alternate{.ss_sp = signal_stack_, .ss_flags = 0, .ss_size = kSignalStackBytes};
    sigaltstack(&alternate, nullptr);
  }

  leave_safe_region();
  real_stack_limit = reinterpret_cast<uintptr_t>(bottom) + reserve;
  World::lower_limit(*this);
  if (observer != nullptr) observer->thread_started(*this);
}

Thread& Thread::attach() {
  Thread& thread = create();
  // Waiting for the list leaves the thread running.
  World::add(nullptr, thread, [](Thread& added) { added.is_safe_.store(1); });
  thread.bind_to_os_thread();
  return thread;
}

bool Thread::spawn(size_t stack_bytes, void (*body)(Thread&), FunctionRef<void(Thread&)> prepare) {
  Thread& child = create();
  child.body_ = body;
  World::add(this, child, prepare);

  auto run = [](void* argument) -> void* {
    Thread& thread = *static_cast<Thread*>(argument);
    thread.bind_to_os_thread();
    thread.body_(thread);
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_t handle;
  bool started = pthread_attr_setstacksize(&attributes, align_up(stack_bytes + kStackReserve, kPageBytes)) == 0 &&
                 pthread_create(&handle, &attributes, run, &child) == 0;
  pthread_attr_destroy(&attributes);
  if (!started) {
    World::remove(*this, child);
    child.destroy();
  }
  return started;
}

void Thread::detach() {
  if (observer != nullptr) observer->thread_ending();
  retire_buffer(*this);
  World::remove(*this, *this);
  stack_t alternate;
  if (sigaltstack(nullptr, &alternate) == 0 && alternate.ss_sp == signal_stack_) {
    alternate.ss_flags = SS_DISABLE;
    sigaltstack(&alternate, nullptr);
  }
  current_ = nullptr;
  destroy();
}

void Thread::visit_roots(SlotVisitor visitor) {
  for (Root* root = roots; root != nullptr; root = root->next_) visitor(root->value_);
  visitor(exception);
  visitor(stop_exception);
  visitor(java_thread);
  visitor(current_thread);
  visitor(scoped_value_cache);
  visit_locks(*this, visitor);
  visit_frame_roots(*this, visitor);
}

bool start_service_thread(const char* name, void (*body)(Thread&)) {
  auto run = [](Thread& thread) {
    name_os_thread(thread.service_name);
    thread.service(thread);
    thread.detach();
  };
  auto prepare = [&](Thread& thread) {
    thread.service = body;
    thread.service_name = name;
  };
  return Thread::current()->spawn(kServiceStackBytes, run, prepare);
}

void name_os_thread(const char* name) {
  char shortened[16] = {};  // The kernel's limit.
  std::strncpy(shortened, name, sizeof shortened - 1);
  pthread_setname_np(pthread_self(), shortened);
}

}  // namespace ijen
