// What the JDK's native libraries ask of the process: other libraries and formatted text.
#include <dlfcn.h>

#include <cstdarg>
#include <cstdio>

#include "base/options.h"
#include "base/text.h"
#include "jdk/jni/functions.h"

namespace ijen {

JVM_ENTRY void* JVM_LoadLibrary(const char* path, jboolean throw_on_failure) {
  void* library = dlopen(path, RTLD_LAZY);
  if (library == nullptr && throw_on_failure) {
    std::string message = concat(path, ": ", dlerror());
    in_java<void>(&Thread::current()->jni->env,
                  [&](Thread& thread) { return throw_new(thread, "java/lang/UnsatisfiedLinkError", message); });
  }
  return library;
}

JVM_ENTRY void* JVM_LoadZipLibrary() { return dlopen((options.java_home + "/lib/libzip.so").c_str(), RTLD_LAZY); }
JVM_ENTRY void JVM_UnloadLibrary(void* library) { dlclose(library); }
JVM_ENTRY void* JVM_FindLibraryEntry(void* library, const char* symbol) { return dlsym(library, symbol); }
JVM_ENTRY jboolean JVM_IsSupportedJNIVersion(jint version) { return is_supported_jni_version(version); }
JVM_ENTRY char* JVM_NativePath(char* path) { return path; }

// Unlike vsnprintf, this gives -1 for text that does not fit.
JVM_ENTRY int jio_vsnprintf(char* buffer, size_t size, const char* format, va_list arguments) {
  if (static_cast<intptr_t>(size) <= 0) return -1;
  int length = std::vsnprintf(buffer, size, format, arguments);
  return static_cast<size_t>(length) < size ? length : -1;
}

JVM_ENTRY int jio_snprintf(char* buffer, size_t size, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = jio_vsnprintf(buffer, size, format, arguments);
  va_end(arguments);
  return length;
}

JVM_ENTRY int jio_vfprintf(FILE* file, const char* format, va_list arguments) {
  return std::vfprintf(file, format, arguments);
}

JVM_ENTRY int jio_fprintf(FILE* file, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = jio_vfprintf(file, format, arguments);
  va_end(arguments);
  return length;
}

}  // namespace ijen
