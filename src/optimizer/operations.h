#pragma once

#include <cstdint>
#include <string_view>

// The operations of the IR. Each row gives the name and the effects; its comment gives the inputs, then the members of
// Node that it uses. Arithmetic has Java's meaning in the node's own representation.
//
// An *address* is the first two inputs, base and index, and `access`:
//   (base is a Ref ? base * 8 : base) + (index << access.shift) + access.offset
// The base is a Ref or a Long. The index is a Long, or an Int that is not negative; for a field it is the constant 0.
// A static field's base is its mirror, an immediate. Nothing is checked: guards have come before.
//
// A *test* is the first two inputs and `condition`.
// clang-format off
#define IJEN_OPERATIONS(X)                                                                                             \
  /* In no block. */                                                                                                   \
  X(Constant, kPure)        /* `bits`, as Value holds them; or, for an object that can move, the slot `root` */        \
  X(Virtual, kPure)         /* Names an object that was never allocated; only frame states mention it */               \
  /* At the start of a block. */                                                                                       \
  X(Parameter, kPinned)     /* `slot` of the arguments; on entry at a loop, of the old frame's locals and stack */     \
  X(Phi, kPinned)           /* One input for each predecessor */                                                       \
  X(Catch, kPinned | kKept) /* The exception; first in a landing pad */                                                \
  /* Int, Long, Float and Double. A constant operand of a commutative operation is the second. */                      \
  X(Add, kPure | kCommutes)                                                                                            \
  X(Sub, kPure)                                                                                                        \
  X(Mul, kPure | kCommutes)                                                                                            \
  X(Div, kPure | kGuarded)  /* An integer divisor is not zero; its `type` tells whether it may be -1 */                \
  X(Neg, kPure)                                                                                                        \
  X(Abs, kPure)                                                                                                        \
  X(Min, kPure | kCommutes) /* Integers only */                                                                        \
  X(Max, kPure | kCommutes)                                                                                            \
  /* Int and Long. A shift count is an Int, of which only the low five or six bits matter. */                          \
  X(Rem, kPure | kGuarded)                                                                                             \
  X(MulHigh, kPure | kCommutes) /* Long only: the signed product's high half */                                        \
  X(And, kPure | kCommutes)                                                                                            \
  X(Or, kPure | kCommutes)                                                                                             \
  X(Xor, kPure | kCommutes)                                                                                            \
  X(Shl, kPure)                                                                                                        \
  X(Shr, kPure)                                                                                                        \
  X(Ushr, kPure)                                                                                                       \
  X(RotateLeft, kPure)                                                                                                 \
  X(ReverseBytes, kPure)                                                                                               \
  X(BitCount, kPure)        /* These three take an Int or a Long and give an Int */                                    \
  X(LeadingZeros, kPure)                                                                                               \
  X(TrailingZeros, kPure)                                                                                              \
  /* Float and Double. */                                                                                              \
  X(Sqrt, kPure)                                                                                                       \
  X(Floor, kPure)                                                                                                      \
  X(Ceil, kPure)                                                                                                       \
  X(Rint, kPure)                                                                                                       \
  X(Fma, kPure)             /* a * b + c, rounded once */                                                              \
  /* Conversions, from the input's representation to the node's. */                                                    \
  X(Convert, kPure)         /* i2l to d2f */                                                                           \
  X(ZeroExtend, kPure)      /* Int to Long */                                                                          \
  X(Narrow, kPure)          /* Int to Int: sign-extends `access.kind`, Byte or Short */                                \
  X(Bits, kPure)            /* The same bits: Int and Float, Long and Double, or a mirror's Int to Ref */              \
  X(Compare, kPure)         /* a, b: -1, 0 or 1 for Long, Float or Double; NaN gives 1 if `if_unordered`, else -1 */   \
  X(Select, kPure)          /* test, value if true, value if false */                                                  \
  /* Memory. */                                                                                                        \
  X(ThreadPointer, kPure)   /* The Thread's address, a Long */                                                         \
  X(ClassOf, kPure | kGuarded)     /* object: the address of its Class, an Int */                                      \
  X(ArrayLength, kPure | kGuarded) /* array */                                                                         \
  X(Load, kReads | kGuarded)       /* address; widens `access.kind` */                                                 \
  X(Store, kWrites | kKept)        /* address, value; a card mark follows if `access.needs_barrier` */                 \
  /* These three are full fences, for any integer kind or a reference, with a card mark as for Store. */               \
  X(CompareExchange, kWrites | kKept) /* address, expected, value: gives the old value, widened */                     \
  X(Exchange, kWrites | kKept)        /* address, value: gives the old value */                                        \
  X(FetchAdd, kWrites | kKept)        /* address, addend: gives the old value */                                       \
  X(Fence, kWrites | kKept)        /* Orders the compiler; also the processor's stores before loads if `is_full` */    \
  X(KeepAlive, kKept)              /* object: a use, and no code */                                                    \
  X(SpinWait, kWrites | kKept)     /* A hint to the processor */                                                       \
  /* from, from index, to, to index, count: moves elements of `access.kind` that may overlap, each one whole, with */  \
  /* card marks if `access.needs_barrier`. The count may be zero. */                                                   \
  X(ArrayCopy, kReads | kWrites | kKept)                                                                               \
  /* Allocation gives zeroed objects. */                                                                               \
  X(New, kSafepoint)        /* `klass` */                                                                              \
  X(NewArray, kSafepoint)   /* array Class (an Int, mostly constant), length (not negative); `access.kind` */          \
  X(NewAfter, kPinned)      /* first of its `group`, Class, length or 0: the object `access.offset` bytes on */        \
  X(Release, kWrites | kKept) /* object: one with `stack_bytes`, which is dead, gives them back to the stack */        \
  /* These three serve escape analysis, and are gone after it. */                                                        \
  X(Boxed, kPinned)         /* box, value: the box, which valueOf gave; `access` is that of its field */               \
  X(Existing, kPinned)      /* A constant that a loop will replace with new objects of its class */                    \
  X(Checkpoint, kExits | kKept) /* A state to allocate with, should an object escape at the next node */               \
  /* Locks are balanced, and their objects are not null. */                                                            \
  X(MonitorEnter, kSafepoint | kWrites | kKept) /* object; its state is the one after it, with the lock held */        \
  X(MonitorExit, kWrites | kKept)  /* object, which is on top of the lock stack; the slow path is a leaf call */       \
  /* Leaving this code. */                                                                                             \
  X(Guard, kExits | kKept)  /* test: deoptimizes unless it holds, recording `surprise` at the state's instruction */   \
  X(StackCheck, kSafepoint | kKept) /* Follows the parameters: RuntimeCall::Poll */                                    \
  X(Poll, kSafepoint | kKept)       /* RuntimeCall::LoopPoll */                                                        \
  /* The next three take one input for each argument. The states of the first two have popped the arguments and */     \
  /* resume after the call; every other state re-executes its instruction. */                                          \
  X(Call, kCalls)           /* Runs `method` through its entry */                                                      \
  X(CallVirtual, kCalls)    /* Selects the resolved `method` by the class of a receiver that is not null */            \
  X(CallRuntime, kCalls)    /* `runtime_call`, with at most two Int or Ref arguments */                                \
  /* Arguments, then the address of an accessor's unboxed entry; `access.kind` is its result. The state resumes */     \
  /* after the call of the accessor itself. */                                                                         \
  X(CallUnboxed, kCalls)                                                                                               \
  X(Rebox, kCalls)          /* value: runs `method`, a valueOf, for a box that escape analysis has put off */          \
  /* `leaf->function` with up to six arguments in the C convention, where a Ref is its 32 bits. Never collects. */     \
  X(CallLeaf, kReads | kWrites | kKept)                                                                                \
  X(CallPure, kPure)        /* The same, for a function of its arguments alone */                                      \
  /* Vectors, which `lanes` describes. Only the last passes see them, and none lives across a safepoint. */            \
  X(Broadcast, kPure)       /* A value in every lane */                                                                \
  X(LaneIndexes, kPure)     /* 0, 1, 2 ... */                                                                          \
  X(Lanewise, kPure)        /* `lanes.op` on each lane; a shift count must be in range */                              \
  X(Reduce, kPure)          /* Combines the lanes by `lanes.op` */                                                     \
  X(VectorLoad, kReads | kGuarded) /* As Load and Store, for consecutive elements */                                   \
  X(VectorStore, kWrites | kKept)                                                                                      \
  X(VectorsDone, kKept)     /* No vector lives past this */                                                            \
  /* The last node of a block. */                                                                                      \
  X(Jump, kEnds)                                                                                                       \
  X(Branch, kEnds)          /* test; successors: true, false */                                                        \
  X(JumpTable, kEnds)       /* An Int within `table`, which holds indexes of (distinct) successors */                  \
  X(Try, kEnds)             /* Directly follows a call; successors: its return, its landing pad (each has no other */  \
                            /* predecessor). A site without one leaves its exceptions to the runtime */                \
  X(Return, kEnds)          /* The value, already narrowed, if there is one */                                         \
  X(Deoptimize, kEnds | kExits) /* Records `surprise` as a guard does */                                               \
  X(Unreachable, kEnds)     /* Follows a call that always throws */
// clang-format on

namespace ijen::ir {

namespace effect {
constexpr uint16_t kPure = 0x1;  // A function of its inputs.
constexpr uint16_t kCommutes = 0x2;
constexpr uint16_t kGuarded = 0x4;     // May fault if it runs ahead of the checks that precede it.
constexpr uint16_t kPinned = 0x8;      // Its meaning comes from its place.
constexpr uint16_t kReads = 0x10;      // The memory that `access.alias` names.
constexpr uint16_t kWrites = 0x20;     // The same.
constexpr uint16_t kSafepoint = 0x40;  // Has a state; may collect, and the code may be invalidated meanwhile.
constexpr uint16_t kExits = 0x80;      // Has a state; may deoptimize.
constexpr uint16_t kKept = 0x100;      // Stays even if its value is unused.
constexpr uint16_t kTerminator = 0x200;
constexpr uint16_t kEnds = kTerminator | kKept;
constexpr uint16_t kCalls = kReads | kWrites | kSafepoint | kKept;

inline constexpr uint16_t kOfOperation[] = {
#define IJEN_EFFECTS(name, effects) effects,
    IJEN_OPERATIONS(IJEN_EFFECTS)
#undef IJEN_EFFECTS
};
}  // namespace effect

enum class Op : uint8_t {
#define IJEN_ENUMERATE(name, effects) name,
  IJEN_OPERATIONS(IJEN_ENUMERATE)
#undef IJEN_ENUMERATE
};

// How a value is held. An Int or a Ref in a register has a zero upper half.
enum class Rep : uint8_t { None, Int, Long, Float, Double, Ref, Vector };

// In pairs of opposites. Floats take the first six, and Node::if_unordered is then the answer for a NaN.
enum class Condition : uint8_t {
  Equal,
  NotEqual,
  Less,
  GreaterEqual,
  Greater,
  LessEqual,
  Below,  // These four are unsigned.
  AboveEqual,
  Above,
  BelowEqual,
  Subtype,  // Of two Class addresses; the second is mostly constant.
  NotSubtype,
};

constexpr Condition negate(Condition condition) { return static_cast<Condition>(static_cast<int>(condition) ^ 1); }

// The same question with the operands exchanged. Not for the subtype tests.
constexpr Condition mirror(Condition condition) {
  using enum Condition;
  constexpr Condition kMirrored[] = {Equal,        NotEqual, Greater,    LessEqual, Less,
                                     GreaterEqual, Above,    BelowEqual, Below,     AboveEqual};
  return kMirrored[static_cast<int>(condition)];
}

constexpr bool is_java_call(Op op) {
  return op == Op::Call || op == Op::CallVirtual || op == Op::CallUnboxed || op == Op::Rebox;
}

std::string_view name_of(Op op);
std::string_view name_of(Condition condition);

}  // namespace ijen::ir
