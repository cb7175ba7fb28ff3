// The natives of java.lang.foreign.Linker. The library has split structs into words and assigned each word its register
// or stack offset, so the VM only moves numbers.
#include "jdk/foreign_linker.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "base/check.h"
#include "base/text.h"
#include "jdk/builtins.h"
#include "jdk/jni/functions.h"
#include "jdk/x64/native_stub.h"
#include "runtime/calls.h"
#include "runtime/code_space.h"
#include "runtime/engine.h"
#include "runtime/method_handles.h"

namespace ijen {
namespace {

constexpr std::string_view kEntryPoint = "jdk/internal/foreign/abi/NativeEntryPoint";
constexpr std::string_view kStorage = "jdk/internal/foreign/abi/VMStorage";
constexpr std::string_view kUpcallLinker = "jdk/internal/foreign/abi/UpcallLinker";
constexpr std::string_view kUpcallStubs = "jdk/internal/foreign/abi/UpcallStubs";
constinit KnownClass entry_point_class{kEntryPoint};
constinit KnownField entry_point_stub{kEntryPoint, "downcallStubAddress"};
constinit KnownField storage_type{kStorage, "type"};
constinit KnownField storage_index{kStorage, "indexOrOffset"};
constinit KnownField argument_storages{"jdk/internal/foreign/abi/UpcallLinker$CallRegs", "argRegs"};
constinit KnownField result_storages{"jdk/internal/foreign/abi/UpcallLinker$CallRegs", "retRegs"};
constinit KnownField handle_type{"java/lang/invoke/MethodHandle", "type"};
constinit KnownField type_result{"java/lang/invoke/MethodType", "rtype"};
constinit KnownField type_parameters{"java/lang/invoke/MethodType", "ptypes"};

enum class StorageType : int8_t { Integer, Vector, X87, Stack, Placeholder };

uint16_t word_of(Ref storage) {
  // By the number of a register in the instruction set.
  constexpr uint16_t kIntegerWords[] = {NativeMove::kVectorCount, 3, 2, 0, 0, 0, 1, 0, 4, 5};
  auto index = storage_index.get<int32_t>(storage);
  switch (storage_type.get<StorageType>(storage)) {
    case StorageType::Integer: return kIntegerWords[index];
    case StorageType::Vector: return kIntegerRegisters + index;
    case StorageType::Stack: return kRegisterWords + index / 8;
    case StorageType::Placeholder: return NativeMove::kFunction + index;
    default: fatal("the library asks for an x87 register in a foreign call");
  }
}

// What the library has decided for a downcall or an upcall.
struct Signature {
  std::vector<NativeMove> moves;
  std::vector<Kind> kinds;  // One for each move.
  std::vector<ReturnRegister> results;
  int slots;
  Kind result;

  Signature(Ref type, Ref arguments, Ref returns, int first_slot)
      : slots(first_slot), result(class_of_mirror(type_result.get(type)).kind) {
    Ref parameters = type_parameters.get(type);
    for (int32_t i = 0; i < parameters.length(); ++i) {
      Kind kind = class_of_mirror(parameters.element(i)).kind;
      // The offset into a heap segment has no storage of its own.
      if (Ref storage = arguments.element(i)) {
        auto form = kind == Kind::Reference ? NativeMove::Form::HeapAddress : NativeMove::Form::Bits;
        moves.push_back({static_cast<uint8_t>(slots), form, word_of(storage)});
        kinds.push_back(kind);
      }
      slots += slots_of(kind);
    }
    for (int32_t i = 0; i < returns.length(); ++i) {
      Ref storage = returns.element(i);
      results.push_back(
          {storage_type.get<StorageType>(storage) == StorageType::Vector, storage_index.get<int32_t>(storage) != 0});
    }
  }

  bool has_return_buffer() const { return results.size() > 1; }
};

struct Upcall {
  Signature signature;
  jobject target;
};

// The stubs that the library has not freed yet, by address.
class LiveStubs {
 public:
  struct Entry {
    size_t bytes;
    Upcall* upcall;
  };

  int64_t add(NativeStub stub, Upcall* upcall = nullptr) {
    std::lock_guard lock(mutex_);
    if (stub.code != nullptr) entries_[stub.code] = {stub.bytes, upcall};
    return reinterpret_cast<int64_t>(stub.code);
  }

  // Zero bytes if there is no such stub.
  Entry free(int64_t address) {
    const auto* code = reinterpret_cast<const uint8_t*>(address);
    std::lock_guard lock(mutex_);
    auto node = entries_.extract(code);
    if (node.empty()) return {};
    free_code(code, node.mapped().bytes);
    return node.mapped();
  }

 private:
  std::mutex mutex_;
  std::unordered_map<const uint8_t*, Entry> entries_;
};

LiveStubs& live_stubs() {
  static LiveStubs stubs;
  return stubs;
}

// Zero if the code space is full, for which the library throws.
int64_t make_downcall(Thread& /*thread*/, Ref type, Ref /*abi*/, Ref arguments, Ref returns, bool /*has_buffer*/,
                      int32_t /*captured_state*/, bool has_safe_region) {
  Signature signature(type, arguments, returns, 0);
  NativeCall call{has_safe_region ? NativeCall::Protocol::Foreign : NativeCall::Protocol::ForeignCritical,
                  signature.moves, signature.slots + 1, signature.result};
  if (signature.has_return_buffer()) call.buffered_results = signature.results;
  return live_stubs().add(generate_native_stub(call));
}

// A thread that C started stays attached, as a daemon, until it ends.
Thread& attach_for_upcalls() {
  static const pthread_key_t detacher = [] {
    pthread_key_t key{};
    IJEN_CHECK(pthread_key_create(&key, [](void* vm) { static_cast<JavaVM*>(vm)->DetachCurrentThread(); }) == 0);
    return key;
  }();
  void* env = nullptr;
  if (the_java_vm()->AttachCurrentThreadAsDaemon(&env, nullptr) != JNI_OK) {
    if (!has_vm_ended()) fatal("a native thread could not join the VM to make an upcall");
    while (true) pause();  // The process is exiting, and there is no result to return.
  }
  pthread_setspecific(detacher, the_java_vm());
  return *Thread::current();
}

void run_upcall(void* context, UpcallFrame& frame) {
  Thread& thread = Thread::current() != nullptr ? *Thread::current() : attach_for_upcalls();
  if (!thread.in_safe_region())
    fatal("wrong thread state for upcall: a critical function must not call back into Java");
  // The target may free its own stub, and this with it.
  const Upcall& upcall = *static_cast<Upcall*>(context);
  const Signature& signature = upcall.signature;
  const size_t result_count = signature.results.size();
  ReturnRegister results[2] = {};
  std::copy_n(signature.results.begin(), result_count, results);
  alignas(16) uint64_t buffer[4] = {};

  thread.leave_safe_region();
  {
    Root pending(thread, take_exception(thread));
    Ref target = ref_of(upcall.target);
    thread.arguments[0] = Value::of(target);
    for (size_t i = 0; i < signature.moves.size(); ++i) {
      auto [slot, form, word] = signature.moves[i];
      uint64_t bits = word == NativeMove::kReturnBuffer ? reinterpret_cast<uint64_t>(buffer)
                      : word < kRegisterWords           ? frame.words[word]
                                                        : frame.stack[word - kRegisterWords];
      thread.arguments[slot] = value_from_c(bits, signature.kinds[i]);
    }
    uint64_t result = engine.call_java(&thread, &method_of_handle(target));
    // The library ends the process for what the target throws, so this is an error of the VM such as a full stack.
    if (thread.exception) fatal(concat("uncaught exception in an upcall: ", describe_exception(thread.exception)));
    thread.exception = pending.get();
    if (result_count == 1) buffer[0] = result;
  }
  thread.enter_safe_region();
  for (size_t i = 0, offset = 0; i < result_count; offset += results[i++].buffer_bytes()) {
    frame.results[results[i].is_vector ? 1 : 0][results[i].is_second ? 1 : 0] = buffer[offset / 8];
  }
}

void delete_upcall(Thread& thread, Upcall* upcall) {
  SafeRegion region(thread);
  thread.jni->env.DeleteGlobalRef(upcall->target);
  delete upcall;
}

int64_t make_upcall(Thread& thread, Handle target, Ref /*abi*/, Ref storages) {
  auto* upcall = new Upcall{
      Signature(handle_type.get(target.get()), argument_storages.get(storages), result_storages.get(storages), 1)};
  {
    SafeRegion region(thread);
    upcall->target = thread.jni->env.NewGlobalRef(reinterpret_cast<jobject>(const_cast<Ref*>(target.operator->())));
  }
  static const uint8_t* entry = generate_upcall_entry(run_upcall);
  int64_t address = live_stubs().add(generate_upcall_stub(entry, upcall), upcall);
  if (address == 0) delete_upcall(thread, upcall);
  return address;
}

bool free_stub(Thread& thread, int64_t address) {
  LiveStubs::Entry freed = live_stubs().free(address);
  if (freed.upcall != nullptr) delete_upcall(thread, freed.upcall);
  return freed.bytes != 0;
}

void register_natives(Thread& /*thread*/) {}

constexpr Builtin kBuiltins[] = {
    {kEntryPoint, "registerNatives", {}, builtin<register_natives>},
    {kEntryPoint, "makeDowncallStub", {}, builtin<make_downcall>},
    {kEntryPoint, "freeDowncallStub0", {}, builtin<free_stub>},
    {kUpcallLinker, "registerNatives", {}, builtin<register_natives>},
    {kUpcallLinker, "makeUpcallStub", {}, builtin<make_upcall>},
    {kUpcallStubs, "registerNatives", {}, builtin<register_natives>},
    {kUpcallStubs, "freeUpcallStub0", {}, builtin<free_stub>},
};

}  // namespace

std::span<const Builtin> foreign_builtins() { return kBuiltins; }

Result<void> prepare_link_to_native(Thread& thread, Method& linker) {
  if (linker.entry.load(std::memory_order_acquire) != engine.native_entry) return {};
  TRY(entry_point_class.load(thread));
  const uint8_t* entry = generate_stub_selector(linker.argument_slots, entry_point_stub.offset());
  if (entry == nullptr) return throw_out_of_memory(thread, "no room for the code of a downcall");
  linker.entry.store(entry, std::memory_order_release);
  return {};
}

}  // namespace ijen
