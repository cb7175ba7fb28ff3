// The native half of JniTable.java.
#include <cstring>
#include <thread>

#include "expect.h"

#define NATIVE(type, name) extern "C" JNIEXPORT type JNICALL Java_JniTable_##name
// Name, C type, descriptor, jvalue member, a value.
#define PRIMITIVES(X)                    \
  X(Boolean, jboolean, "Z", z, JNI_TRUE) \
  X(Byte, jbyte, "B", b, -2)             \
  X(Char, jchar, "C", c, 'x')            \
  X(Short, jshort, "S", s, -3)           \
  X(Int, jint, "I", i, -4)               \
  X(Long, jlong, "J", j, -5000000000)    \
  X(Float, jfloat, "F", f, 1.5F)         \
  X(Double, jdouble, "D", d, -2.5)

namespace {

JavaVM* java_vm = nullptr;

void collect(JNIEnv* env) {
  jclass system = env->FindClass("java/lang/System");
  env->CallStaticVoidMethod(system, env->GetStaticMethodID(system, "gc", "()V"));
}

template <jint kResult>
jint constant(JNIEnv* /*env*/, jclass /*type*/) {
  return kResult;
}

jint register_as(JNIEnv* env, jclass type, std::string name, std::string descriptor,
                 jint (*function)(JNIEnv*, jclass)) {
  JNINativeMethod method{name.data(), descriptor.data(), reinterpret_cast<void*>(function)};
  return env->RegisterNatives(type, &method, 1);
}

}  // namespace

extern "C" JNIEXPORT jint JNI_OnLoad(JavaVM* vm, void* /*reserved*/) {
  java_vm = vm;
  std::atexit([] {
    void* late = nullptr;
    EXPECT(java_vm->GetEnv(&late, JNI_VERSION_10) == JNI_EDETACHED &&
           java_vm->AttachCurrentThread(&late, nullptr) != JNI_OK);
  });
  JNIEnv* env = nullptr;
  EXPECT(vm->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_10) == JNI_OK);
  // Only the loader of the class that asked for this library can find this one.
  EXPECT(register_as(env, env->FindClass("JniTable"), "rebound", "()I", constant<1>) == JNI_OK);
  return JNI_VERSION_10;
}

NATIVE(void, bind)(JNIEnv* env, jclass type, jint which) {
  EXPECT((which == 0 ? env->UnregisterNatives(type) : register_as(env, type, "rebound", "()I", constant<2>)) == JNI_OK);
  EXPECT(register_as(env, type, "absent", "()I", constant<2>) < 0 && threw(env, "java/lang/NoSuchMethodError"));
  EXPECT(register_as(env, type, "descend", "(I)I", constant<2>) < 0 && threw(env, "java/lang/NoSuchMethodError"));
}

NATIVE(jint, overloaded__I)(JNIEnv*, jclass, jint) { return 1; }
NATIVE(jint, overloaded___3Ljava_lang_String_2)(JNIEnv*, jclass, jobjectArray) { return 2; }
NATIVE(jint, gr_000f6_000dfe_1_000241)(JNIEnv*, jclass) { return 3; }

// A function may leave anything in the upper bits of its result.
NATIVE(jint, rawBoolean)(JNIEnv*, jclass, jint bits) { return bits; }
NATIVE(jint, rawByte)(JNIEnv*, jclass, jint bits) { return bits; }
NATIVE(jint, rawChar)(JNIEnv*, jclass, jint bits) { return bits; }
NATIVE(jint, rawShort)(JNIEnv*, jclass, jint bits) { return bits; }
NATIVE(jfloat, half)(JNIEnv*, jclass, jfloat x) { return x / 2; }

NATIVE(jobject, pick)(JNIEnv* env, jobject self, jobject first, jobject second, jboolean take_first) {
  EXPECT(second == nullptr && env->GetObjectRefType(self) == JNILocalRefType);
  collect(env);
  return take_first ? first : second;
}

NATIVE(jdouble, spill)
(JNIEnv* env, jclass, jint a, jdouble b, jlong c, jfloat d, jobject e, jbyte f, jdouble g, jshort h, jfloat i, jchar j,
 jdouble k, jlong l, jdouble m, jint n, jdouble o, jobject p, jdouble q, jfloat r, jboolean s, jdouble t) {
  EXPECT(a == 1 && b == 2 && c == 3 && d == 4 && !env->IsSameObject(e, nullptr) && f == -6 && g == 7 && h == -8);
  EXPECT(i == 9 && j == 'j' && k == 11 && l == 12 && m == 13 && n == 14 && o == 15 && p == nullptr);
  EXPECT(q == 17 && r == 18 && s == JNI_TRUE);
  return t;
}

NATIVE(jlong, many)
(JNIEnv*, jclass, jlong a, jlong b, jlong c, jlong d, jlong e, jlong f, jlong g, jlong h, jlong i, jlong j, jlong k,
 jlong l, jlong m, jlong n, jlong o, jlong p, jlong q, jlong r) {
  jlong expected = 0;
  for (jlong argument : {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r}) EXPECT(argument == ++expected);
  return r;
}

NATIVE(void, fields)(JNIEnv* env, jclass, jobject object) {
  jclass type = env->GetObjectClass(object);
#define STORE(Name, T, descriptor, member, value)                           \
  {                                                                         \
    jfieldID own = env->GetFieldID(type, #member, descriptor);              \
    jfieldID shared = env->GetStaticFieldID(type, "s" #member, descriptor); \
    env->Set##Name##Field(object, own, value);                              \
    env->SetStatic##Name##Field(type, shared, value);                       \
    EXPECT(same(env->Get##Name##Field(object, own), T{value}));             \
    EXPECT(same(env->GetStatic##Name##Field(type, shared), T{value}));      \
  }
  {
    auto same = [](auto first, auto second) { return first == second; };
    PRIMITIVES(STORE)
  }
  auto same = [&](jobject first, jobject second) { return env->IsSameObject(first, second); };
  STORE(Object, jobject, "Ljava/lang/Object;", l, object)
  EXPECT(env->GetFieldID(type, "si", "I") == nullptr && threw(env, "java/lang/NoSuchFieldError"));
  EXPECT(env->GetStaticFieldID(type, "si", "J") == nullptr && threw(env, "java/lang/NoSuchFieldError"));
  jclass lazy = env->FindClass("JniTable$Lazy");
  EXPECT(env->GetStaticIntField(lazy, env->GetStaticFieldID(lazy, "value", "I")) == 42);
}

// The C++ wrappers pass a va_list, so the variadic forms are reached through the table.
NATIVE(void, calls)(JNIEnv* env, jclass, jobject object) {
  jclass base = env->FindClass("JniTable$Base");
  jvalue argument;
#define CALL(Name, T, descriptor, member, value)                                                                       \
  {                                                                                                                    \
    jmethodID echo = env->GetMethodID(base, "echo", "(" descriptor ")" descriptor);                                    \
    jmethodID shared = env->GetStaticMethodID(base, "same", "(" descriptor ")" descriptor);                            \
    T given = argument.member = value;                                                                                 \
    for (T result :                                                                                                    \
         {env->Call##Name##Method(object, echo, given), env->Call##Name##MethodA(object, echo, &argument),             \
          env->functions->Call##Name##Method(env, object, echo, given),                                                \
          env->CallNonvirtual##Name##Method(object, base, echo, given),                                                \
          env->CallNonvirtual##Name##MethodA(object, base, echo, &argument),                                           \
          env->functions->CallNonvirtual##Name##Method(env, object, base, echo, given),                                \
          env->CallStatic##Name##Method(base, shared, given), env->CallStatic##Name##MethodA(base, shared, &argument), \
          env->functions->CallStatic##Name##Method(env, base, shared, given)}) {                                       \
      EXPECT(same(result, given));                                                                                     \
    }                                                                                                                  \
  }
  {
    auto same = [](auto first, auto second) { return first == second; };
    PRIMITIVES(CALL)
  }
  auto same = [&](jobject first, jobject second) { return env->IsSameObject(first, second); };
  CALL(Object, jobject, "Ljava/lang/Object;", l, object)

  jmethodID mark = env->GetMethodID(base, "mark", "(I)V");
  jfieldID marked = env->GetFieldID(base, "i", "I");
  env->CallVoidMethod(object, mark, 5);
  EXPECT(env->GetIntField(object, marked) == -5);
  env->CallNonvirtualVoidMethod(object, base, mark, 5);
  EXPECT(env->GetIntField(object, marked) == 5);

  EXPECT(env->CallIntMethod(object, env->GetMethodID(env->FindClass("JniTable$Shape"), "sides", "()I")) == 4);
  jmethodID label = env->GetMethodID(env->GetObjectClass(object), "label", "()Ljava/lang/String;");
  EXPECT(text_of(env, env->CallObjectMethod(object, label)) == "shape");
  jmethodID mix = env->GetStaticMethodID(base, "mix", "(BJFLjava/lang/Object;DCSZ)Ljava/lang/String;");
  jobject mixed =
      env->CallStaticObjectMethod(base, mix, -1, jlong{1} << 40, 0.5F, env->NewStringUTF("s"), 0.25, 'c', -7, JNI_TRUE);
  EXPECT(text_of(env, mixed) == "[-1, 1099511627776, 0.5, s, 0.25, c, -7, true]");

  jmethodID constructor = env->GetMethodID(base, "<init>", "(ILjava/lang/Object;)V");
  EXPECT(env->GetIntField(env->NewObject(base, constructor, 8, object), marked) == 8);
  EXPECT(env->GetIntField(env->AllocObject(base), marked) == 0);
  EXPECT(env->AllocObject(env->FindClass("JniTable$Shape")) == nullptr &&
         threw(env, "java/lang/InstantiationException"));
  EXPECT(env->GetMethodID(base, "same", "(I)I") == nullptr && threw(env, "java/lang/NoSuchMethodError"));
  EXPECT(env->GetMethodID(env->GetObjectClass(object), "<init>", "(ILjava/lang/Object;)V") == nullptr &&
         threw(env, "java/lang/NoSuchMethodError"));
}

NATIVE(void, classes)(JNIEnv* env, jclass self, jbyteArray bytes, jobject loader) {
  EXPECT(env->GetVersion() >= JNI_VERSION_10);
  jclass base = env->FindClass("JniTable$Base"), derived = env->FindClass("JniTable$Derived");
  EXPECT(env->IsSameObject(env->GetSuperclass(derived), base));
  EXPECT(env->GetSuperclass(env->FindClass("JniTable$Shape")) == nullptr);
  EXPECT(env->IsAssignableFrom(derived, base) && !env->IsAssignableFrom(base, derived));
  EXPECT(env->IsInstanceOf(nullptr, base) && !env->IsInstanceOf(bytes, base) &&
         env->IsInstanceOf(bytes, env->FindClass("[B")));
  EXPECT(env->FindClass("java.lang.String") == nullptr && threw(env, "java/lang/NoClassDefFoundError"));
  EXPECT(env->FindClass("no/Such") == nullptr && threw(env, "java/lang/NoClassDefFoundError"));
  EXPECT(env->IsInstanceOf(env->GetModule(self), env->FindClass("java/lang/Module")));

  jbyte* elements = env->GetByteArrayElements(bytes, nullptr);
  EXPECT(env->DefineClass(nullptr, loader, elements, 20) == nullptr && threw(env, "java/lang/ClassFormatError"));
  jclass defined = env->DefineClass("JniTable$Defined", loader, elements, env->GetArrayLength(bytes));
  env->ReleaseByteArrayElements(bytes, elements, JNI_ABORT);
  EXPECT(env->CallStaticIntMethod(defined, env->GetStaticMethodID(defined, "answer", "()I")) == 7);
  EXPECT(!env->IsSameObject(defined, env->FindClass("JniTable$Defined")));
}

NATIVE(void, strings)(JNIEnv* env, jclass) {
  const jchar chars[] = {'a', 0, 0xE9, 0xD83D, 0xDE00};
  const char* modified_utf8 = "a\xC0\x80\xC3\xA9\xED\xA0\xBD\xED\xB8\x80";
  for (jstring string : {env->NewString(chars, 5), env->NewStringUTF(modified_utf8)}) {
    EXPECT(env->GetStringLength(string) == 5 && env->GetStringUTFLength(string) == 11);
    EXPECT(text_of(env, string) == modified_utf8);
    const jchar* copy = env->GetStringChars(string, nullptr);
    EXPECT(std::memcmp(copy, chars, sizeof chars) == 0);
    env->ReleaseStringChars(string, copy);
    copy = env->GetStringCritical(string, nullptr);
    EXPECT(std::memcmp(copy, chars, sizeof chars) == 0);
    env->ReleaseStringCritical(string, copy);
  }
  jstring latin = env->NewString(chars, 3);
  jchar region[2];
  env->GetStringRegion(latin, 1, 2, region);
  EXPECT(region[0] == 0 && region[1] == 0xE9);
  char bytes[8] = "???????";
  env->GetStringUTFRegion(latin, 2, 1, bytes);
  EXPECT(std::strcmp(bytes, "\xC3\xA9") == 0);
  env->GetStringRegion(latin, 2, 2, region);
  EXPECT(threw(env, "java/lang/StringIndexOutOfBoundsException"));
  EXPECT(env->GetStringLength(env->NewStringUTF("")) == 0);
}

NATIVE(void, arrays)(JNIEnv* env, jclass) {
#define FILL(Name, T, descriptor, member, value)                        \
  {                                                                     \
    T##Array array = env->New##Name##Array(3);                          \
    T given = value, region[3];                                         \
    env->Set##Name##ArrayRegion(array, 1, 1, &given);                   \
    T* elements = env->Get##Name##ArrayElements(array, nullptr);        \
    EXPECT(elements[0] == 0 && elements[1] == given);                   \
    elements[2] = given;                                                \
    env->Release##Name##ArrayElements(array, elements, JNI_COMMIT);     \
    elements[0] = given;                                                \
    env->Release##Name##ArrayElements(array, elements, JNI_ABORT);      \
    env->Get##Name##ArrayRegion(array, 0, 3, region);                   \
    EXPECT(region[0] == 0 && region[1] == given && region[2] == given); \
    env->Get##Name##ArrayRegion(array, 2, 2, region);                   \
    EXPECT(threw(env, "java/lang/ArrayIndexOutOfBoundsException"));     \
  }
  PRIMITIVES(FILL)
  EXPECT(env->NewIntArray(-1) == nullptr && threw(env, "java/lang/NegativeArraySizeException"));

  jintArray numbers = env->NewIntArray(2);
  auto* pinned = static_cast<jint*>(env->GetPrimitiveArrayCritical(numbers, nullptr));
  pinned[1] = 6;
  env->ReleasePrimitiveArrayCritical(numbers, pinned, 0);
  collect(env);
  jint second = 0;
  env->GetIntArrayRegion(numbers, 1, 1, &second);
  EXPECT(second == 6);

  jobjectArray names = env->NewObjectArray(2, env->FindClass("java/lang/String"), env->NewStringUTF("x"));
  env->SetObjectArrayElement(names, 0, nullptr);
  EXPECT(env->GetArrayLength(names) == 2 && env->GetObjectArrayElement(names, 0) == nullptr);
  EXPECT(text_of(env, env->GetObjectArrayElement(names, 1)) == "x");
  env->SetObjectArrayElement(names, 0, numbers);
  EXPECT(threw(env, "java/lang/ArrayStoreException"));
  EXPECT(env->GetObjectArrayElement(names, 2) == nullptr && threw(env, "java/lang/ArrayIndexOutOfBoundsException"));
}

NATIVE(void, exceptions)(JNIEnv* env, jclass) {
  jclass base = env->FindClass("JniTable$Base");
  EXPECT(!env->ExceptionCheck() && env->ExceptionOccurred() == nullptr);
  env->CallStaticVoidMethod(base, env->GetStaticMethodID(base, "fail", "()V"));
  EXPECT(env->ExceptionCheck());
  jthrowable first = env->ExceptionOccurred();
  collect(env);  // Forbidden with an exception pending, but libraries do it.
  EXPECT(threw(env, "java/lang/IllegalStateException") && !env->ExceptionCheck());
  EXPECT(env->Throw(first) == JNI_OK && env->IsSameObject(env->ExceptionOccurred(), first));
  env->ExceptionClear();
  EXPECT(env->ThrowNew(env->FindClass("java/io/IOException"), nullptr) == JNI_OK && threw(env, "java/io/IOException"));
}

NATIVE(void, raise)(JNIEnv* env, jclass, jstring message) {
  env->ThrowNew(env->FindClass("java/lang/ArithmeticException"), text_of(env, message).c_str());
}

NATIVE(jint, recurse)(JNIEnv* env, jclass type, jint depth) {
  static jmethodID descend = env->GetStaticMethodID(type, "descend", "(I)I");
  return env->CallStaticIntMethod(type, descend, depth);
}

NATIVE(void, references)(JNIEnv* env, jclass type) {
  jstring kept = env->NewStringUTF("kept");
  jobject global = env->NewGlobalRef(kept);
  jweak weak = env->NewWeakGlobalRef(kept);
  EXPECT(env->GetObjectRefType(kept) == JNILocalRefType && env->GetObjectRefType(type) == JNILocalRefType);
  EXPECT(env->GetObjectRefType(global) == JNIGlobalRefType && env->GetObjectRefType(weak) == JNIWeakGlobalRefType);
  EXPECT(env->GetObjectRefType(nullptr) == JNIInvalidRefType && env->NewGlobalRef(nullptr) == nullptr);

  EXPECT(env->PushLocalFrame(4) == JNI_OK);
  jweak inner = env->NewWeakGlobalRef(env->NewStringUTF("inner"));
  jobject survivor = env->PopLocalFrame(env->NewStringUTF("survivor"));
  env->DeleteLocalRef(kept);
  collect(env);
  EXPECT(env->IsSameObject(inner, nullptr) && env->NewLocalRef(inner) == nullptr);
  EXPECT(text_of(env, survivor) == "survivor" && text_of(env, weak) == "kept");
  env->DeleteGlobalRef(global);
  collect(env);
  EXPECT(env->IsSameObject(weak, nullptr));
  env->DeleteWeakGlobalRef(weak);
  env->DeleteWeakGlobalRef(inner);

  // Deleting out of order must make room, as a loop that walks a list relies on.
  jobject first = env->NewLocalRef(survivor), current = first;
  bool reused = false;
  for (int i = 0; i < 1000; ++i) {
    jobject next = env->NewLocalRef(current);
    env->DeleteLocalRef(current);
    current = next;
    reused |= current == first;
  }
  EXPECT(reused && env->EnsureLocalCapacity(50000) == JNI_OK && env->EnsureLocalCapacity(-1) < 0);
  for (int i = 0; i < 50000; ++i) current = env->NewLocalRef(current);
  collect(env);
  EXPECT(text_of(env, current) == "survivor");
  env->DeleteLocalRef(type);
  EXPECT(env->PushLocalFrame(1) == JNI_OK);  // Returning pops it.
}

NATIVE(void, keep)(JNIEnv* env, jclass, jobject object) {
  static jobject kept = nullptr;
  env->DeleteGlobalRef(kept);
  kept = env->NewGlobalRef(object);
}

NATIVE(void, buffers)(JNIEnv* env, jclass, jobject direct, jobject heap) {
  static_cast<jbyte*>(env->GetDirectBufferAddress(direct))[3] = 9;
  EXPECT(env->GetDirectBufferCapacity(direct) == 16);
  EXPECT(env->GetDirectBufferAddress(heap) == nullptr && env->GetDirectBufferCapacity(heap) == -1);
  static char memory[5];
  jobject made = env->NewDirectByteBuffer(memory, sizeof memory);
  EXPECT(env->GetDirectBufferAddress(made) == memory && env->GetDirectBufferCapacity(made) == 5);
}

NATIVE(void, reflection)(JNIEnv* env, jclass, jobject method, jobject field) {
  jclass base = env->FindClass("JniTable$Base");
  jmethodID equals = env->GetMethodID(env->FindClass("java/lang/Object"), "equals", "(Ljava/lang/Object;)Z");
  jmethodID method_id = env->FromReflectedMethod(method);
  EXPECT(method_id == env->GetStaticMethodID(base, "same", "(I)I"));
  EXPECT(env->CallBooleanMethod(method, equals, env->ToReflectedMethod(base, method_id, JNI_TRUE)));
  jfieldID field_id = env->FromReflectedField(field);
  EXPECT(field_id == env->GetFieldID(base, "j", "J"));
  EXPECT(env->CallBooleanMethod(field, equals, env->ToReflectedField(base, field_id, JNI_FALSE)));
}

NATIVE(void, lock)(JNIEnv* env, jclass, jobject object) { EXPECT(env->MonitorEnter(object) == JNI_OK); }
NATIVE(void, unlock)(JNIEnv* env, jclass, jobject object) { env->MonitorExit(object); }

NATIVE(void, threads)(JNIEnv* env, jclass type) {
  JavaVM* vm = nullptr;
  EXPECT(env->GetJavaVM(&vm) == JNI_OK && vm == java_vm);
  EXPECT(vm->DetachCurrentThread() != JNI_OK);
  jobject lock = env->NewGlobalRef(type);
  for (bool daemon : {false, true}) {
    std::thread([&] {
      JNIEnv* own = nullptr;
      auto** out = reinterpret_cast<void**>(&own);
      EXPECT(vm->GetEnv(out, JNI_VERSION_10) == JNI_EDETACHED);
      char name[] = "guest";
      JavaVMAttachArgs arguments{JNI_VERSION_10, name, nullptr};
      EXPECT((daemon ? vm->AttachCurrentThreadAsDaemon(out, &arguments) : vm->AttachCurrentThread(out, &arguments)) ==
             JNI_OK);
      jclass found = own->FindClass("JniTable");
      jobject who = own->CallStaticObjectMethod(found, own->GetStaticMethodID(found, "whoAmI", "()Ljava/lang/String;"));
      EXPECT(text_of(own, who) == (daemon ? "guest true" : "guest false"));
      collect(own);
      // Detaching releases it, or the next thread would wait for ever.
      EXPECT(own->MonitorEnter(lock) == JNI_OK && vm->DetachCurrentThread() == JNI_OK);
    }).join();
  }
  env->DeleteGlobalRef(lock);
}
