#include "runtime/calls.h"

#include "runtime/dispatch.h"
#include "runtime/engine.h"
#include "runtime/exceptions.h"
#include "runtime/member_lookup.h"

namespace ijen {

Result<Value> call_with_slots(Thread& thread, Method& method, const Value* slots) {
  for (int i = 0; i < method.argument_slots; ++i) thread.arguments[i] = slots[i];
  Value result{engine.call_java(&thread, &method)};
  if (thread.exception) return Thrown{};
  return result;
}

Result<Method*> select_for_call(Thread& thread, Ref receiver, Method& resolved) {
  if (!receiver) return throw_null_pointer(thread);
  if (!resolved.needs_dispatch()) return &resolved;
  Class& type = class_of(receiver);
  Method* selected = find_target(type, resolved);
  if (selected == nullptr) return throw_selection_error(thread, type, resolved);
  return selected;
}

}  // namespace ijen
