#include <jni.h>

extern "C" JNIEXPORT void Java_NativePins_callBack(JNIEnv* env, jclass /*type*/, jobject action) {
  env->CallVoidMethod(action, env->GetMethodID(env->GetObjectClass(action), "run", "()V"));
}

extern "C" JNIEXPORT void Java_NativePins_enter(JNIEnv* env, jclass /*type*/, jobject lock) { env->MonitorEnter(lock); }

extern "C" JNIEXPORT void Java_NativePins_exit(JNIEnv* env, jclass /*type*/, jobject lock) { env->MonitorExit(lock); }
