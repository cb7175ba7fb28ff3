#include "jdk/jni/direct_buffers.h"

#include "base/jdk_version.h"
#include "base/text.h"
#include "jdk/jni/functions.h"
#include "runtime/allocation.h"
#include "runtime/calls.h"

namespace ijen {
namespace {

constinit KnownMethod buffer_constructor{"java/nio/DirectByteBuffer", "<init>", "(JI)V"};
constinit KnownMethod long_buffer_constructor{"java/nio/DirectByteBuffer", "<init>", "(JJ)V"};
constinit KnownClass direct_buffer{"sun/nio/ch/DirectBuffer"};
constinit KnownField buffer_address{"java/nio/Buffer", "address"};
constinit KnownField buffer_capacity{"java/nio/Buffer", "capacity"};

bool is_direct_buffer(Ref object) {
  Class* type = direct_buffer.if_loaded();
  return type != nullptr && is_instance(object, *type);
}

}  // namespace

Result<Ref> new_direct_buffer(Thread& thread, void* address, int64_t capacity) {
  if (capacity > INT32_MAX) {
    return throw_new(thread, "java/lang/IllegalArgumentException",
                     concat("capacity ", capacity, " is too large for a buffer"));
  }
  Method* constructor =
      TRY((jdk_version.has_long_buffer_capacity() ? long_buffer_constructor : buffer_constructor).get(thread));
  Root buffer(thread, TRY(new_instance(thread, *constructor->holder)));
  // An int travels as the low half of the same slot.
  TRY(call_method(thread, *constructor, buffer, reinterpret_cast<int64_t>(address), capacity));
  return buffer.get();
}

void add_buffer_functions(JniFunctions& table) {
  table.NewDirectByteBuffer = [](JNIEnv* env, void* address, jlong capacity) {
    return in_java<jobject>(env, [&](Thread& thread) { return new_direct_buffer(thread, address, capacity); });
  };
  table.GetDirectBufferAddress = [](JNIEnv* env, jobject buffer) {
    return in_vm<void*>(env, [&](Thread& /*thread*/) {
      return is_direct_buffer(ref_of(buffer)) ? buffer_address.get<void*>(ref_of(buffer)) : nullptr;
    });
  };
  table.GetDirectBufferCapacity = [](JNIEnv* env, jobject buffer) {
    return in_vm<jlong>(env, [&](Thread& /*thread*/) {
      return is_direct_buffer(ref_of(buffer)) ? buffer_capacity.get<int32_t>(ref_of(buffer)) : -1;
    });
  };
}

}  // namespace ijen
