// JVMS 5.4.3. Resolution runs with no lock held, so threads may race; the first outcome to be recorded for a constant,
// be it a value or a LinkageError, is everyone's from then on.
#include "runtime/constant_pool.h"

#include <cstring>

#include "base/futex.h"
#include "base/options.h"
#include "base/text.h"
#include "classfile/stack_effect.h"
#include "runtime/access.h"
#include "runtime/boxes.h"
#include "runtime/class_loader.h"
#include "runtime/direct_accessors.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"
#include "runtime/member_lookup.h"
#include "runtime/method_handles.h"
#include "runtime/reflective_sites.h"
#include "runtime/strings.h"

namespace ijen {

struct FailedResolution {
  const PoolSlot* slot;
  Ref* error;
  Low<FailedResolution> next;
};

namespace {

// From this version on, only an initializer may write a final field.
constexpr uint16_t kStrictFinalsVersion = 53;

// Guards changes to every pool and its failures. Never held across a safepoint.
constinit Mutex pool_mutex;
constinit KnownField message_field{"java/lang/Throwable", "detailMessage"};
constinit KnownField cause_field{"java/lang/Throwable", "cause"};

PoolSlot& slot_at(const Class& holder, PoolIndex index) { return holder.pool.get()[index]; }

const FailedResolution* failure_of(const Class& holder, const PoolSlot& slot) {
  const FailedResolution* failure = holder.failed_resolutions.acquire();
  while (failure != nullptr && failure->slot != &slot) failure = failure->next;
  return failure;
}

// A new error like the first, so that it has its own stack trace.
Thrown throw_again(Thread& thread, const FailedResolution& failure) {
  Ref first = *failure.error;
  Class& type = class_of(first);
  if (!type.loader->is_boot()) return throw_object(thread, first);
  Ref message = message_field.get(first);
  if (!message) return throw_new(thread, type.name);
  Root cause(thread, cause_field.get(first));
  if (!cause || cause.get() == first) return throw_new(thread, type.name, to_utf8(message));
  return throw_with_cause(thread, type.name, to_utf8(message), cause);
}

// Gives the slot's entry, calling `resolve` if it has neither that nor a failure yet.
template <class Resolve>
Result<PoolEntry> resolve_once(Thread& thread, Class& holder, PoolSlot& slot, const Resolve& resolve) {
  if (PoolEntry entry = slot.load(); entry.value != 0) return entry;
  if (const FailedResolution* failure = failure_of(holder, slot)) return throw_again(thread, *failure);

  Result<PoolEntry> outcome = resolve();
  if (!outcome.ok() && !exception_is(thread, "java/lang/LinkageError")) return Thrown{};
  const FailedResolution* earlier = nullptr;
  {
    MutexLock lock(pool_mutex);
    earlier = failure_of(holder, slot);
    if (earlier == nullptr && slot.load().value == 0) {
      if (outcome.ok()) {
        slot.store(outcome.value());
      } else {
        MetaArena& arena = holder.arena();
        holder.failed_resolutions.publish(arena.make<FailedResolution>(
            FailedResolution{&slot, arena.new_root(thread.exception), holder.failed_resolutions}));
      }
      return outcome;
    }
  }
  if (!outcome.ok()) take_exception(thread);
  if (earlier != nullptr) return throw_again(thread, *earlier);
  return slot.load();
}

// Adds the entry's ready bits to the slot. If an invokespecial and an invokevirtual mean different methods by one
// constant, the second to come never gets ready.
PoolEntry merge(PoolSlot& slot, PoolEntry entry) {
  MutexLock lock(pool_mutex);
  PoolEntry old = slot.load();
  if (old.value != 0 && old.value != entry.value) return entry;
  entry.ready |= old.ready;
  entry.flags |= old.flags;
  slot.store(entry);
  return entry;
}

PoolEntry class_entry(Class& type) {
  return {.value = low_address(&type),
          .ready = PoolEntry::kResolved,
          .kind = Kind::Reference,
          .flags = PoolEntry::kIsClass};
}

PoolEntry method_entry(Method& method, uint8_t ready) {
  return {.value = low_address(&method),
          .ready = ready,
          .kind = method.result,
          .argument_slots = static_cast<uint8_t>(method.argument_slots)};
}

PoolEntry reference_entry(Class& holder, Ref value) {
  return {.value = low_address(holder.arena().new_root(value)), .ready = PoolEntry::kResolved, .kind = Kind::Reference};
}

PoolEntry number_entry(Class& holder, Kind kind, Value value) {
  return {
      .value = low_address(holder.arena().make<Value>(value)), .ready = PoolEntry::kResolved, .kind = stack_kind(kind)};
}

Result<PoolEntry> make_constant(Thread& thread, Class& holder, PoolIndex index) {
  const ClassFile& file = *holder.file;
  Kind kind = constant_kind(file, index);
  switch (file.tag(index)) {
    case Tag::Class: {
      Class& type = *TRY(load_class(thread, *holder.loader, file.class_name(index)));
      TRY(check_class_access(thread, holder, type));
      return class_entry(type);
    }
    case Tag::String: return reference_entry(holder, TRY(intern_string(thread, file.class_name(index))));
    case Tag::MethodType: return reference_entry(holder, TRY(make_method_type(thread, holder, file.class_name(index))));
    case Tag::MethodHandle: return reference_entry(holder, TRY(make_method_handle(thread, holder, index)));
    case Tag::Dynamic: {
      // A dynamic constant can be its own argument.
      if (thread.stack_exhausted()) return throw_stack_overflow(thread);
      Ref value = TRY(make_dynamic_constant(thread, holder, index));
      return kind == Kind::Reference ? reference_entry(holder, value) : number_entry(holder, kind, unbox(value).value);
    }
    default: return number_entry(holder, kind, Value{file.number_bits(index)});
  }
}

Result<PoolEntry> resolve_constant(Thread& thread, Class& holder, PoolIndex index) {
  return resolve_once(thread, holder, slot_at(holder, index), [&] { return make_constant(thread, holder, index); });
}

// The entry becomes ready once the class is initialized, which it is not while this thread is initializing it.
Result<PoolEntry> ready_when_initialized(Thread& thread, Class& type, PoolSlot& slot, PoolEntry entry, uint8_t ready) {
  TRY(initialize_class(thread, type));
  if (!type.is_initialized()) return entry;
  entry.ready |= ready;
  return merge(slot, entry);
}

Result<PoolEntry> resolve_new(Thread& thread, Class& holder, PoolIndex index) {
  PoolEntry entry = TRY(resolve_constant(thread, holder, index));
  Class& type = *entry.as<Class>();
  if (type.is_abstract() || type.is_interface())
    return throw_new(thread, "java/lang/InstantiationError", type.java_name());
  if (&type == core.class_class) return throw_new(thread, "java/lang/IllegalAccessError", type.java_name());
  return ready_when_initialized(thread, type, slot_at(holder, index), entry, PoolEntry::kNew);
}

std::string_view initializer_for(Bytecode put) { return put == Bytecode::putstatic ? "<clinit>" : "<init>"; }

// Whether a method other than the initializers has a `put` instruction whose constant satisfies `matches`.
// `may_contain` can rule a method's bytes out more quickly.
template <class Filter, class Predicate>
bool has_late_put(const Class& holder, Bytecode put, const Filter& may_contain, const Predicate& matches) {
  if (holder.file->lacks_late_puts) return false;
  for (const Method& method : holder.methods) {
    if (method.kind != MethodKind::Bytecode) continue;
    Bytes code = method.code().bytes();
    if (!may_contain(code) || method.name() == initializer_for(put)) continue;
    for (int bci = 0; bci < static_cast<int>(code.size()); bci = Instruction(code, bci).next_bci()) {
      Instruction instruction(code, bci);
      if (instruction.raw_bytecode() == put && matches(instruction.pool_index())) return true;
    }
  }
  return false;
}

bool has_late_put(const Class& holder, Instruction put) {
  return has_late_put(
      holder, put.raw_bytecode(),
      [&](Bytes code) { return memmem(code.data(), code.size(), put.bytes(), 3) != nullptr; },
      [&](PoolIndex index) { return index == put.pool_index(); });
}

// Gives whether every such instruction in the class may write the final field too.
Result<bool> check_final_put(Thread& thread, Method& method, Instruction put, Class& type, Field& field) {
  Class& caller = *method.holder;
  auto refuse = [&](const std::string& from) {
    return throw_new(thread, "java/lang/IllegalAccessError",
                     concat("Update to ", field.is_static() ? "static" : "non-static", " final field ",
                            type.java_name(), '.', field.name(), " attempted from a different ", from));
  };
  if (field.holder != &caller)
    return refuse(concat("class (", caller.java_name(), ") than the field's declaring class"));
  if (caller.file->major_version < kStrictFinalsVersion) return true;
  std::string_view initializer = initializer_for(put.raw_bytecode());
  if (method.name() != initializer) {
    return refuse(concat("method (", method.name(), ") than the initializer method ", initializer, " "));
  }
  // Code that is trusted to verify is trusted to keep this rule.
  return !caller.needs_verification || !has_late_put(method.origin(), put);
}

// A static field that an earlier instruction resolved, found without its name. Null if it is inherited.
Field* resolved_static_field(const Class& named, PoolEntry entry) {
  uintptr_t offset = entry.value - reinterpret_cast<uintptr_t>(named.mirror.address());
  for (Field& field : named.fields) {
    if (field.offset == offset && field.is_static()) return &field;
  }
  return nullptr;
}

Result<PoolEntry> resolve_field_instruction(Thread& thread, Method& method, Instruction instruction) {
  Class& caller = method.origin();
  Bytecode use = instruction.raw_bytecode();
  bool is_static = use == Bytecode::getstatic || use == Bytecode::putstatic;
  PoolSlot& slot = pool_slot(caller, instruction);
  MemberRef member = caller.file->member(instruction.pool_index());
  Class& type = *TRY(resolve_class(thread, caller, member.holder));

  PoolEntry entry = slot.load();
  Field* field = is_static && entry.value != 0 ? resolved_static_field(type, entry) : nullptr;
  if (field == nullptr) {
    field = TRY(resolve_field(thread, method.holder, type, member.name, member.descriptor, use));
    entry.value = field->offset + (is_static ? low_address(field->holder->mirror.address()) : 0);
    entry.kind = field->kind;
    entry.flags = field->is_volatile() ? PoolEntry::kVolatile : 0;
    if (is_static && !field->holder->is_initialized()) merge(slot, entry);
  }

  // Resolving either kind of access settles the other too, unless that writes a final.
  uint8_t ready = is_static ? PoolEntry::kGetStatic : PoolEntry::kGetField;
  bool is_put = use == Bytecode::putstatic || use == Bytecode::putfield;
  if (!field->is_final() || (is_put && TRY(check_final_put(thread, method, instruction, type, *field)))) {
    ready |= is_static ? PoolEntry::kPutStatic : PoolEntry::kPutField;
  }
  if (is_static) return ready_when_initialized(thread, *field->holder, slot, entry, ready);
  entry.ready = ready;
  return merge(slot, entry);
}

// Only invokestatic and invokespecial take both kinds of constant; the verifier has seen to the others.
Result<void> check_constant_kind(Thread& thread, Tag tag, Class& type, const MemberRef& member) {
  if ((tag == Tag::InterfaceMethodref) == type.is_interface()) return {};
  return throw_new(thread, "java/lang/IncompatibleClassChangeError",
                   concat("Method '", source_signature(type.java_name(), member.name, member.descriptor), "' must be ",
                          type.is_interface() ? "InterfaceMethodref" : "Methodref", " constant"));
}

Result<PoolEntry> resolve_invoke(Thread& thread, Method& calling, Instruction instruction) {
  Class& caller = calling.origin();
  Bytecode use = instruction.raw_bytecode();
  uint8_t ready = ready_bit(use);
  PoolSlot& slot = pool_slot(caller, instruction);
  if (PoolEntry entry = slot.load(); use == Bytecode::invokestatic && entry.value != 0) {
    Method& known = *entry.as<Method>();
    if (known.is_static() && entry.ready == 0) return ready_when_initialized(thread, *known.holder, slot, entry, ready);
  }

  MemberRef member = caller.file->member(instruction.pool_index());
  Class& type = *TRY(resolve_class(thread, caller, member.holder));
  if (use == Bytecode::invokestatic || use == Bytecode::invokespecial) {
    TRY(check_constant_kind(thread, caller.file->tag(instruction.pool_index()), type, member));
  }
  Method& method = *TRY(resolve_method(thread, calling.holder, type, member.name, member.descriptor, use));
  if (is_signature_polymorphic(method)) {
    return resolve_once(thread, caller, slot, [&]() -> Result<PoolEntry> {
      return method_entry(*TRY(link_polymorphic_call(thread, caller, method, member.descriptor)), ready);
    });
  }
  if (use == Bytecode::invokestatic) {
    Method& target = *TRY(direct_accessors::replace_factory_method(thread, method));
    PoolEntry entry = method_entry(target, 0);
    if (!target.holder->is_initialized()) merge(slot, entry);
    return ready_when_initialized(thread, *target.holder, slot, entry, ready);
  }
  if (options.highest_tier == Tier::Optimizer && reflective_operation(method) != ReflectiveOperation::None &&
      use == Bytecode::invokevirtual) {
    return merge(slot, method_entry(reflective_linker(method), ready));
  }
  bool is_inherited = use == Bytecode::invokeinterface && method.holder != &type && method.holder->is_interface();
  // The verifier lets any object pass for an interface, so even a private method's receiver must be checked.
  if (use == Bytecode::invokeinterface && method.is_private() && calling.holder->needs_verification) {
    PoolEntry checked = method_entry(view_through(type, method), ready);
    checked.flags = PoolEntry::kNeedsDispatch;
    return merge(slot, checked);
  }
  PoolEntry entry = method_entry(is_inherited ? view_through(type, method) : method, ready);
  // A final class inherits what it does not declare for good, but a default may be missing or in conflict there.
  bool is_exact = type.is_final() && select_method(type, method) == &method;
  if (use != Bytecode::invokespecial && method.needs_dispatch() && !is_exact) entry.flags = PoolEntry::kNeedsDispatch;
  return merge(slot, entry);
}

}  // namespace

size_t pool_bytes(const ClassFile& file) { return sizeof(PoolSlot) * (file.slot_count + file.dynamic_site_count); }

void create_pool(Class& version, Class& type) {
  place_pool(version, type, type.arena().allocate(pool_bytes(*version.file)));
}

void place_pool(Class& version, Class& type, void* memory) {
  const ClassFile& file = *version.file;
  version.pool = static_cast<PoolSlot*>(memory);
  // No loader could find a hidden class.
  slot_at(version, file.this_class).store(class_entry(type));
}

void preset_class(Class& holder, PoolIndex index, Class& type) { slot_at(holder, index).store(class_entry(type)); }

void preset_constant(Class& holder, PoolIndex index, Ref value) {
  slot_at(holder, index).store(reference_entry(holder, value));
}

Result<PoolEntry> resolve_instruction(Thread& thread, Method& method, int bci) {
  Class& caller = method.origin();
  Instruction instruction(method.code().bytes(), bci);
  Bytecode use = instruction.raw_bytecode();
  PoolSlot& slot = pool_slot(caller, instruction);
  if (PoolEntry entry = slot.load(); (entry.ready & ready_bit(use)) != 0) return entry;

  if (in_range(use, Bytecode::getstatic, Bytecode::putfield))
    return resolve_field_instruction(thread, method, instruction);
  if (use == Bytecode::new_) return resolve_new(thread, caller, instruction.pool_index());
  if (!is_invoke(use)) return resolve_constant(thread, caller, instruction.pool_index());
  if (use != Bytecode::invokedynamic) return resolve_invoke(thread, method, instruction);
  return resolve_once(thread, caller, slot, [&]() -> Result<PoolEntry> {
    return method_entry(*TRY(link_dynamic_site(thread, caller, instruction.pool_index())), PoolEntry::kDynamic);
  });
}

Result<Class*> resolve_class(Thread& thread, Class& holder, PoolIndex index) {
  if (Class* type = class_if_resolved(holder, index)) return type;
  return TRY(resolve_constant(thread, holder, index)).as<Class>();
}

Class* class_if_resolved(const Class& holder, PoolIndex index) { return slot_at(holder, index).load().as<Class>(); }

std::string describe_resolution_error(const Class& holder, PoolIndex index) {
  const FailedResolution* failure = failure_of(holder, slot_at(holder, index));
  if (failure == nullptr) return "";
  Ref message = message_field.get(*failure->error);
  return class_of(*failure->error).java_name() + (message ? ": " + to_utf8(message) : "");
}

Result<Ref> resolve_boxed_constant(Thread& thread, Class& holder, PoolIndex index) {
  PoolEntry entry = TRY(resolve_constant(thread, holder, index));
  if ((entry.flags & PoolEntry::kIsClass) != 0) return entry.as<Class>()->mirror;
  if (entry.kind == Kind::Reference) return *entry.as<Ref>();
  return box(thread, constant_kind(*holder.file, index), *entry.as<Value>());
}

Field* field_if_resolved(const Class& holder, PoolIndex index) {
  if (slot_at(holder, index).load().value == 0) return nullptr;
  MemberRef member = holder.file->member(index);
  return find_field(*class_if_resolved(holder, member.holder), member.name, member.descriptor);
}

Class* awaited_class(const Method& method, Instruction instruction) {
  Class& caller = method.origin();
  PoolEntry entry = pool_slot(caller, instruction).load();
  if (entry.value == 0) return nullptr;
  Class* awaited = nullptr;
  Bytecode use = instruction.raw_bytecode();
  if (use == Bytecode::new_) {
    Class* type = entry.as<Class>();
    if (!type->is_abstract() && !type->is_interface()) awaited = type;
  } else if (use == Bytecode::invokestatic) {
    if (entry.as<Method>()->is_static()) awaited = entry.as<Method>()->holder;
  } else if (use == Bytecode::getstatic || use == Bytecode::putstatic) {
    Field& field = *field_if_resolved(caller, instruction.pool_index());
    bool may_write = !field.is_final() || (field.holder == method.holder && method.name() == initializer_for(use));
    if (field.is_static() && (use == Bytecode::getstatic || may_write)) awaited = field.holder;
  }
  return awaited != nullptr && awaited->state == ClassState::Initializing ? awaited : nullptr;
}

bool is_written_outside_initializer(Field& field) {
  constexpr uint8_t kNo = 1, kYes = 2;
  const ClassFile& file = *field.holder->file;
  if (file.major_version >= kStrictFinalsVersion) return false;
  std::atomic_ref<uint8_t> answer(field.late_writes);
  if (answer.load(std::memory_order_relaxed) == 0) {
    // The instruction may name the field through any subclass, so the class that it names is no help.
    bool found = has_late_put(
        *field.holder, field.is_static() ? Bytecode::putstatic : Bytecode::putfield, [](Bytes) { return true; },
        [&](PoolIndex index) { return file.member(index).name == field.name(); });
    answer.store(found ? kYes : kNo, std::memory_order_relaxed);
  }
  return answer.load(std::memory_order_relaxed) == kYes;
}

}  // namespace ijen
