#pragma once

#include <cstdint>
#include <span>

#include "classfile/descriptor.h"
#include "runtime/value.h"

// [DESIGN] Calls of C functions
// A JNI call and a foreign downcall are the same thing: moves from argument slots to the words of a System V call, a
// safe region around that call, and a result to narrow. One generator turns such a description into the entry of a
// native method, which builds the method's frame itself and calls nothing but the function.
namespace ijen {

// A word of a C call counts the integer registers, then the floating-point ones, then the stack.
constexpr int kIntegerRegisters = 6, kFloatRegisters = 8, kRegisterWords = kIntegerRegisters + kFloatRegisters;

// C leaves the bits above a narrow value undefined. `kind` is primitive.
[[gnu::always_inline]] inline Value value_from_c(uint64_t bits, Kind kind) {
  switch (kind) {
    case Kind::Boolean: return Value::of(static_cast<uint8_t>(bits) != 0);
    case Kind::Byte: return Value::of(static_cast<int8_t>(bits));
    case Kind::Char: return Value::of(static_cast<uint16_t>(bits));
    case Kind::Short: return Value::of(static_cast<int16_t>(bits));
    case Kind::Long:
    case Kind::Double: return {bits};
    default: return Value::of(static_cast<uint32_t>(bits));
  }
}

struct NativeMove {
  enum class Form : uint8_t {
    Bits,
    Handle,       // The address of a reference's slot, or null.
    HeapAddress,  // A reference plus the offset in the next slot. The call must have no safe region.
  };
  // Words that are for the stub, not for the function's parameters.
  enum : uint16_t { kVectorCount = 0xFFFC, kFunction, kReturnBuffer, kErrorNumber };

  uint8_t slot;
  Form form;
  uint16_t word;
};

// rax, rdx, xmm0 or xmm1.
struct ReturnRegister {
  bool is_vector;
  bool is_second;

  int buffer_bytes() const { return is_vector ? 16 : 8; }
};

struct NativeCall {
  // A JNI function is the first word at Method::native_code. It gets a JNIEnv, its class or receiver, and a scope for
  // local references.
  enum class Protocol : uint8_t { Foreign, ForeignCritical, JniStatic, JniInstance };

  Protocol protocol;
  std::span<const NativeMove> moves;
  int argument_slots;  // A foreign call's last slot is a reference that the function does not get.
  Kind result;
  std::span<const ReturnRegister> buffered_results;  // For the address in kReturnBuffer.
};

struct NativeStub {
  const uint8_t* code;  // Null if the code space is full.
  size_t bytes;
};
NativeStub generate_native_stub(const NativeCall& call);

// An entry that goes on to the address in a field of the method's last argument.
const uint8_t* generate_stub_selector(int argument_slots, uint32_t field_offset);

// What a C caller passed in registers, and what it will find in those that carry results.
struct UpcallFrame {
  uint64_t words[kRegisterWords];
  uint64_t results[2][2];  // By is_vector, then by is_second.
  const uint64_t* stack;
};
// Each C function that leads to Java is a jump to one shared entry, so that it may be freed while a call is under way.
const uint8_t* generate_upcall_entry(void (*handler)(void* context, UpcallFrame&));
NativeStub generate_upcall_stub(const uint8_t* entry, void* context);

}  // namespace ijen
