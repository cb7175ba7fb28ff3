#include "explain/census.h"

#include <algorithm>
#include <bitset>
#include <deque>
#include <memory>
#include <unordered_map>

#include "base/text.h"
#include "explain/address_table.h"
#include "explain/words.h"
#include "heap/mirrors.h"
#include "heap/object_layout.h"
#include "runtime/class_loader.h"
#include "runtime/collection.h"
#include "runtime/known.h"
#include "runtime/safepoint.h"
#include "runtime/stack_trace.h"
#include "runtime/strings.h"

namespace ijen::explain {
namespace {

constexpr uint32_t kMostObjects = 64 << 20;
constexpr size_t kProbes = 4096;
constexpr size_t kMostClasses = 40, kMostChains = 200, kLongestChain = 16;
constexpr uint32_t kPrefetchDistance = 12;

constinit KnownClass class_loader{"java/lang/ClassLoader"};
constinit KnownField referent{"java/lang/ref/Reference", "referent"};
constinit KnownField thread_name{"java/lang/Thread", "name"};

// A bit for each possible reference, in pieces that exist only where objects do.
class ReferenceSet {
 public:
  bool insert(Ref object) {
    std::unique_ptr<Piece>& piece = pieces_[object.bits() / kPieceBits];
    if (piece == nullptr) piece = std::make_unique<Piece>();
    if ((*piece)[object.bits() % kPieceBits]) return false;
    (*piece)[object.bits() % kPieceBits] = true;
    return true;
  }

 private:
  static constexpr size_t kPieceBits = 1 << 19;
  using Piece = std::bitset<kPieceBits>;

  std::vector<std::unique_ptr<Piece>> pieces_{(size_t{1} << 32) / kPieceBits};
};

template <class Visit>
void for_each_strong_slot(Ref object, const Visit& visit) {
  const Shape& shape = object.shape();
  if (shape.shape_kind != ShapeKind::Reference) return for_each_slot(object, visit);
  for_each_near_field(object, shape, visit);
  for_each_far_field(object, shape, visit);
  if (shape.strength <= Strength::Soft) visit(*object.field<Ref>(referent.offset()));
}

std::string describe_slot(Ref object, uint32_t offset) {
  const Class& type = class_of(object);
  std::string name = type_text(type.name);
  if (type.is_array()) return concat("element ", (offset - kElementsOffset) / sizeof(Ref), " of ", name);
  if (type.shape_kind == ShapeKind::Mirror) {
    const Class& mirrored = class_of_mirror(object);
    for (const Field& field : mirrored.fields) {
      if (field.is_static() && field.offset == offset)
        return concat("static field ", type_text(mirrored.name), '.', field.name());
    }
    name = concat("class ", type_text(mirrored.name));
  }
  const Field* field = type.instance_field_at(offset);
  return concat("field ", field != nullptr ? field->name() : "", " of ", name);
}

std::string describe_reference(Ref from, Ref to) {
  std::string text;
  for_each_strong_slot(from, [&](Ref& slot) {
    if (slot == to && text.empty()) text = describe_slot(from, reinterpret_cast<uint8_t*>(&slot) - from.address());
  });
  if (!text.empty()) return text;
  const Class& type = class_of(from);
  if (type.shape_kind == ShapeKind::Mirror)
    return concat("a constant of class ", type_text(class_of_mirror(from).name));
  return concat(to == type.mirror ? "an instance of " : "the stack trace of ", type_text(type.name));
}

bool has_chain(const ClassLoader& loader) { return loader.role() == ClassLoader::Role::Other; }

class Tally {
 public:
  // The object stands for `bytes` of its like; or, if that is zero, for itself.
  void add(Ref object, size_t bytes = 0) {
    const Class& type = class_of(object);
    size_t size = type.shape_kind == ShapeKind::Mirror ? size_of_mirror(object) : size_of(object);
    uint32_t& number = numbers_[low_address(&type)];
    if (number == 0) {
      counts_.push_back({&type});
      number = counts_.size();
    }
    counts_[number - 1].objects += bytes != 0 ? static_cast<double>(bytes) / static_cast<double>(size) : 1;
    counts_[number - 1].bytes += bytes != 0 ? bytes : size;
  }

  void finish(Census& census) {
    std::sort(counts_.begin(), counts_.end(), [](const Count& a, const Count& b) { return a.bytes > b.bytes; });
    for (const Count& count : counts_) {
      auto objects = static_cast<uint64_t>(__builtin_ceil(count.objects));
      census.objects += objects;
      census.bytes += count.bytes;
      if (census.classes.size() < kMostClasses)
        census.classes.push_back({type_text(count.type->name), objects, count.bytes});
    }
  }

 private:
  struct Count {
    const Class* type;
    double objects = 0;
    uint64_t bytes = 0;
  };

  AddressTable numbers_;
  std::vector<Count> counts_;
};

// One probe in each of many equal parts, at a place that varies so that no pattern of objects can hide from it.
void probe_old_generation(Tally& tally) {
  size_t words = spaces.old.used() / 8 / kProbes;
  for (size_t i = 0; i < kProbes && words != 0; ++i) {
    uintptr_t address = spaces.old.start() + 8 * (i * words + (i * 0x9E37'79B9'7F4A'7C15 >> 32) % words);
    Ref object = object_starts.object_around(address);
    if (address_of(object) >= spaces.old.start() && address < address_of(object) + size_of(object))
      tally.add(object, 8 * words);
  }
}

// Breadth first, so that the way by which an object is reached is a shortest one.
class Walk {
 public:
  // With a tally it reaches every object; without, it stops once it has found so many mortal loaders.
  void run(Tally* tally, size_t loaders) {
    add_roots();
    for (uint32_t next = 0; next < reached_.size() && (tally != nullptr || loaders_.size() < loaders); ++next) {
      if (next + kPrefetchDistance < reached_.size())
        __builtin_prefetch(reached_[next + kPrefetchDistance].object.address());
      visit(next);
      if (tally != nullptr) tally->add(reached_[next].object);
    }
  }

  std::vector<std::string> chain_to(Ref loader) const {
    auto found = loaders_.find(loader.bits());
    if (found == loaders_.end())
      return std::vector<std::string>(reached_.size() == kMostObjects, "unknown: the heap is too large to search");
    std::vector<uint32_t> path{found->second};
    while (path.back() < kFirstRoot) path.push_back(reached_[path.back()].from);
    std::vector<std::string> chain;
    if (const std::string& root = roots_[path.back() - kFirstRoot]; !root.empty()) chain.push_back(root);
    for (size_t i = path.size() - 2, first = i; i > 0; --i) {
      if (first - i < kLongestChain / 2 || i <= kLongestChain / 2) {
        chain.push_back(describe_reference(reached_[path[i]].object, reached_[path[i - 1]].object));
      } else if (i == kLongestChain / 2 + 1) {
        chain.push_back(concat(count_text(first - kLongestChain), " more references"));
      }
    }
    return chain;
  }

 private:
  static constexpr uint32_t kFirstRoot = 1U << 31;

  struct Reached {
    Ref object;
    uint32_t from;  // An index here, or kFirstRoot plus one among the roots.
  };

  void reach(Ref object, uint32_t from) {
    if (!object || !seen_.insert(object)) return;
    if (reached_.size() < kMostObjects) reached_.push_back({object, from});
  }

  auto from_root(std::string description) {
    roots_.push_back(std::move(description));
    return [this, from = kFirstRoot + roots_.size() - 1](Ref object) { reach(object, from); };
  }

  void add_roots() {
    auto permanent = from_root("");
    for_each_mirror([&](Ref mirror) {
      if (class_of_mirror(mirror).lifetime == nullptr) permanent(mirror);
    });
    for_each_thread([&](Thread& thread) {
      Ref name = thread.java_thread ? thread_name.get(thread.java_thread) : Ref();
      auto on_stack = from_root(name ? concat("thread \"", to_utf8(name), '"') : "a thread of the VM");
      thread.visit_roots(on_stack);
      for (JavaFrame frame : thread_frames(thread)) on_stack(frame.method->holder->mirror);
    });
    visit_global_roots(from_root("a global reference of JNI or of the VM"));
    MetaArena::visit_lasting_roots(from_root("a constant of a class that is never unloaded"));
  }

  void visit(uint32_t index) {
    Ref object = reached_[index].object;
    const Class& type = class_of(object);
    auto follow = [&](Ref next) { reach(next, index); };
    if (type.lifetime != nullptr) follow(type.mirror);
    for_each_strong_slot(object, follow);
    if (type.shape_kind == ShapeKind::Mirror) {
      const Lifetime* lifetime = class_of_mirror(object).lifetime;
      if (lifetime != nullptr && lifetimes_.try_emplace(lifetime).second) lifetime->arena.visit_roots(follow);
    } else if (type.has_hidden_lifetimes && type.is_subtype_of(*core.throwable)) {
      for_each_traced_class(object, [&](const Class& traced) { follow(traced.mirror); });
    } else if (type.has_hidden_lifetimes && type.is_subtype_of(*class_loader.if_loaded())) {
      const ClassLoader* loader = ClassLoader::if_made(object);
      if (loader != nullptr && has_chain(*loader)) loaders_[object.bits()] = index;
    }
  }

  ReferenceSet seen_;
  std::deque<Reached> reached_;
  std::vector<std::string> roots_;

  std::unordered_map<const Lifetime*, bool> lifetimes_;
  std::unordered_map<uint32_t, uint32_t> loaders_;  // From a reference to its index.
};

void measure(const ClassLoader& loader, Census::Loader& entry) {
  loader.arena.for_each_chunk([&](uint32_t /*start*/, uint32_t bytes) { entry.metaspace_bytes += bytes; });
  for (const Class* type = loader.newest_class(); type != nullptr; type = type->next_in_group) {
    entry.classes += type->file != nullptr;
  }
}

std::vector<Census::Loader> list_loaders(const Walk& walk) {
  std::vector<std::pair<Census::Loader, const ClassLoader*>> found;
  Census::Loader accessors{.name = "Reflection's accessors", .count = 0};
  for_each_group([&](ClassGroup& group) {
    if (!group.is_loader()) return;
    const auto& loader = static_cast<ClassLoader&>(group);
    if (loader.role() == ClassLoader::Role::Reflection) {
      ++accessors.count;
      return measure(loader, accessors);
    }
    measure(loader, found.emplace_back(Census::Loader{.is_permanent = loader.lifetime() == nullptr}, &loader).first);
  });
  std::stable_sort(found.begin(), found.end(),
                   [](auto& a, auto& b) { return a.first.metaspace_bytes > b.first.metaspace_bytes; });
  std::vector<Census::Loader> loaders;
  for (auto& [entry, loader] : found) {
    if (loaders.size() == kMostChains) break;
    entry.name = loader->name_and_id();
    if (!loader->is_boot()) entry.type = type_text(class_of(loader->java_loader()).name);
    if (!entry.is_permanent) entry.chain = walk.chain_to(loader->java_loader());
    loaders.push_back(std::move(entry));
  }
  if (accessors.count != 0) {
    accessors.chain = {"the Method and Constructor objects that they serve"};
    loaders.push_back(std::move(accessors));
  }
  return loaders;
}

}  // namespace

Census Census::take(Method method, Subject subject) {
  Census census{.time = monotonic_nanoseconds(), .is_estimate = method == Method::Estimate};
  size_t loaders = 0;
  if (subject == Subject::ObjectsAndLoaders) {
    for_each_group(
        [&](ClassGroup& group) { loaders += group.is_loader() && has_chain(static_cast<ClassLoader&>(group)); });
  }
  Tally tally;
  Walk walk;
  if (census.is_estimate) probe_old_generation(tally);
  if (!census.is_estimate || loaders != 0) walk.run(census.is_estimate ? nullptr : &tally, loaders);
  tally.finish(census);
  if (subject == Subject::ObjectsAndLoaders) census.loaders = list_loaders(walk);
  return census;
}

}  // namespace ijen::explain
