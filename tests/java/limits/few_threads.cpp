// Preloaded, it refuses every thread after the first THREADS, as `ulimit -u` does for a user who is not root.
#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>

extern "C" [[gnu::visibility("default")]] int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                                                             void* (*body)(void*), void* argument) noexcept {
  static std::atomic<long> left{std::strtol(std::getenv("THREADS"), nullptr, 10)};
  if (--left < 0) return EAGAIN;
  return reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"))(thread, attributes, body,
                                                                                         argument);
}
