#pragma once

#include <jni.h>

#include <cstdio>
#include <cstdlib>
#include <string>

inline void expect(bool holds, const char* condition, int line) {
  if (holds) return;
  std::fprintf(stderr, "line %d: expected %s\n", line, condition);
  std::_Exit(1);
}
#define EXPECT(...) expect(__VA_ARGS__, #__VA_ARGS__, __LINE__)

// Clears the pending exception, and says whether it was of that class.
inline bool threw(JNIEnv* env, const char* class_name) {
  jthrowable throwable = env->ExceptionOccurred();
  env->ExceptionClear();
  return throwable != nullptr && env->IsInstanceOf(throwable, env->FindClass(class_name));
}

inline std::string text_of(JNIEnv* env, jobject object) {
  auto* string = static_cast<jstring>(object);
  const char* chars = env->GetStringUTFChars(string, nullptr);
  std::string text = chars;
  env->ReleaseStringUTFChars(string, chars);
  return text;
}
