#include <jni.h>

extern "C" JNIEXPORT jint Java_Transformers_00024Native_value(JNIEnv* /*env*/, jclass /*type*/) { return 42; }
