#pragma once

#include "runtime/method.h"
#include "runtime/thread.h"

// The objects of java.lang.reflect that stand for the VM's members.
namespace ijen {

// A Constructor for <init> and <clinit>, else a Method.
Result<Ref> reflect_method(Thread& thread, Method& method);
Result<Ref> reflect_field(Thread& thread, Field& field);

// These never collect, and do not initialize the member's class.
Method& method_of_reflected(Ref method_or_constructor);
Field& field_of_reflected(Ref field);

// A final field that neither reflection nor a method handle may write: a static, or one of a record or hidden class.
bool is_trusted_final(const Field& field);

}  // namespace ijen
