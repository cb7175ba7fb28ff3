#pragma once

#include <atomic>
#include <vector>

#include "runtime/class_loader.h"

// What agents ask to be told about classes. Each hook is null until some agent wants it.
namespace ijen {

struct RewrittenClass {
  std::vector<uint8_t> bytes;  // Empty if no agent changed the class.
  // What a retransformation starts from. Empty unless an agent that can retransform changed the class.
  std::vector<uint8_t> before_retransformers;
};

struct ClassHooks {
  // Sees the bytes of every class but hidden ones before they are parsed. It runs Java code and throws nothing.
  std::atomic<RewrittenClass (*)(Thread&, Module&, const ClassDefinition&)> rewrite;
  std::atomic<void (*)(Thread&, Class&)> loaded, linked;
};
inline constinit ClassHooks class_hooks{};

// If so, a class must be defined from its bytes, and what comes of that holds for this run alone.
inline bool are_classes_watched() {
  return class_hooks.rewrite != nullptr || class_hooks.loaded != nullptr || class_hooks.linked != nullptr;
}

// The definition as the agents want it. It points into `rewritten`.
inline ClassDefinition offer_to_agents(Thread& thread, Module& module, ClassDefinition definition,
                                       RewrittenClass& rewritten) {
  auto* rewrite = class_hooks.rewrite.load();
  if (rewrite != nullptr && !definition.hidden) rewritten = rewrite(thread, module, definition);
  if (!rewritten.bytes.empty()) definition.bytes = rewritten.bytes;
  return definition;
}

// For a class that has just been recorded in its loader.
void announce_loaded(Thread& thread, Class& type, const RewrittenClass& rewritten);

}  // namespace ijen
