#include "runtime/strings.h"

#include <cstdlib>
#include <cstring>

#include "jdk/jni/functions.h"

namespace ijen {
namespace {

// Strings may be stored in Latin-1, so native code always gets a copy. It ends with a zero.
template <class Unit>
Result<Unit*> allocate_copy(Thread& thread, size_t length, jboolean* is_copy) {
  auto* copy = static_cast<Unit*>(std::malloc((length + 1) * sizeof(Unit)));
  if (copy == nullptr) return throw_out_of_memory(thread, "no native memory for a copy of a string");
  copy[length] = 0;
  if (is_copy != nullptr) *is_copy = JNI_TRUE;
  return copy;
}

const jchar* get_chars(JNIEnv* env, jstring string, jboolean* is_copy) {
  return in_vm<const jchar*>(env, [&](Thread& thread) -> Result<const jchar*> {
    int32_t length = string_length(ref_of(string));
    jchar* copy = TRY(allocate_copy<jchar>(thread, length, is_copy));
    copy_chars(ref_of(string), 0, length, reinterpret_cast<char16_t*>(copy));
    return copy;
  });
}

const char* get_utf_chars(JNIEnv* env, jstring string, jboolean* is_copy) {
  return in_vm<const char*>(env, [&](Thread& thread) -> Result<const char*> {
    std::string text = to_utf8(ref_of(string));
    char* copy = TRY(allocate_copy<char>(thread, text.size(), is_copy));
    text.copy(copy, text.size());
    return copy;
  });
}

template <class Unit>
void release_chars(JNIEnv* /*env*/, jstring /*string*/, const Unit* copy) {
  std::free(const_cast<Unit*>(copy));
}

Result<void> check_region(Thread& thread, Ref string, jsize start, jsize count) {
  if (start >= 0 && count >= 0 && start <= string_length(string) - count) return {};
  return throw_new(thread, "java/lang/StringIndexOutOfBoundsException");
}

void get_region(JNIEnv* env, jstring string, jsize start, jsize count, jchar* out) {
  in_java<void>(env, [&](Thread& thread) -> Result<void> {
    TRY(check_region(thread, ref_of(string), start, count));
    copy_chars(ref_of(string), start, count, reinterpret_cast<char16_t*>(out));
    return {};
  });
}

void get_utf_region(JNIEnv* env, jstring string, jsize start, jsize count, char* out) {
  in_java<void>(env, [&](Thread& thread) -> Result<void> {
    TRY(check_region(thread, ref_of(string), start, count));
    std::u16string region(count, 0);
    copy_chars(ref_of(string), start, count, region.data());
    std::string text = to_utf8(region);
    if (out != nullptr) std::memcpy(out, text.c_str(), text.size() + 1);
    return {};
  });
}

}  // namespace

void add_string_functions(JniFunctions& table) {
  table.NewString = [](JNIEnv* env, const jchar* chars, jsize length) {
    std::u16string_view text(reinterpret_cast<const char16_t*>(chars), length);
    return in_java<jstring>(env, [&](Thread& thread) { return new_string(thread, text); });
  };
  table.NewStringUTF = [](JNIEnv* env, const char* text) -> jstring {
    if (text == nullptr) return nullptr;
    return in_java<jstring>(env, [&](Thread& thread) { return new_string(thread, text); });
  };
  table.GetStringLength = [](JNIEnv* env, jstring string) {
    return in_vm<jsize>(env, [&](Thread& /*thread*/) { return string_length(ref_of(string)); });
  };
  table.GetStringUTFLength = [](JNIEnv* env, jstring string) {
    return in_vm<jsize>(env, [&](Thread& /*thread*/) { return to_utf8(ref_of(string)).size(); });
  };
  table.GetStringUTFLengthAsLong = [](JNIEnv* env, jstring string) {
    return in_vm<jlong>(env, [&](Thread& /*thread*/) { return to_utf8(ref_of(string)).size(); });
  };
  table.GetStringChars = table.GetStringCritical = get_chars;
  table.ReleaseStringChars = table.ReleaseStringCritical = release_chars<jchar>;
  table.GetStringUTFChars = get_utf_chars;
  table.ReleaseStringUTFChars = release_chars<char>;
  table.GetStringRegion = get_region;
  table.GetStringUTFRegion = get_utf_region;
}

}  // namespace ijen
