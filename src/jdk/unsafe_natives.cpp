// jdk.internal.misc.Unsafe. A location is an object and an offset, or null and an address; since a null reference is
// address zero, the two are the same sum.
#include <cstdlib>
#include <cstring>
#include <vector>

#include "base/text.h"
#include "jdk/builtins.h"
#include "jdk/java_threads.h"
#include "jdk/reflection.h"
#include "runtime/allocation.h"
#include "runtime/blocking.h"
#include "runtime/class_loader.h"
#include "runtime/exceptions.h"
#include "runtime/strings.h"

namespace ijen {
namespace {

template <class T>
void store(Ref base, int64_t offset, T value) {
  if constexpr (std::is_same_v<T, Ref>) {
    base.set(offset, value);
  } else {
    *base.field<volatile T>(offset) = value;
  }
}

// On x86-64 a plain load is all that a volatile read needs. Floating-point values travel as their bits.
template <class T>
T get(Thread& /*thread*/, Ref /*self*/, Ref base, int64_t offset) {
  return *base.field<volatile T>(offset);
}

bool get_boolean(Thread& thread, Ref self, Ref base, int64_t offset) {
  return get<uint8_t>(thread, self, base, offset) != 0;
}

template <class T>
void put(Thread& /*thread*/, Ref /*self*/, Ref base, int64_t offset, T value) {
  store(base, offset, value);
}

template <class T>
void put_volatile(Thread& /*thread*/, Ref /*self*/, Ref base, int64_t offset, T value) {
  store(base, offset, value);
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

template <class T>
T compare_and_exchange(Thread& /*thread*/, Ref /*self*/, Ref base, int64_t offset, T expected, T value) {
  __atomic_compare_exchange(base.field<T>(offset), &expected, &value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  if constexpr (std::is_same_v<T, Ref>) record_store(base.field<T>(offset));
  return expected;
}

template <class T>
bool compare_and_set(Thread& thread, Ref self, Ref base, int64_t offset, T expected, T value) {
  return compare_and_exchange(thread, self, base, offset, expected, value) == expected;
}

Ref get_uncompressed_object(Thread& /*thread*/, Ref /*self*/, int64_t address) {
  return Ref::at(*reinterpret_cast<void**>(address));
}

void full_fence(Thread& /*thread*/, Ref /*self*/) { std::atomic_thread_fence(std::memory_order_seq_cst); }
void ordering_fence(Thread& /*thread*/, Ref /*self*/) { std::atomic_thread_fence(std::memory_order_acq_rel); }
void register_natives(Thread& /*thread*/) {}

// The library calls these only if DATA_CACHE_LINE_FLUSH_SIZE is not zero.
Result<Value> refuse_writeback(Thread& thread, Method& /*method*/, Arguments /*arguments*/) {
  return throw_new(thread, "java/lang/UnsupportedOperationException", "writebackMemory not enabled!");
}

int64_t allocate_memory(Thread& /*thread*/, Ref /*self*/, int64_t bytes) {
  return reinterpret_cast<int64_t>(std::malloc(bytes));
}

int64_t reallocate_memory(Thread& /*thread*/, Ref /*self*/, int64_t address, int64_t bytes) {
  return reinterpret_cast<int64_t>(std::realloc(reinterpret_cast<void*>(address), bytes));
}

void free_memory(Thread& /*thread*/, Ref /*self*/, int64_t address) { std::free(reinterpret_cast<void*>(address)); }

void set_memory(Thread& /*thread*/, Ref /*self*/, Ref base, int64_t offset, int64_t bytes, int8_t value) {
  std::memset(base.field<char>(offset), value, bytes);
}

void copy_memory(Thread& /*thread*/, Ref /*self*/, Ref from, int64_t from_offset, Ref to, int64_t to_offset,
                 int64_t bytes) {
  std::memmove(to.field<char>(to_offset), from.field<char>(from_offset), bytes);
}

template <class T, class Swap>
void copy_swapped(const char* from, char* to, size_t bytes, Swap swap) {
  auto copy_one = [&](size_t at) {
    T element;
    std::memcpy(&element, from + at, sizeof element);
    element = swap(element);
    std::memcpy(to + at, &element, sizeof element);
  };
  if (to <= from || to >= from + bytes) {
    for (size_t at = 0; at < bytes; at += sizeof(T)) copy_one(at);
  } else {
    for (size_t end = bytes; end != 0; end -= sizeof(T)) copy_one(end - sizeof(T));
  }
}

void copy_swap_memory(Thread& /*thread*/, Ref /*self*/, Ref from_base, int64_t from_offset, Ref to_base,
                      int64_t to_offset, int64_t bytes, int64_t element_bytes) {
  const char* from = from_base.field<char>(from_offset);
  char* to = to_base.field<char>(to_offset);
  switch (element_bytes) {
    case 2: return copy_swapped<uint16_t>(from, to, bytes, [](uint16_t x) { return __builtin_bswap16(x); });
    case 4: return copy_swapped<uint32_t>(from, to, bytes, [](uint32_t x) { return __builtin_bswap32(x); });
    default: return copy_swapped<uint64_t>(from, to, bytes, [](uint64_t x) { return __builtin_bswap64(x); });
  }
}

Result<Field*> field_of(Thread& thread, Ref reflected, bool is_static) {
  Field& field = field_of_reflected(reflected);
  if (field.is_static() != is_static) return throw_new(thread, "java/lang/IllegalArgumentException");
  return &field;
}

template <bool kIsStatic>
Result<int64_t> field_offset(Thread& thread, Ref /*self*/, Ref reflected) {
  return int64_t{TRY(field_of(thread, reflected, kIsStatic))->offset};
}

Result<Ref> static_field_base(Thread& thread, Ref /*self*/, Ref reflected) {
  return TRY(field_of(thread, reflected, true))->holder->mirror;
}

Result<int64_t> named_field_offset(Thread& thread, Ref /*self*/, Ref mirror, Ref name) {
  std::string wanted = to_utf8(name);
  for (const Field& field : class_of_mirror(mirror).fields) {
    if (!field.is_hidden() && field.name() == wanted) return int64_t{field.offset};
  }
  return throw_new(thread, "java/lang/InternalError", wanted);
}

bool should_be_initialized(Thread& /*thread*/, Ref /*self*/, Ref mirror) {
  return !class_of_mirror(mirror).is_initialized();
}

Result<void> ensure_initialized(Thread& thread, Ref /*self*/, Ref mirror) {
  return initialize_class(thread, class_of_mirror(mirror));
}

Result<Class*> array_class(Thread& thread, Ref mirror) {
  Class& type = class_of_mirror(mirror);
  if (!type.is_array()) return throw_new(thread, "java/lang/IllegalArgumentException", "not an array class");
  return &type;
}

Result<int32_t> array_base_offset(Thread& thread, Ref /*self*/, Ref mirror) {
  TRY(array_class(thread, mirror));
  return int32_t{kElementsOffset};
}

Result<int32_t> array_index_scale(Thread& thread, Ref /*self*/, Ref mirror) {
  return 1 << TRY(array_class(thread, mirror))->element_shift;
}

Result<Ref> allocate_instance(Thread& thread, Ref /*self*/, Ref mirror) {
  if (!mirror) return throw_null_pointer(thread);
  Class& type = class_of_mirror(mirror);
  if (type.is_primitive()) return throw_new(thread, "java/lang/InstantiationException");
  if (type.is_array() || type.is_abstract() || type.is_interface()) {
    return throw_new(thread, "java/lang/InstantiationException", type.java_name());
  }
  if (type.shape_kind == ShapeKind::Mirror) {
    return throw_new(thread, "java/lang/IllegalAccessException", type.java_name());
  }
  if (!type.is_initialized()) TRY(initialize_class(thread, type));
  return new_instance(thread, type);
}

Result<Ref> define(Thread& thread, Ref /*self*/, Ref name, Ref bytes, int32_t offset, int32_t length, Ref loader,
                   Handle protection_domain) {
  if (offset < 0 || length < 0 || offset > bytes.length() - length) {
    return throw_new(thread, "java/lang/ArrayIndexOutOfBoundsException");
  }
  std::vector<uint8_t> copy(bytes.elements<uint8_t>() + offset, bytes.elements<uint8_t>() + offset + length);
  std::string internal_name = name ? replaced(to_utf8(name), '.', '/') : std::string();
  ClassDefinition definition{.name = internal_name, .bytes = copy, .protection_domain = protection_domain};
  return TRY(define_class(thread, ClassLoader::of(loader), definition))->mirror;
}

Result<void> throw_exception(Thread& thread, Ref /*self*/, Ref throwable) {
  return throwable ? throw_object(thread, throwable) : throw_null_pointer(thread);
}

Result<void> park_current(Thread& thread, Ref /*self*/, bool is_absolute, int64_t time) {
  if (time < 0 || (is_absolute && time == 0)) {
    thread.park_permit.try_take();
    return {};
  }
  if (is_absolute) return park(thread, Deadline::at_epoch_milliseconds(time));
  return park(thread, time == 0 ? Deadline{} : Deadline::after_nanoseconds(time));
}

void unpark(Thread& /*thread*/, Ref /*self*/, Ref java_thread) {
  if (Thread* target = java_thread ? vm_thread_of(java_thread) : nullptr) target->park_permit.give();
}

int32_t load_average(Thread& /*thread*/, Ref /*self*/, Ref averages, int32_t count) {
  return getloadavg(averages.elements<double>(), count);
}

// Throws at once if the access faulted; see note_memory_fault.
template <auto kFunction>
Result<Value> access(Thread& thread, Method& method, Arguments arguments) {
  Result<Value> result = builtin<kFunction>(thread, method, arguments);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (thread.stop_exception) TRY(thread.deliver_stop());
  return result;
}

constexpr Builtin row(std::string_view name, NativeHandler handler) {
  return {"jdk/internal/misc/Unsafe", name, "", handler};
}

#define IJEN_ACCESSORS(Type, getter, T)                                                                            \
  row("get" #Type, access<getter>), row("get" #Type "Volatile", access<getter>), row("put" #Type, access<put<T>>), \
      row("put" #Type "Volatile", access<put_volatile<T>>)
#define IJEN_ATOMICS(Type, T)                             \
  row("compareAndSet" #Type, access<compare_and_set<T>>), \
      row("compareAndExchange" #Type, access<compare_and_exchange<T>>)

constexpr Builtin kBuiltins[] = {
    IJEN_ACCESSORS(Boolean, get_boolean, bool),
    IJEN_ACCESSORS(Byte, get<int8_t>, int8_t),
    IJEN_ACCESSORS(Short, get<int16_t>, int16_t),
    IJEN_ACCESSORS(Char, get<uint16_t>, uint16_t),
    IJEN_ACCESSORS(Int, get<int32_t>, int32_t),
    IJEN_ACCESSORS(Long, get<int64_t>, int64_t),
    IJEN_ACCESSORS(Float, get<int32_t>, int32_t),
    IJEN_ACCESSORS(Double, get<int64_t>, int64_t),
    IJEN_ACCESSORS(Reference, get<uint32_t>, Ref),
    IJEN_ATOMICS(Int, int32_t),
    IJEN_ATOMICS(Long, int64_t),
    IJEN_ATOMICS(Reference, Ref),
    row("registerNatives", builtin<register_natives>),
    row("getUncompressedObject", builtin<get_uncompressed_object>),
    row("loadFence", builtin<ordering_fence>),
    row("storeFence", builtin<ordering_fence>),
    row("fullFence", builtin<full_fence>),
    row("writeback0", refuse_writeback),
    row("writebackPreSync0", refuse_writeback),
    row("writebackPostSync0", refuse_writeback),
    row("allocateMemory0", builtin<allocate_memory>),
    row("reallocateMemory0", builtin<reallocate_memory>),
    row("freeMemory0", builtin<free_memory>),
    row("setMemory0", access<set_memory>),
    row("copyMemory0", access<copy_memory>),
    row("copySwapMemory0", access<copy_swap_memory>),
    row("objectFieldOffset0", builtin<field_offset<false>>),
    row("objectFieldOffset1", builtin<named_field_offset>),
    row("staticFieldOffset0", builtin<field_offset<true>>),
    row("staticFieldBase0", builtin<static_field_base>),
    row("shouldBeInitialized0", builtin<should_be_initialized>),
    row("ensureClassInitialized0", builtin<ensure_initialized>),
    row("arrayBaseOffset0", builtin<array_base_offset>),
    row("arrayIndexScale0", builtin<array_index_scale>),
    row("allocateInstance", builtin<allocate_instance>),
    row("defineClass0", builtin<define>),
    row("throwException", builtin<throw_exception>),
    row("park", builtin<park_current>),
    row("unpark", builtin<unpark>),
    row("getLoadAverage0", builtin<load_average>),
};

}  // namespace

std::span<const Builtin> unsafe_builtins() { return kBuiltins; }

}  // namespace ijen
