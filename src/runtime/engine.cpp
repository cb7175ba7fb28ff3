#include "runtime/engine.h"

#include "base/options.h"
#include "runtime/math_functions.h"

namespace ijen {

Engine engine;
const Method* object_constructor = nullptr;

void prepare_method(Method& method) {
  if (method.holder->is_hidden) method.hints |= hint::kHidden;
  const uint8_t* entry = engine.linker_entry;
  if (const MathFunction* function = find_math_function(method)) {
    entry = engine.native_entry;
    method.kind = MethodKind::Native;
    method.native_handler = function->handler;
  } else if (method.kind == MethodKind::Bytecode) {
    entry = engine.interpreter_entry;
    method.budget = options.baseline_threshold - 1;
    // Object is the first class to be loaded, and its constructor is its only method with that name.
    if (object_constructor == nullptr && method.name() == "<init>" && method.holder->name == "java/lang/Object") {
      object_constructor = &method;
    }
  } else if (method.kind == MethodKind::Native) {
    entry = engine.native_entry;
    method.native_handler = engine.link_native;
  } else if (method.kind == MethodKind::Abstract) {
    entry = engine.abstract_entry;
  }
  method.entry.store(entry, std::memory_order_relaxed);
}

}  // namespace ijen
