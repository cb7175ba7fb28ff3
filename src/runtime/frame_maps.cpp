#include "runtime/frame_maps.h"

#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "classfile/bytecodes.h"
#include "classfile/flow.h"
#include "classfile/reference_locals.h"
#include "runtime/frame_roots.h"

namespace ijen {
namespace {

std::vector<uint32_t> argument_slots(const Method& method) {
  std::vector<uint32_t> slots;
  uint32_t slot = 0;
  if (!method.is_static()) slots.push_back(slot++);
  for (std::string_view type : Parameters(method.descriptor())) {
    Kind kind = kind_of(type);
    if (kind == Kind::Reference) slots.push_back(slot);
    slot += slots_of(kind);
  }
  return slots;
}

struct MethodMaps {
  explicit MethodMaps(const Method& method)
      : kinds(*method.origin().file, method.code()), locals(method.code(), reference_arguments(method)) {}

  SlotKinds kinds;
  ReferenceLocals locals;
};

struct FrameMap {
  uint64_t key;
  std::vector<uint32_t> slots;
};

struct KnownMaps {
  std::optional<MethodMaps> analysis;  // An entry needs none.
  std::unordered_map<uint64_t, FrameMap> by_key;
};

// Every yield looks its frames up, on many threads at once, so the latest answers are found without the lock.
constexpr int kRecentBits = 11;
constinit std::atomic<const FrameMap*> recent_maps[1 << kRecentBits];

std::mutex mutex;

std::unordered_map<const Method*, KnownMaps>& all_maps() {
  static auto* maps = new std::unordered_map<const Method*, KnownMaps>;
  return *maps;
}

std::vector<uint32_t> compute(const Method& method, const MethodMaps& maps, int bci, StackUse use) {
  std::vector<Kind> kinds = maps.kinds.at(bci);
  // A local keeps its object until it is overwritten, even if it is never read again. The language does not promise
  // that, but cold code on HotSpot behaves so, and programs hold loggers, file locks and referents this way.
  maps.locals.add_to(kinds, bci);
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

[[gnu::noinline]] const FrameMap* find_map(Method& method, int bci, StackUse use, uint64_t key) {
  std::lock_guard lock(mutex);
  KnownMaps& maps = all_maps()[&method];
  auto [found, added] = maps.by_key.try_emplace(key);
  if (added && bci != kEntryBci && !maps.analysis) maps.analysis.emplace(method);
  if (added)
    found->second = {key, bci == kEntryBci ? argument_slots(method) : compute(method, *maps.analysis, bci, use)};
  return &found->second;
}

}  // namespace

std::span<const uint32_t> reference_slots(Method& method, int bci, StackUse use) {
  uint64_t key = uint64_t{low_address(&method)} << 32 | (bci + 1) << 2 | static_cast<int>(use);
  std::atomic<const FrameMap*>& recent = recent_maps[key * 0x9E37'79B9'7F4A'7C15 >> (64 - kRecentBits)];
  const FrameMap* map = recent.load(std::memory_order_acquire);
  if (map == nullptr || map->key != key) [[unlikely]] {
    map = find_map(method, bci, use, key);
    recent.store(map, std::memory_order_release);
  }
  return map->slots;
}

uint32_t compute_root_mask(const Site& site) {
  uint32_t mask = 0;
  for_each_root_place(site, [&](uint32_t place, bool is_address) {
    uint32_t word = place - site_format::kFirstStackPlace;
    mask |= !is_address && word < 32 ? 1U << word : kNoRootMask;
  });
  return mask;
}

void forget_frame_maps(FunctionRef<bool(const Class&)> is_dead) {
  std::lock_guard lock(mutex);
  for (auto& recent : recent_maps) recent.store(nullptr, std::memory_order_relaxed);
  for (auto& recent : recent_root_masks) recent.store(0, std::memory_order_relaxed);
  std::erase_if(all_maps(), [&](const auto& entry) { return is_dead(*entry.first->holder); });
}

ReferenceLocals::Set reference_arguments(const Method& method) {
  ReferenceLocals::Set locals(method.code().max_locals());
  for (uint32_t slot : argument_slots(method)) locals[slot] = true;
  return locals;
}

}  // namespace ijen
