// A native agent for scripts/agents_test.sh. It prints what it learns about the class that its argument names.
#include <jvmti.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

std::string watched;
jrawMonitorID monitor;

void check(jvmtiError error) {
  if (error == JVMTI_ERROR_NONE) return;
  std::printf("error %d\n", error);
  std::exit(1);
}

std::string take(jvmtiEnv* tool, char* text) {
  std::string copy = text;
  check(tool->Deallocate(reinterpret_cast<unsigned char*>(text)));
  return copy;
}

void say(jvmtiEnv* tool, const std::string& line) {
  check(tool->RawMonitorEnter(monitor));
  check(tool->RawMonitorWait(monitor, 1));
  std::puts(line.c_str());
  std::fflush(stdout);
  check(tool->RawMonitorExit(monitor));
}

bool is_watched(jvmtiEnv* tool, jclass type) {
  char* signature = nullptr;
  check(tool->GetClassSignature(type, &signature, nullptr));
  return take(tool, signature) == "L" + watched + ";";
}

constexpr char kStarted = 0, kHasLoaded = 0;

bool is_marked(jvmtiEnv* tool, const char& mark) {
  void* storage = nullptr;
  check(tool->GetThreadLocalStorage(nullptr, &storage));
  return storage == &mark;
}

void on_load(jvmtiEnv* tool, JNIEnv* /*env*/, jthread thread, jclass type) {
  if (!is_watched(tool, type)) return;
  jvmtiFrameInfo oldest;
  jint count = 0;
  char* name = nullptr;
  check(tool->GetStackTrace(thread, -1, 1, &oldest, &count));
  check(tool->GetMethodName(oldest.method, &name, nullptr, nullptr));
  say(tool, "loaded under " + take(tool, name) + (is_marked(tool, kStarted) ? " in a known thread" : ""));
  check(tool->SetThreadLocalStorage(thread, &kHasLoaded));
}

void on_prepare(jvmtiEnv* tool, JNIEnv* /*env*/, jthread /*thread*/, jclass type) {
  if (!is_watched(tool, type)) return;
  char* source = nullptr;
  jint count = 0;
  jmethodID* methods = nullptr;
  check(tool->GetSourceFileName(type, &source));
  check(tool->GetClassMethods(type, &count, &methods));
  say(tool, "prepared " + take(tool, source) + " with " + std::to_string(count) + " methods");
}

}  // namespace

JNIEXPORT jint Agent_OnLoad(JavaVM* vm, char* arguments, void* /*reserved*/) {
  jvmtiEnv* tool = nullptr;
  if (arguments == nullptr || vm->GetEnv(reinterpret_cast<void**>(&tool), JVMTI_VERSION_1_2) != JNI_OK) return JNI_ERR;
  watched = arguments;
  check(tool->CreateRawMonitor("output", &monitor));
  jvmtiCapabilities wanted{};
  wanted.can_get_source_file_name = 1;
  check(tool->AddCapabilities(&wanted));
  wanted.can_generate_breakpoint_events = 1;
  if (tool->AddCapabilities(&wanted) == JVMTI_ERROR_NOT_AVAILABLE) std::puts("no breakpoints");

  jvmtiEventCallbacks callbacks{};
  callbacks.VMInit = [](jvmtiEnv* env, JNIEnv*, jthread) { say(env, "started"); };
  callbacks.VMDeath = [](jvmtiEnv* env, JNIEnv*) { say(env, "ended"); };
  callbacks.ThreadStart = [](jvmtiEnv* env, JNIEnv*, jthread) {
    check(env->SetThreadLocalStorage(nullptr, &kStarted));
  };
  callbacks.ThreadEnd = [](jvmtiEnv* env, JNIEnv*, jthread) {
    if (is_marked(env, kHasLoaded)) say(env, "that thread is over");
  };
  callbacks.ClassLoad = on_load;
  callbacks.ClassPrepare = on_prepare;
  check(tool->SetEventCallbacks(&callbacks, sizeof callbacks));
  for (jvmtiEvent event : {JVMTI_EVENT_VM_INIT, JVMTI_EVENT_VM_DEATH, JVMTI_EVENT_THREAD_START, JVMTI_EVENT_THREAD_END,
                           JVMTI_EVENT_CLASS_LOAD, JVMTI_EVENT_CLASS_PREPARE}) {
    check(tool->SetEventNotificationMode(JVMTI_ENABLE, event, nullptr));
  }
  return JNI_OK;
}

JNIEXPORT void Agent_OnUnload(JavaVM* /*vm*/) { std::puts("unloaded"); }
