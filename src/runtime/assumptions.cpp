#include "runtime/assumptions.h"

#include <unordered_map>
#include <vector>

#include "runtime/allocation.h"
#include "runtime/known.h"
#include "runtime/observer.h"
#include "runtime/optimized_code.h"
#include "runtime/safepoint.h"
#include "runtime/unloading.h"

namespace ijen {
namespace {

constinit KnownField call_site_target_field{"java/lang/invoke/CallSite", "target"};

struct Dependent {
  Assumption assumption;
  OptimizedCode* code;
};

// Held from a change until the code that it breaks is gone, so that nothing is installed in between and no second
// change finishes before the first has taken effect.
VmMutex assumptions_lock;

// Keyed by the address of a class, or by the hash of a call site, which unlike its address does not change.
std::unordered_map<uintptr_t, std::vector<Dependent>>& dependents() {
  static auto* table = new std::unordered_map<uintptr_t, std::vector<Dependent>>;
  return *table;
}

uintptr_t key_of(const Class& type) { return reinterpret_cast<uintptr_t>(&type); }
uintptr_t key_of(Ref call_site) { return static_cast<uintptr_t>(identity_hash(call_site)) << 1 | 1; }

const Class& class_in(const Assumption& assumption) { return *static_cast<const Class*>(assumption.subject); }
const Method& method_in(const Assumption& assumption) { return *static_cast<const Method*>(assumption.subject); }
Ref call_site_in(const Assumption& assumption) { return *static_cast<const Ref*>(assumption.subject); }
Ref target_in(const Assumption& assumption) { return *static_cast<const Ref*>(assumption.expected); }

uintptr_t key_of(const Assumption& assumption) {
  switch (assumption.type) {
    case Assumption::Type::NotOverridden: return key_of(*static_cast<const Class*>(assumption.expected));
    case Assumption::Type::CallSiteTarget: return key_of(call_site_in(assumption));
    default: return key_of(class_in(assumption));
  }
}

bool holds(const Assumption& assumption) {
  switch (assumption.type) {
    case Assumption::Type::NotOverridden: return !method_in(assumption).is_overridden;
    case Assumption::Type::NotReplaced: return !method_in(assumption).is_replaced();
    case Assumption::Type::SoleImplementor: {
      // Saved code may come before the implementor does, or the class itself.
      const Class& type = class_in(assumption);
      return !type.has_many_implementors &&
             (type.sole_implementor == nullptr || type.sole_implementor.get() == assumption.expected);
    }
    case Assumption::Type::CallSiteTarget:
      return call_site_target_field.get(call_site_in(assumption)) == target_in(assumption);
  }
  return false;
}

// Moves to `broken` the code under `key` whose assumption `fails`, and forgets code that is invalid already.
void take_broken(uintptr_t key, FunctionRef<bool(const Assumption&)> fails, std::vector<OptimizedCode*>& broken) {
  auto found = dependents().find(key);
  if (found == dependents().end()) return;
  std::erase_if(found->second, [&](const Dependent& dependent) {
    if (dependent.code->is_invalid()) return true;
    if (!fails(dependent.assumption)) return false;
    broken.push_back(dependent.code);
    return true;
  });
  if (found->second.empty()) dependents().erase(found);
}

void take_broken_above(const Class& type, std::vector<OptimizedCode*>& broken) {
  auto fails = [](const Assumption& assumption) { return !holds(assumption); };
  for (const Class* super = &type; super != nullptr; super = super->super) take_broken(key_of(*super), fails, broken);
  for (const Class* interface : type.all_interfaces) take_broken(key_of(*interface), fails, broken);
}

void invalidate(Thread& thread, const std::vector<OptimizedCode*>& broken, const Class* linked) {
  if (broken.empty()) return;
  ClassPins pins;  // A collection may come first.
  for (OptimizedCode* code : broken) pins.add(*code->method->holder);
  with_world_stopped(thread, [&] {
    for (OptimizedCode* code : broken) {
      if (observer != nullptr && !code->is_invalid()) observer->invalidated(*code, linked);
      code->invalidate();
    }
  });
}

}  // namespace

// Saved code may come before the method has a holder.
Assumption Assumption::not_overridden(const Method& method) {
  return {Type::NotOverridden, &method, method.holder.get()};
}

bool install_code(Thread& thread, OptimizedCode& code, std::span<const Assumption> assumptions) {
  VmLock lock(thread, assumptions_lock);
  for (const Assumption& assumption : assumptions) {
    if (!holds(assumption)) return false;
  }
  // Bodies are many and redefinitions rare, so those search the code instead of a table.
  std::vector<Low<const Method>> bodies;
  for (const Assumption& assumption : assumptions) {
    if (assumption.type == Assumption::Type::NotReplaced) {
      bodies.emplace_back(&method_in(assumption));
    } else {
      dependents()[key_of(assumption)].push_back({assumption, &code});
    }
  }
  if (!bodies.empty()) code.bodies = code.method->holder->arena().copy<Low<const Method>>(bodies);
  code.publish();
  return true;
}

void change_hierarchy(Thread& thread, Class& linked, FunctionRef<void()> change) {
  VmLock lock(thread, assumptions_lock);
  change();
  if (dependents().empty()) return;
  std::vector<OptimizedCode*> broken;
  take_broken_above(linked, broken);
  invalidate(thread, broken, &linked);
}

void forget_dead_dependents() {
  for (auto& [key, list] : dependents()) {
    std::erase_if(list, [](const Dependent& dependent) { return dependent.code->is_invalid(); });
  }
  std::erase_if(dependents(), [](const auto& entry) { return entry.second.empty(); });
}

void set_call_site_target(Thread& thread, Handle call_site, Handle target) {
  VmLock lock(thread, assumptions_lock);
  std::vector<OptimizedCode*> broken;
  take_broken(
      key_of(call_site.get()),
      [&](const Assumption& assumption) {
        return call_site_in(assumption) == call_site.get() && target_in(assumption) != target.get();
      },
      broken);
  // First, so that a thread that has seen the new target cannot go on to run the old one.
  invalidate(thread, broken, nullptr);
  call_site_target_field.set(call_site.get(), target.get());
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

}  // namespace ijen
