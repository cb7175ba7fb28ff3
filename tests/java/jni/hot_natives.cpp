#include <jni.h>

extern "C" {

JNIEXPORT jobject Java_HotNatives_choose(JNIEnv* env, jobject self, jobject missing, jint index, jstring first,
                                         jlong /*unused*/, jstring second) {
  jfieldID name = env->GetFieldID(env->GetObjectClass(self), "name", "Ljava/lang/String;");
  env->NewStringUTF("a collection may come here");
  if (missing != nullptr || env->GetObjectField(self, name) == nullptr) return nullptr;
  return index == 0 ? first : env->NewLocalRef(second);
}

JNIEXPORT jdouble Java_HotNatives_sum(JNIEnv* env, jclass /*holder*/, jbyte a, jfloat b, jlong c, jdouble d, jchar e,
                                      jshort f, jboolean g, jint h, jintArray i, jfloat j) {
  return d + b + j + static_cast<double>(a + c + e + f + g + h + env->GetArrayLength(i));
}

JNIEXPORT jbyte Java_HotNatives_negate(JNIEnv* /*env*/, jclass /*holder*/, jbyte value) {
  return static_cast<jbyte>(-value);
}

JNIEXPORT jobject Java_HotNatives_litter(JNIEnv* env, jclass holder, jboolean fails) {
  env->PushLocalFrame(4);
  if (fails != 0) env->ThrowNew(env->FindClass("java/lang/IllegalStateException"), "asked to");
  return holder;
}

JNIEXPORT void Java_HotNatives_unbindAll(JNIEnv* env, jclass holder) { env->UnregisterNatives(holder); }

JNIEXPORT jboolean Java_HotNatives_holdsLock(JNIEnv* env, jclass holder) {
  jclass thread = env->FindClass("java/lang/Thread");
  return env->CallStaticBooleanMethod(thread, env->GetStaticMethodID(thread, "holdsLock", "(Ljava/lang/Object;)Z"),
                                      holder);
}
}
