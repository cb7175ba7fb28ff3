#include "runtime/redefinition.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "base/options.h"
#include "classfile/comparison.h"
#include "classfile/parser.h"
#include "runtime/caller_profiles.h"
#include "runtime/class_loader.h"
#include "runtime/class_versions.h"
#include "runtime/constant_pool.h"
#include "runtime/engine.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"
#include "runtime/optimized_code.h"
#include "runtime/safepoint.h"
#include "runtime/unloading.h"

namespace ijen {
namespace {

using Error = RedefinitionError;

constinit KnownField redefinition_count{"java/lang/Class", "classRedefinedCount"};

Method* first_declaration(const Class& type, const ClassFile& file, const MemberInfo& member) {
  return type.declared_method(file.utf8(member.name), file.utf8(member.descriptor), member.hash);
}

Error compare_shapes(const Class& type, const ClassFile& next) {
  const ClassFile& first = *type.file;
  ClassComparison files(first, next);
  auto same_class = [&](PoolIndex a, PoolIndex b) { return files.same_constant(a, b); };
  auto same_field = [&](const MemberInfo& a, const MemberInfo& b) {
    return a.flags == b.flags && files.same_constant(a.name, b.name) && files.same_constant(a.descriptor, b.descriptor);
  };
  if (next.name() != type.name) return Error::Name;
  if (!same_class(first.super_class, next.super_class)) return Error::Hierarchy;
  if (!std::ranges::equal(first.interfaces(), next.interfaces(), same_class)) return Error::Hierarchy;
  if (first.flags != next.flags) return Error::ClassModifiers;
  if (!files.same_relations()) return Error::Relations;
  if (!std::ranges::equal(first.fields(), next.fields(), same_field)) return Error::Fields;
  for (const MemberInfo& member : next.methods()) {
    const Method* method = first_declaration(type, next, member);
    if (method == nullptr) return Error::MethodAdded;
    if (method->member_info().flags != member.flags) return Error::MethodModifiers;
    // Compiled code leaves out the call of this one, knowing that it does nothing.
    if (method == object_constructor && next.code(member).bytes().size() != 1) return Error::Unmodifiable;
  }
  return next.methods().size() == first.methods().size() ? Error::None : Error::MethodDeleted;
}

// Its methods are in the order of its own file, and each has the index of the method that it may succeed.
Class& make_version(Class& type, const ClassFile& file) {
  MetaArena& arena = type.arena();
  auto& version = *static_cast<Class*>(arena.allocate(sizeof(Class), alignof(Class)));
  std::memcpy(static_cast<void*>(&version), &type, sizeof(Class));
  version.file = &file;
  version.vtable_length = 0;
  version.failed_resolutions = nullptr;
  version.methods = arena.make_array<Method>(file.methods().size());
  create_pool(version, type);
  for (size_t i = 0; i < version.methods.size(); ++i) {
    const Method& first = *first_declaration(type, file, file.methods()[i]);
    Method& method = *new (&version.methods[i]) Method;
    method.holder = &type;
    method.flags = first.flags;
    method.hints = first.hints;
    method.index = first.index;
    method.hash = first.hash;
    method.argument_slots = first.argument_slots;
    method.kind = first.kind;
    method.result = first.result;
    if (method.kind != MethodKind::Bytecode) continue;
    method.code_body = file.at(file.methods()[i].code);
    method.versions.origin = low_address(&version);
    prepare_method(method);
  }
  return version;
}

Error failure(Thread& thread, Error otherwise) {
  bool is_memory = exception_is(thread, "java/lang/OutOfMemoryError");
  take_exception(thread);
  return is_memory ? Error::OutOfMemory : otherwise;
}

Error prepare_version(Thread& thread, const Redefinition& wanted, Class*& version) {
  Class& type = *wanted.type;
  if (!is_modifiable(type)) return Error::Unmodifiable;
  if (!make_room_for_class(thread, 2 * wanted.bytes.size()).ok()) return failure(thread, Error::OutOfMemory);
  ClassError error;
  const ClassFile* file = parse_class(
      wanted.bytes, {.expected_name = type.name, .enable_preview = options.enable_preview},
      [&](size_t bytes) { return type.arena().allocate(bytes); }, error);
  if (file == nullptr) return error.class_name.ends_with("VersionError") ? Error::Version : Error::Format;
  if (Error difference = compare_shapes(type, *file); difference != Error::None) return difference;
  if (!link_class(thread, type).ok()) return failure(thread, Error::Verification);
  version = &make_version(type, *file);
  if (!type.needs_verification) make_stack_room(*version);
  return link_version(thread, *version).ok() ? Error::None : failure(thread, Error::Verification);
}

// A method that has not changed keeps its feedback, its compiled code and its place in its callers' code.
void replace_methods(Class& type, Class& version) {
  for (Method& next : version.methods) {
    Method& old = type.methods[next.index].current();
    if (next.kind != MethodKind::Bytecode || &old == object_constructor) continue;
    if (ClassComparison(*old.origin().file, *version.file).same_code(old.code(), next.code())) continue;
    old.versions.successor = low_address(&next);
    old.entry = engine.forwarding_entry;
  }
}

void update_dependents(Class& type, std::span<const Redefinition> redefinitions) {
  // Reflection's cache is good for one count, and a class's includes what it inherits.
  if (std::ranges::any_of(redefinitions, [&](const Redefinition& each) { return type.is_subtype_of(*each.type); })) {
    redefinition_count.set(type.mirror, redefinition_count.get<int32_t>(type.mirror) + 1);
  }
  for_each_vector(type, [](FeedbackVector& vector) {
    if (vector.owner != vector.method && vector.method->is_replaced()) vector.calls = CallerProfile::kCalls;
  });
}

}  // namespace

Error redefine_classes(Thread& thread, std::span<const Redefinition> redefinitions) {
  std::vector<Class*> versions(redefinitions.size());
  for (size_t i = 0; i < versions.size(); ++i) {
    if (Error error = prepare_version(thread, redefinitions[i], versions[i]); error != Error::None) return error;
  }
  with_world_stopped(thread, [&] {
    for (size_t i = 0; i < versions.size(); ++i) {
      replace_methods(*redefinitions[i].type, *versions[i]);
      set_newest_version(*redefinitions[i].type, *versions[i]);
    }
    for_each_group([&](ClassGroup& group) {
      for (Class* type = group.newest_class(); type != nullptr; type = type->next_in_group) {
        if (type->file != nullptr) update_dependents(*type, redefinitions);
      }
    });
    invalidate_code_of_replaced_methods();
  });
  return Error::None;
}

}  // namespace ijen
