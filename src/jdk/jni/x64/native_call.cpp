// [DESIGN] Calls of JNI functions
// In the System V convention a callee ignores registers and stack words that it does not expect. So one C++ call that
// fills every argument register, and passes a block by value, can stand for any signature, and binding a native
// method generates no code. Binding works out where each argument goes, and a call only copies. A method that is called
// often then gets a stub for the same moves, which methods of one shape share.
#include "jdk/jni/native_call.h"

#include <mutex>
#include <string>
#include <unordered_map>

#include "jdk/native_interface.h"
#include "jdk/x64/native_stub.h"
#include "runtime/engine.h"

namespace ijen {
namespace {

constexpr int kFewStackWords = 8;
constexpr uint32_t kCallsBeforeStub = 200;

// What Method::native_code points at. Its moves follow it.
struct Plan {
  std::atomic<void*> function;
  NativeHandler handler;
  uint32_t move_count;
  std::atomic<uint32_t> calls{0};  // Threads may lose counts.

  NativeMove* moves() { return reinterpret_cast<NativeMove*>(this + 1); }
};

// Comes back in rax and xmm0.
struct Returned {
  uint64_t integer;
  double floating;
};

template <int kWords>
struct StackWords {
  uint64_t words[kWords];
};

template <class... Types>
[[gnu::always_inline]] inline Returned call_with(void* function, const uint64_t* words, Types... more) {
  using Function = Returned (*)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, Types...);
  return reinterpret_cast<Function>(function)(words[0], words[1], words[2], words[3], words[4], words[5], more...);
}

// With no stack words, the signature has no floating-point arguments either.
template <int kStackWords>
[[gnu::always_inline]] inline Returned call_function(void* function, const uint64_t* words) {
  if constexpr (kStackWords == 0) {
    return call_with(function, words);
  } else {
    const auto* f = reinterpret_cast<const double*>(words + kIntegerRegisters);
    return call_with(function, words, f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7],
                     *reinterpret_cast<const StackWords<kStackWords>*>(words + kRegisterWords));
  }
}

[[gnu::always_inline]] inline Value normalize(Returned returned, Kind kind) {
  if (kind == Kind::Reference) return Value::of(ref_of(reinterpret_cast<jobject>(returned.integer)));
  return value_from_c(
      kind == Kind::Float || kind == Kind::Double ? Value::of(returned.floating).bits : returned.integer, kind);
}

[[gnu::cold]] void install_stub(Method& method, Plan& plan) {
  static std::mutex mutex;
  static std::unordered_map<std::string, const uint8_t*> shared;
  if (method.is_synchronized()) return;
  NativeCall call{method.is_static() ? NativeCall::Protocol::JniStatic : NativeCall::Protocol::JniInstance,
                  {plan.moves(), plan.move_count},
                  method.argument_slots,
                  method.result};
  std::string shape{static_cast<char>(call.protocol), static_cast<char>(call.argument_slots),
                    static_cast<char>(call.result)};
  shape.append(reinterpret_cast<const char*>(call.moves.data()), call.moves.size_bytes());
  std::lock_guard lock(mutex);
  const uint8_t*& stub = shared[shape];
  if (stub == nullptr) stub = generate_native_stub(call).code;
  const uint8_t* general = engine.native_entry;
  if (stub != nullptr) method.entry.compare_exchange_strong(general, stub);
}

// The words that no move fills are passed on purpose.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
template <int kStackWords>
Result<Value> call_native(Thread& thread, Method& method, Arguments arguments) {
  Plan& plan = *static_cast<Plan*>(method.native_code);
  uint32_t calls = plan.calls.load(std::memory_order_relaxed);
  if (calls <= kCallsBeforeStub) plan.calls.store(calls + 1, std::memory_order_relaxed);
  if (calls == kCallsBeforeStub) install_stub(method, plan);
  uint64_t words[kRegisterWords + kStackWords];
  words[0] = reinterpret_cast<uint64_t>(&thread.jni->env);
  words[1] = reinterpret_cast<uint64_t>(method.is_static() ? &method.holder->mirror : arguments.reference_slot(0));
  for (NativeMove move : std::span(plan.moves(), plan.move_count)) {
    Value value = arguments[move.slot];
    auto handle = reinterpret_cast<uint64_t>(value.as<Ref>() ? arguments.reference_slot(move.slot) : nullptr);
    words[move.word] = move.form == NativeMove::Form::Handle ? handle : value.bits;
  }

  ReferenceTable& locals = thread.jni->locals;
  ReferenceTable::Scope outer = locals.open_scope();
  thread.enter_safe_region();
  Returned returned = call_function<kStackWords>(plan.function.load(std::memory_order_relaxed), words);
  thread.leave_safe_region();
  // A function that throws may return anything, so its result is not looked at.
  Value result = thread.exception ? Value{} : normalize(returned, method.result);
  locals.close_scope(outer);
  if (thread.exception) return Thrown{};
  return result;
}
#pragma GCC diagnostic pop

Plan* make_plan(Method& method, void* function) {
  void* memory = method.holder->arena().allocate(sizeof(Plan) + method.argument_slots * sizeof(NativeMove));
  auto* plan = new (memory) Plan{function, nullptr, 0};
  int slot = method.is_static() ? 0 : 1;
  int integers = 2, floats = 0, stack_words = 0;
  for (std::string_view type : Parameters(method.descriptor())) {
    Kind kind = kind_of(type);
    bool is_floating = kind == Kind::Float || kind == Kind::Double;
    int word = is_floating && floats < kFloatRegisters        ? kIntegerRegisters + floats++
               : !is_floating && integers < kIntegerRegisters ? integers++
                                                              : kRegisterWords + stack_words++;
    plan->moves()[plan->move_count++] = {static_cast<uint8_t>(slot),
                                         kind == Kind::Reference ? NativeMove::Form::Handle : NativeMove::Form::Bits,
                                         static_cast<uint16_t>(word)};
    slot += slots_of(kind);
  }
  plan->handler = stack_words == 0 && floats == 0 ? call_native<0>
                  : stack_words <= kFewStackWords ? call_native<kFewStackWords>
                                                  : call_native<kMaxArgumentSlots>;
  return plan;
}

Plan* plan_of(const Method& method) {
  return static_cast<Plan*>(__atomic_load_n(&method.native_code, __ATOMIC_ACQUIRE));
}

}  // namespace

NativeHandler prepare_native_call(Method& method, void* function) {
  Plan* plan = plan_of(method);
  if (plan == nullptr) {
    plan = make_plan(method, function);
    __atomic_store_n(&method.native_code, plan, __ATOMIC_RELEASE);
  }
  // A stub calls whatever is here, so an unbound method must not keep one.
  if (function == nullptr && plan->calls.exchange(0) > kCallsBeforeStub && !method.is_replaced())
    method.entry = engine.native_entry;
  plan->function.store(function, std::memory_order_relaxed);
  return plan->handler;
}

void* bound_function(const Method& method) {
  Plan* plan = plan_of(method);
  return plan != nullptr ? plan->function.load(std::memory_order_relaxed) : nullptr;
}

}  // namespace ijen
