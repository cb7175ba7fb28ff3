#pragma once

#include <span>

#include "runtime/class_versions.h"
#include "runtime/known.h"
#include "runtime/method.h"
#include "runtime/thread.h"

// The objects of java.lang.reflect that stand for the VM's members.
namespace ijen {

// The bits of a member's flags that programs may see.
constexpr uint16_t kMethodModifiers = 0x1DFF, kFieldModifiers = 0x50DF;

// A Constructor for <init> and <clinit>, else a Method.
Result<Ref> reflect_method(Thread& thread, Method& method);
Result<Ref> reflect_field(Thread& thread, Field& field);

// These never collect, and do not initialize the member's class.
Method& method_of_reflected(Ref method_or_constructor);
Field& field_of_reflected(Ref field);

// A final field that neither reflection nor a method handle may write: a static, or one of a record or hidden class.
bool is_trusted_final(const Field& field);

// Helpers for the natives that read class files. An attribute that is absent gives null.
Result<Ref> annotation_bytes(Thread& thread, Declaration declaration, std::string_view attribute_name);
Result<Ref> attribute_string(Thread& thread, const ClassFile& file, Bytes attribute);
Result<Ref> new_class_array(Thread& thread, std::span<Class* const> classes);
// Stores what an allocation gave, reading `object` only afterwards.
Result<void> set_result(Handle object, KnownField& field, Result<Ref> value);
Result<void> set_result(Handle array, size_t index, Result<Ref> value);

}  // namespace ijen
