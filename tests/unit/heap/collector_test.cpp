// Runs a random program against the heap alone, and compares what it finds there with a model.
#include <gtest/gtest.h>

#include <random>

#include "base/check.h"
#include "base/options.h"
#include "heap/heap.h"
#include "heap/identity_hash.h"
#include "heap/metaspace.h"
#include "heap/object_layout.h"
#include "heap/pins.h"
#include "heap/references.h"
#include "heap/statistics.h"

namespace ijen {
namespace {

struct alignas(kClassAlignment) AlignedShape : Shape {};

class RandomProgram final : public RootSet {
 public:
  explicit RandomProgram(uint32_t seed) : random_(seed), roots_(3000), root_ids_(3000), models_(1) {
    reference_layout = {.referent = 8, .next = 12, .discovered = 16};
    auto far_offsets = arena_.make_array<uint32_t>(3);
    far_offsets[0] = 256;
    far_offsets[1] = 596;
    add_shape({.instance_bytes = 8});
    add_shape({.reference_bits = 0b100, .instance_bytes = 12});
    add_shape({.reference_bits = 0b101100, .instance_bytes = 24});
    add_shape({.reference_bits = uint64_t{1} << 63, .far_references = far_offsets.data(), .instance_bytes = 600});
    add_shape({.shape_kind = ShapeKind::PrimitiveArray});
    add_shape({.shape_kind = ShapeKind::ReferenceArray, .element_shift = 2});
    add_shape({.reference_bits = 0b11000,
               .instance_bytes = 20,
               .shape_kind = ShapeKind::Reference,
               .strength = Strength::Weak});
  }

  void run(int steps) {
    for (int step = 1; step <= steps; ++step) {
      size_t a = below(roots_.size()), b = below(roots_.size());
      size_t choice = below(100);
      if (choice < 45) create(a);
      if (choice >= 45 && choice < 85) store(a, b);
      if (choice >= 85 && choice < 92) load(a, b);
      if (choice >= 92 && choice < 98 && roots_[a]) hash(a);
      if (choice >= 98) change_pin(a);
      if (step % (steps / 6) == 0) collect_now(Extent::Full);
      if (step % (steps / 20) == 0) compare();
    }
    IJEN_CHECK(collector_statistics(Extent::Young).count >= 10 && cleared_references_ > 0);
  }

  void visit_strong(SlotVisitor visitor, Extent /*extent*/) override {
    for (Ref& root : roots_) visitor(root);
  }
  void visit_weak(SlotVisitor /*visitor*/, Extent /*extent*/) override {}

 private:
  struct Model {
    const Shape* shape = nullptr;
    uint32_t length = 0;
    int32_t hash = 0;
    std::vector<uint32_t> children;
  };
  struct Pin {
    Ref array;
    uint32_t id;
  };

  size_t below(size_t bound) { return random_() % bound; }
  void add_shape(const Shape& shape) { shapes_.push_back(arena_.make<AlignedShape>(AlignedShape{shape})); }

  static std::vector<Ref*> slots_of(Ref object) {
    if (object.shape().shape_kind == ShapeKind::Reference) return {&referent_of(object)};
    std::vector<Ref*> slots;
    for_each_slot(object, [&](Ref& slot) { slots.push_back(&slot); });
    return slots;
  }

  // Many words of this pattern look like young references, as any data may.
  static uint8_t content(uint32_t id, size_t index) {
    return index % 4 == 3 ? (young_boundary >> 27) + id % 2 : id * 31 + index;
  }

  void collect_now(Extent extent) {
    retire(buffer_, allocated_);
    collect(*this, extent, Cause::Explicit);
  }

  Ref allocate(size_t bytes) {
    if (buffer_.top + bytes / 8 <= buffer_.end) return Ref(std::exchange(buffer_.top, buffer_.top + bytes / 8));
    if (Ref object = try_allocate(buffer_, allocated_, bytes)) return object;
    retire(buffer_, allocated_);
    return collect_and_allocate(*this, bytes);
  }

  void create(size_t root) {
    const Shape& shape = *shapes_[below(shapes_.size())];
    uint32_t id = models_.size();
    uint32_t length = below(below(1500) == 0 ? 90'000 : below(100) == 0 ? 1500 : 12);
    size_t bytes = size_without_hash(data_end(shape, length));
    Ref object = allocate(bytes);
    IJEN_CHECK(object && std::all_of(object.address(), object.address() + bytes, [](uint8_t b) { return b == 0; }));
    object.set(0, low_address(&shape));
    object.set(4, shape.is_array() ? length : id);
    if (shape.shape_kind == ShapeKind::PrimitiveArray) {
      for (size_t i = 0; i < length; ++i) object.elements<uint8_t>()[i] = content(id, i);
    }
    models_.push_back({&shape, length, 0, std::vector<uint32_t>(slots_of(object).size())});
    if (shape.shape_kind == ShapeKind::Reference) {
      object.set(reference_layout.referent, roots_[root]);
      models_[id].children[0] = root_ids_[root];
    }
    roots_[root] = object;
    root_ids_[root] = id;
  }

  void store(size_t holder, size_t value) {
    Model& model = models_[root_ids_[holder]];
    if (model.children.empty() || model.shape->shape_kind == ShapeKind::Reference) return;
    size_t index = below(model.children.size());
    Ref* slot = slots_of(roots_[holder])[index];
    *slot = roots_[value];
    record_store(slot);
    model.children[index] = root_ids_[value];
  }

  void load(size_t holder, size_t root) {
    const Model& model = models_[root_ids_[holder]];
    if (model.children.empty()) return;
    size_t index = below(model.children.size());
    roots_[root] = *slots_of(roots_[holder])[index];
    root_ids_[root] = roots_[root] ? model.children[index] : 0;
  }

  void hash(size_t root) {
    int32_t& known = models_[root_ids_[root]].hash;
    if (known == 0) known = identity_hash(roots_[root]);
    IJEN_CHECK(known > 0 && known == identity_hash(roots_[root]));
  }

  void change_pin(size_t root) {
    if (!roots_[root] || roots_[root].shape().shape_kind != ShapeKind::PrimitiveArray) return;
    pin_array(roots_[root]);
    pins_.push_back({roots_[root], root_ids_[root]});
    if (pins_.size() < 12) return;
    std::swap(pins_[below(pins_.size())], pins_.back());
    unpin_array(pins_.back().array);
    pins_.pop_back();
  }

  void compare() {
    std::vector<Ref> found(models_.size());
    std::vector<Pin> unchecked = pins_, references;
    for (size_t i = 0; i < roots_.size(); ++i) unchecked.push_back({roots_[i], root_ids_[i]});
    while (!unchecked.empty()) {
      auto [object, id] = unchecked.back();
      unchecked.pop_back();
      IJEN_CHECK(static_cast<bool>(object) == (id != 0) && (!found[id] || found[id] == object));
      if (!object || std::exchange(found[id], object)) continue;
      const Model& model = models_[id];
      IJEN_CHECK(&object.shape() == model.shape);
      IJEN_CHECK(object.get<uint32_t>(4) == (model.shape->is_array() ? model.length : id));
      IJEN_CHECK(model.hash == 0 || model.hash == identity_hash(object));
      for (size_t i = 0; model.shape->shape_kind == ShapeKind::PrimitiveArray && i < model.length; ++i) {
        IJEN_CHECK(object.elements<uint8_t>()[i] == content(id, i));
      }
      if (model.shape->shape_kind == ShapeKind::Reference) {
        references.push_back({object, id});
        continue;
      }
      std::vector<Ref*> slots = slots_of(object);
      for (size_t i = 0; i < slots.size(); ++i) unchecked.push_back({*slots[i], model.children[i]});
    }
    for (auto [reference, id] : references) {
      Ref strongly_held = found[models_[id].children[0]];
      IJEN_CHECK(!strongly_held || referent_of(reference) == strongly_held);
    }
    while (Ref pending = pending_references) {
      IJEN_CHECK(!referent_of(pending));
      pending_references = std::exchange(*pending.field<Ref>(reference_layout.discovered), Ref());
      ++cleared_references_;
    }
  }

  std::mt19937 random_;
  MetaArena arena_;
  AllocationBuffer buffer_;
  uint64_t allocated_ = 0;
  std::vector<const Shape*> shapes_;
  std::vector<Ref> roots_;
  std::vector<uint32_t> root_ids_;
  std::vector<Model> models_;
  std::vector<Pin> pins_;
  size_t cleared_references_ = 0;
};

struct Scenario {
  const char* name;
  size_t young_size;
  int workers;
  int oldest_age;
  uint32_t stress;
};

class CollectorDeathTest : public testing::TestWithParam<Scenario> {};

// A process has one heap for life, so each scenario gets a process.
TEST_P(CollectorDeathTest, AgreesWithTheModel) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto run = [](const Scenario& scenario) {
    options.max_heap = 96 * kMegabyte;
    options.young_size = scenario.young_size;
    options.survivor_ratio = 2;
    options.gc_threads = scenario.workers;
    options.max_tenuring_threshold = scenario.oldest_age;
    options.stress_gc = scenario.stress;
    options.verify_heap = true;
    IJEN_CHECK(reserve_heap().empty());
    RandomProgram(scenario.young_size + scenario.workers).run(300'000);
    _exit(0);
  };
  EXPECT_EXIT(run(GetParam()), testing::ExitedWithCode(0), "");
}

INSTANTIATE_TEST_SUITE_P(Heap, CollectorDeathTest,
                         testing::Values(Scenario{"Serial", 2 * kMegabyte, 1, 15, 0},
                                         Scenario{"Parallel", 2 * kMegabyte, 4, 15, 0},
                                         Scenario{"PromotingAtOnce", 2 * kMegabyte, 2, 0, 0},
                                         Scenario{"OverflowingSurvivors", 400 * kKilobyte, 1, 15, 0},
                                         Scenario{"Poisoning", kMegabyte, 2, 3, 1}),
                         [](const auto& scenario) { return scenario.param.name; });

}  // namespace
}  // namespace ijen
