#include "runtime/unloading.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/options.h"
#include "heap/mirrors.h"
#include "runtime/assumptions.h"
#include "runtime/caller_profiles.h"
#include "runtime/class_loader.h"
#include "runtime/class_versions.h"
#include "runtime/code_space.h"
#include "runtime/cold_code.h"
#include "runtime/collection.h"
#include "runtime/dispatch.h"
#include "runtime/exceptions.h"
#include "runtime/feedback.h"
#include "runtime/frame_maps.h"
#include "runtime/known.h"
#include "runtime/lasting.h"
#include "runtime/loader_constraints.h"
#include "runtime/module.h"
#include "runtime/observer.h"
#include "runtime/optimized_code.h"
#include "runtime/safepoint.h"
#include "runtime/stack_chunk.h"
#include "runtime/stack_trace.h"
#include "runtime/unoptimized_frame.h"

namespace ijen {
namespace {

// Loaders take little of the heap, so their metadata must bring on collections by itself. Below this it is not worth
// one.
constexpr size_t kSmallestCollectionThreshold = 48 * kMegabyte;

constinit std::atomic<size_t> collection_threshold{kSmallestCollectionThreshold};
constinit std::atomic<size_t> unloaded_count{0};

void visit_class(const Class& type, LifetimeVisitor visitor) {
  if (type.lifetime != nullptr) visitor(*type.lifetime);
}

void visit_frame(const Frame& frame, LifetimeVisitor visitor, SlotVisitor visit_constant) {
  if (frame.kind() != FrameKind::Optimized) {
    const Method& method = *position_of(frame).method;
    BaselineCode* code = frame.kind() == FrameKind::Baseline ? method.feedback->baseline.get() : nullptr;
    if (code != nullptr) std::atomic_ref(code->has_frames).store(true, std::memory_order_relaxed);
    return visit_class(*method.holder, visitor);
  }
  OptimizedCode& code = *frame.site().code;
  if (code.is_saved())
    return startup_cache->for_each_class_known_to(code, [&](const Class& type) { visit_class(type, visitor); });
  std::atomic_ref has_frames(code.has_frames);  // Any worker may find it in a frozen frame.
  if (has_frames.load(std::memory_order_relaxed) || has_frames.exchange(true)) return;
  for (Ref* constant : code.constants) visit_constant(*constant);
  visit_class(*code.method->holder, visitor);
  for (Lifetime* lifetime : code.lifetimes) visitor(*lifetime);
}

void forget_in_survivor(ClassGroup& group, const DeadMetadata& dead) {
  for (Class* type = group.newest_class(); type != nullptr; type = type->next_in_group) {
    if (dead.contains(type->sole_implementor.get())) type->sole_implementor = nullptr;
    forget_dead_selectors(*type, dead);
    for_each_vector(*type, [](FeedbackVector& vector) { vector.forget_dead_receivers(); });
  }
  if (!group.is_loader()) return;
  auto& loader = static_cast<ClassLoader&>(group);
  for (Module* module = loader.named_modules; module != nullptr; module = module->next_in_loader) {
    module->reads.forget(dead);
  }
  loader.for_each_package([&](Package& package) { package.exported_to.forget(dead); });
}

void release(ClassGroup& group) {
  for (Class* type = group.newest_class(); type != nullptr; type = type->next_in_group) {
    if (type->is_array()) continue;
    ++unloaded_count;
    if (options.log_classes) dprintf(STDOUT_FILENO, "[class,unload] %s\n", type->java_name().c_str());
    for_each_vector(*type, [](FeedbackVector& vector) {
      if (vector.baseline != nullptr) free_code(vector.baseline->code, vector.baseline->size);
    });
  }
  group.destroy();
}

}  // namespace

void ClassPins::add(Lifetime& lifetime) {
  if (std::find(pinned_.begin(), pinned_.end(), &lifetime) != pinned_.end()) return;
  ++lifetime.pins;
  pinned_.emplace_back(&lifetime);
}

void DeadMetadata::add(const MetaArena& arena) {
  arena.for_each_chunk([&](uint32_t start, uint32_t bytes) { ranges_.push_back({start, start + bytes}); });
}

void DeadMetadata::add(const Class& lasting) {
  ranges_.push_back({low_address(&lasting), low_address(&lasting + 1)});
  if (!lasting.methods.empty())
    ranges_.push_back({low_address(lasting.methods.data()), low_address(&lasting.methods.back() + 1)});
}

void DeadMetadata::seal() {
  std::sort(ranges_.begin(), ranges_.end(), [](Range a, Range b) { return a.start < b.start; });
}

bool DeadMetadata::contains(uint32_t address) const {
  if (ranges_.empty() || address < ranges_.front().start) return false;
  auto range = std::partition_point(ranges_.begin(), ranges_.end(), [&](Range other) { return other.end <= address; });
  return range != ranges_.end() && range->start <= address;
}

void visit_code_in_use(LifetimeVisitor visit_lifetime, SlotVisitor visit_constant) {
  for_each_group([&](ClassGroup& group) {
    if (group.lifetime() != nullptr && group.lifetime()->pins != 0) visit_lifetime(*group.lifetime());
  });
  for_each_thread([&](Thread& thread) {
    for_each_frame(thread, [&](const Frame& frame) {
      visit_frame(frame, visit_lifetime, visit_constant);
      return true;
    });
  });
}

void visit_hidden_lifetimes(Ref object, LifetimeVisitor visitor, SlotVisitor visit_constant) {
  if (StackChunk::is_one(object)) {
    FrozenFrames frozen(StackChunk::at(object));
    for (Frame frame; frozen.next(StackChunk::at(object), frame);) visit_frame(frame, visitor, visit_constant);
  } else if (class_of(object).is_subtype_of(*core.throwable)) {
    for_each_traced_class(object, [&](const Class& type) { visit_class(type, visitor); });
  } else if (ClassLoader* loader = ClassLoader::if_made(object); loader != nullptr && loader->lifetime() != nullptr) {
    visitor(*loader->lifetime());
  }
}

void unload_unreached_classes() {
  if (observer != nullptr) observer->unloading();
  std::vector<ClassGroup*> unreached = ClassGroup::take_unreached();
  DeadMetadata dead;
  for (ClassGroup* group : unreached) {
    dead.add(group->arena);
    for (Class* type = group->newest_class(); type != nullptr; type = type->next_in_group) {
      if (type->number == 0) continue;
      dead.add(*type);
      startup_cache->unloading(*Thread::current(), *type);
    }
  }
  dead.seal();
  age_code();
  sweep_optimized_code();
  forget_dead_dependents();
  if (!unreached.empty()) {
    for_each_group([&](ClassGroup& group) { forget_in_survivor(group, dead); });
    forget_dead_constraints();
    forget_dead_versions();
    forget_frame_maps([](const Class& type) { return is_unreached(type.lifetime); });
    free_unreached_mirrors();
    for (ClassGroup* group : unreached) release(*group);
  }
  for_each_group([](ClassGroup& group) {
    if (Lifetime* lifetime = group.lifetime()) {
      lifetime->reached = false;
      lifetime->newest_mirror = 0;
    }
  });
  return_free_code_pages();
  collection_threshold = std::max(kSmallestCollectionThreshold, 2 * metaspace_committed());
}

Result<void> make_room_for_class(Thread& thread, size_t bytes) {
  auto is_due = [&] { return metaspace_committed() > collection_threshold || !metaspace_has_room(bytes); };
  if (!is_due()) return {};
  with_world_stopped(thread, [&] {
    if (is_due()) collect_for_metaspace(thread, SoftReferences::Keep);
    if (!metaspace_has_room(bytes)) collect_for_metaspace(thread, SoftReferences::Clear);
  });
  if (metaspace_has_room(bytes)) return {};
  return throw_out_of_memory(thread, "Metaspace");
}

size_t unloaded_class_count() { return unloaded_count; }

}  // namespace ijen
