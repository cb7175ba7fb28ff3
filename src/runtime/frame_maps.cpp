#include "runtime/frame_maps.h"

#include <mutex>
#include <unordered_map>
#include <vector>

#include "classfile/bytecodes.h"
#include "classfile/flow.h"
#include "classfile/reference_locals.h"

namespace ijen {
namespace {

ReferenceLocals::Set reference_arguments(const Method& method) {
  ReferenceLocals::Set locals(method.code().max_locals());
  for_each_reference_argument(method, [&](int slot) { locals[slot] = true; });
  return locals;
}

struct MethodMaps {
  explicit MethodMaps(const Method& method)
      : kinds(*method.origin().file, method.code()), locals(method.code(), reference_arguments(method)) {}

  SlotKinds kinds;
  ReferenceLocals locals;
  std::unordered_map<int, std::vector<uint32_t>> by_position;
};

std::mutex mutex;

std::unordered_map<const Method*, MethodMaps>& all_maps() {
  static auto* maps = new std::unordered_map<const Method*, MethodMaps>;
  return *maps;
}

std::vector<uint32_t> compute(const Method& method, const MethodMaps& maps, int bci, StackUse use) {
  std::vector<Kind> kinds = maps.kinds.at(bci);
  // A local keeps its object until it is overwritten, even if it is never read again. The language does not promise
  // that, but cold code on HotSpot behaves so, and programs hold loggers, file locks and referents this way.
  ReferenceLocals::Set held = maps.locals.at(bci);
  for (size_t i = 0; i < held.size(); ++i) {
    if (held[i]) kinds[i] = Kind::Reference;
  }
  if (use == StackUse::None) kinds.resize(method.code().max_locals());
  if (use == StackUse::WithoutArguments) {
    Instruction call(method.code().bytes(), bci);
    bool has_receiver = call.bytecode() != Bytecode::invokestatic && call.bytecode() != Bytecode::invokedynamic;
    int arguments =
        parameter_slots(method.origin().file->member(call.pool_index()).descriptor) + (has_receiver ? 1 : 0);
    kinds.resize(kinds.size() - arguments);
  }
  std::vector<uint32_t> slots;
  for (uint32_t i = 0; i < kinds.size(); ++i) {
    if (kinds[i] == Kind::Reference) slots.push_back(i);
  }
  return slots;
}

}  // namespace

std::span<const uint32_t> reference_slots(Method& method, int bci, StackUse use) {
  std::lock_guard lock(mutex);
  MethodMaps& maps = all_maps().try_emplace(&method, method).first->second;
  auto [found, added] = maps.by_position.try_emplace(bci << 2 | static_cast<int>(use));
  if (added) found->second = compute(method, maps, bci, use);
  return found->second;
}

void forget_frame_maps(FunctionRef<bool(const Class&)> is_dead) {
  std::lock_guard lock(mutex);
  std::erase_if(all_maps(), [&](const auto& entry) { return is_dead(*entry.first->holder); });
}

}  // namespace ijen
