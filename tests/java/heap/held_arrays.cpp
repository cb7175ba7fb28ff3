#include <jni.h>
#include <unistd.h>

extern "C" JNIEXPORT void Java_HeldArrays_hold(JNIEnv* env, jclass /*type*/, jintArray array) {
  jint length = env->GetArrayLength(array);
  auto* elements = static_cast<jint*>(env->GetPrimitiveArrayCritical(array, nullptr));
  __atomic_store_n(&elements[0], 1, __ATOMIC_SEQ_CST);
  while (__atomic_load_n(&elements[1], __ATOMIC_SEQ_CST) == 0) usleep(500);
  for (jint i = 2; i < length; ++i) ++elements[i];
  env->ReleasePrimitiveArrayCritical(array, elements, 0);
}
