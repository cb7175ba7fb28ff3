#include "jdk/jni/functions.h"

#include "base/jdk_version.h"
#include "runtime/known.h"
#include "runtime/monitor.h"

namespace ijen {
namespace {

JniFunctions functions;
constinit KnownClass virtual_thread_class{"java/lang/BaseVirtualThread"};

jboolean is_virtual_thread(JNIEnv* env, jobject object) {
  return in_vm<jboolean>(env, [&](Thread& /*thread*/) {
    Class* type = virtual_thread_class.if_loaded();
    return type != nullptr && is_instance(ref_of(object), *type);
  });
}

jint enter_monitor(JNIEnv* env, jobject object) {
  bool entered = in_java<bool>(env, [&](Thread& thread) -> Result<bool> {
    if (!ref_of(object)) return throw_null_pointer(thread);
    monitor_enter_from_native(thread, handle_of(object));
    return true;
  });
  return entered ? JNI_OK : JNI_ERR;
}

jint exit_monitor(JNIEnv* env, jobject object) {
  bool exited = in_java<bool>(env, [&](Thread& thread) -> Result<bool> {
    if (!ref_of(object)) return throw_null_pointer(thread);
    TRY(monitor_exit_from_native(thread, ref_of(object)));
    return true;
  });
  return exited ? JNI_OK : JNI_ERR;
}

}  // namespace

void create_jni_functions() {
  functions.GetVersion = [](JNIEnv* /*env*/) -> jint { return jdk_version.jni_version(); };
  functions.GetJavaVM = [](JNIEnv* /*env*/, JavaVM** vm) -> jint {
    *vm = the_java_vm();
    return JNI_OK;
  };
  functions.IsVirtualThread = is_virtual_thread;
  functions.MonitorEnter = enter_monitor;
  functions.MonitorExit = exit_monitor;
  add_array_functions(functions);
  add_binding_functions(functions);
  add_buffer_functions(functions);
  add_call_functions(functions);
  add_class_functions(functions);
  add_exception_functions(functions);
  add_field_functions(functions);
  add_reference_functions(functions);
  add_string_functions(functions);
}

bool is_supported_jni_version(jint version) {
  return is_known_jni_version(version) && version <= jdk_version.jni_version();
}

bool is_known_jni_version(jint version) {
  switch (version) {
    case JNI_VERSION_1_1:
    case JNI_VERSION_1_2:
    case JNI_VERSION_1_4:
    case JNI_VERSION_1_6:
    case JNI_VERSION_1_8:
    case JNI_VERSION_9:
    case JNI_VERSION_10:
    case 19 << 16:
    case 20 << 16:
    case 21 << 16:
    case 24 << 16: return true;
    default: return false;
  }
}

void attach_jni(Thread& thread) { thread.jni = new JniThread{{&functions}, &thread, {}}; }

void detach_jni(Thread& thread) {
  JniThread* jni = std::exchange(thread.jni, nullptr);
  jni->locals.release();
  delete jni;
}

}  // namespace ijen
