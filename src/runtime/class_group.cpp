#include "runtime/class_group.h"

#include "runtime/class_loader.h"
#include "runtime/lasting.h"
#include "runtime/loading_lock.h"
#include "runtime/mirror.h"

namespace ijen {
namespace {

struct GroupLifetime : Lifetime {
  explicit GroupLifetime(ClassGroup& owner) : Lifetime(owner.arena), group(owner) {}

  ClassGroup& group;
};

constinit std::atomic<ClassGroup*> newest_group{nullptr};

}  // namespace

ClassGroup& ClassGroup::of(const Class& type) {
  return type.lifetime != nullptr ? static_cast<GroupLifetime*>(type.lifetime.get())->group : *type.loader;
}

ClassGroup& ClassGroup::create_for_hidden_class() {
  auto* group = new ClassGroup(false);
  group->make_mortal();
  MutexLock lock(loading_mutex);
  group->enlist();
  return *group;
}

std::vector<ClassGroup*> ClassGroup::take_unreached() {
  std::vector<ClassGroup*> unreached;
  ClassGroup* newest = newest_group;
  for (ClassGroup** link = &newest; *link != nullptr;) {
    if (is_unreached((*link)->lifetime_)) {
      unreached.push_back(std::exchange(*link, (*link)->next_));
    } else {
      link = &(*link)->next_;
    }
  }
  newest_group = newest;
  return unreached;
}

std::string_view ClassGroup::keep(std::string_view text) {
  auto* copy = static_cast<char*>(arena.allocate(text.size() + 1, 1));
  return {copy, text.copy(copy, text.size())};
}

void ClassGroup::adopt(Class& type) {
  set_mirror_module(type);
  if (type.number != 0) startup_cache->defined(type);
  type.next_in_group = newest_class_;
  newest_class_.publish(&type);
}

void ClassGroup::destroy() {
  arena.release();
  if (is_loader_) {
    delete static_cast<ClassLoader*>(this);
  } else {
    delete this;
  }
}

void ClassGroup::make_mortal() {
  arena.is_mortal = true;
  lifetime_ = arena.make<GroupLifetime>(*this);
}

void ClassGroup::enlist() {
  next_ = newest_group;
  newest_group = this;
}

void for_each_group(FunctionRef<void(ClassGroup&)> visit) {
  for (ClassGroup* group = newest_group; group != nullptr; group = group->next_) visit(*group);
}

void keep_loaded(const Class& holder, const Class& kept) {
  if (kept.lifetime != nullptr && kept.lifetime != holder.lifetime) holder.arena().new_root(kept.mirror);
}

}  // namespace ijen
