#pragma once

#include <cstdint>

// The C++ functions that generated code calls with a walkable stack. They may collect, and one that throws does not
// return: the stub unwinds. Each row gives the arguments after the thread, and the result.
// clang-format off
#define IJEN_RUNTIME_CALLS(X)                                                                         \
  X(Poll, poll)                           /* Safepoint; or StackOverflowError, at a method's entry */ \
  X(LoopPoll, loop_poll)                  /* Safepoint only */                                        \
  X(NewInstance, allocate_instance)       /* Class -> reference */                                    \
  X(NewArray, allocate_array)             /* array Class, length -> reference */                      \
  X(NewGroup, allocate_group)             /* Class, as in new_instance_with_room -> reference */      \
  X(NewOnStack, allocate_past_stack)      /* As NewInstance or NewArray, if the object stack is full */ \
  X(NewMultiArray, allocate_multi_array)  /* array Class, count; lengths in arguments[8...] */        \
  X(RegisterFinalizer, finalize_later)    /* reference */                                             \
  X(MonitorEnter, enter_monitor)          /* non-null reference */                                    \
  X(MonitorExit, exit_monitor)            /* non-null reference */                                    \
  X(Throw, throw_exception)               /* non-null reference */                                    \
  X(ThrowNullPointer, null_pointer)                                                                   \
  X(ThrowOutOfBounds, out_of_bounds)      /* index, length */                                         \
  X(ThrowDivisionByZero, division_by_zero)                                                            \
  X(ThrowClassCast, class_cast)           /* reference, wanted Class */                               \
  X(ThrowArrayStore, array_store)         /* stored reference */                                      \
  X(Deoptimize, deoptimize)               /* Through the saving stub only */                          \
  X(ThrowFailedCall, failed_call)         /* The rest serve the lower tiers and the stubs */          \
  X(ThrowAbstract, abstract_call)         /* receiver, Method */                                      \
  X(NewMultiArrayInFrame, allocate_multi_array_in_frame) /* array Class, the last length's slot */    \
  X(Rethrow, rethrow)                     /* The pending exception */                                 \
  X(Resolve, resolve)                     /* -> PoolEntry of the current instruction */               \
  X(NewObjectArray, allocate_object_array) /* component Class, length -> reference */                 \
  X(WarmUp, warm_up)                      /* The method's budget ran out, or a poll failed */         \
  X(LeaveLocked, leave_locked)            /* A method returns with other locks than it should */      \
  X(InvokeNative, invoke_native)          /* Method, first argument slot -> value */
// clang-format on

namespace ijen {

enum class RuntimeCall : uint8_t {
#define IJEN_ENUMERATE(name, function) name,
  IJEN_RUNTIME_CALLS(IJEN_ENUMERATE)
#undef IJEN_ENUMERATE
      Count
};

const void* runtime_function(RuntimeCall call);

}  // namespace ijen
