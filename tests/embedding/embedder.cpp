// A program that links to the VM and drives it through the invocation interface.
#include <sys/mman.h>

#include <csignal>

#include "../java/jni/expect.h"

namespace {

jint create(JavaVM*& vm, JNIEnv*& env, std::string option, jboolean ignore_unrecognized) {
  std::string property = "-Dgreeting=hello";
  JavaVMOption options[] = {{property.data(), nullptr}, {option.data(), nullptr}};
  JavaVMInitArgs arguments{JNI_VERSION_10, 2, options, ignore_unrecognized};
  EXPECT(JNI_GetDefaultJavaVMInitArgs(&arguments) == JNI_OK);
  return JNI_CreateJavaVM(&vm, reinterpret_cast<void**>(&env), &arguments);
}

JavaVM* created_vm() {
  JavaVM* vm = nullptr;
  jsize count = -1;
  EXPECT(JNI_GetCreatedJavaVMs(&vm, 1, &count) == JNI_OK && count == (vm != nullptr ? 1 : 0));
  return vm;
}

std::string property(JNIEnv* env, const char* name) {
  jclass system = env->FindClass("java/lang/System");
  jmethodID get = env->GetStaticMethodID(system, "getProperty", "(Ljava/lang/String;)Ljava/lang/String;");
  return text_of(env, env->CallStaticObjectMethod(system, get, env->NewStringUTF(name)));
}

constexpr size_t kPageSize = 4096;

// As a host with a collector or guard pages of its own has.
volatile char* page_opened_by_fault_handler() {
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int, siginfo_t* info, void*) { mprotect(info->si_addr, kPageSize, PROT_READ); };
  sigaction(SIGSEGV, &action, nullptr);
  return static_cast<char*>(mmap(nullptr, kPageSize, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

}  // namespace

int main() {
  JavaVM *vm = nullptr, *second = nullptr;
  JNIEnv* env = nullptr;
  volatile char* guarded = page_opened_by_fault_handler();
  EXPECT(create(vm, env, "-Xunheard-of", JNI_FALSE) != JNI_OK && created_vm() == nullptr);
  EXPECT(create(vm, env, "-Xunheard-of", JNI_TRUE) == JNI_OK && created_vm() == vm);
  EXPECT(property(env, "java.vm.name") == "Ijen" && property(env, "greeting") == "hello");
  EXPECT(vm->GetEnv(reinterpret_cast<void**>(&second), 0x7FFF) == JNI_EVERSION);
  EXPECT(create(second, env, "-Xint", JNI_FALSE) == JNI_EEXIST);
  EXPECT(*guarded == 0);

  EXPECT(vm->DetachCurrentThread() == JNI_OK);
  EXPECT(vm->AttachCurrentThread(reinterpret_cast<void**>(&env), nullptr) == JNI_OK);
  EXPECT(property(env, "greeting") == "hello");
  EXPECT(vm->DestroyJavaVM() == JNI_OK && created_vm() == nullptr);
  EXPECT(vm->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_10) == JNI_EDETACHED);
}
