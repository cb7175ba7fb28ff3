#pragma once

#include <cstdint>

#include "codegen/runtime_calls.h"

namespace ijen {

// Shared pieces of generated code.
struct Stubs {
  // Arguments in rsi and rdx, result in rax; every other register is lost. A marker must follow the call.
  const uint8_t* runtime[static_cast<int>(RuntimeCall::Count)];
  // For slow paths: arguments in Thread::arguments[0] and [1], result in [0]; keeps every register but the flags. The
  // registers are in the stub's frame meanwhile (see runtime/x64/saved_registers.h), where the collector may update
  // them. A marker must follow the call. A reference result is not a root, so an overwritten marker drops it.
  const uint8_t* saving[static_cast<int>(RuntimeCall::Count)];
  const uint8_t* runtime_function;   // Like the first, for the function in rax.
  const uint8_t* restore_registers;  // The end of a saving stub, from its frame.

  // The rest never collect, need no marker, and keep every register but rax, rbx and the flags.
  // eax: receiver Class, ebx: an interface's Method. Gives the Method to call in rbx.
  const uint8_t* interface_dispatch;
  // eax: Class, ebx: any Class. Gives 1 in ebx if the first is a subtype of the second, else 0.
  const uint8_t* subtype_test;

  // The inline caches of the lower tiers. r12 is the ReceiverSlot, or zero if the method has no feedback yet.
  // Called in place of the resolved Method in rbx, which needs dispatch. The receiver may be null.
  const uint8_t* cached_call;
  // The same for a method that may need no dispatch, as its PoolEntry in rax says.
  const uint8_t* cached_or_direct_call;
  // Like subtype_test, but eax is a reference, and rcx is lost too. Null gives 0.
  const uint8_t* cached_type_test;
};
extern Stubs stubs;

void generate_stubs();

}  // namespace ijen
