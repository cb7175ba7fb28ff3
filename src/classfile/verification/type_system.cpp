#include "classfile/verification/type_system.h"

#include "base/text.h"

namespace ijen::verification {
namespace {

constexpr size_t kFirstBucketCount = 128;

const MemberInfo* find_member(const ClassFile& file, const MemberRef& wanted, uint32_t hash) {
  for (const MemberInfo& member : wanted.descriptor[0] == '(' ? file.methods() : file.fields()) {
    if (member.hash == hash && file.utf8(member.name) == wanted.name &&
        file.utf8(member.descriptor) == wanted.descriptor) {
      return &member;
    }
  }
  return nullptr;
}

}  // namespace

TypeSystem::TypeSystem(TypeOracle& oracle)
    : oracle_(oracle),
      file_(oracle.file_of(oracle.current())),
      buckets_(kFirstBucketCount),
      by_pool_index_(file_.pool_size) {
  names_.reserve(kFirstBucketCount / 2);
  signatures_.reserve(file_.pool_size);
  object_ = named("java/lang/Object");
  string_ = named("java/lang/String");
  current_ = by_pool_index_[file_.this_class] = named(oracle.current_name());
  names_[current_.number()].loaded = oracle.current();
  for (auto super = oracle.super_of(oracle.current()); super != nullptr; super = oracle.super_of(super)) {
    superclasses_.push_back(named(oracle.file_of(super).name()));
  }
}

void TypeSystem::place(uint32_t number) {
  const size_t mask = buckets_.size() - 1;
  size_t bucket = names_[number].hash & mask;
  while (buckets_[bucket] != 0) bucket = (bucket + 1) & mask;
  buckets_[bucket] = number + 1;
}

Type TypeSystem::named(std::string_view name) {
  const uint32_t hash = member_hash(name, {});
  const size_t mask = buckets_.size() - 1;
  for (size_t bucket = hash & mask; buckets_[bucket] != 0; bucket = (bucket + 1) & mask) {
    uint32_t number = buckets_[bucket] - 1;
    if (names_[number].hash == hash && names_[number].text == name) return {Type::Named, number};
  }
  const auto number = static_cast<uint32_t>(names_.size());
  names_.push_back({name, hash});
  if (2 * names_.size() > buckets_.size()) {
    buckets_.assign(4 * buckets_.size(), 0);
    for (uint32_t older = 0; older < number; ++older) place(older);
  }
  place(number);
  return {Type::Named, number};
}

Type TypeSystem::of_descriptor(std::string_view type) {
  Kind kind = kind_of(type);
  if (kind == Kind::Void) return Type::Top;
  return kind == Kind::Reference ? named(class_name_of(type)) : Type::of_primitive(kind);
}

Type TypeSystem::of_field(PoolIndex descriptor) {
  if (by_pool_index_[descriptor] == Type::Top) by_pool_index_[descriptor] = of_descriptor(file_.utf8(descriptor));
  return by_pool_index_[descriptor];
}

Signature TypeSystem::of_method(PoolIndex descriptor) {
  if (by_pool_index_[descriptor] == Type::Top) {
    const auto start = static_cast<uint32_t>(signatures_.size());
    by_pool_index_[descriptor] = {Type::Int, start};
    signatures_.resize(start + 2);
    std::string_view text = file_.utf8(descriptor);
    size_t position = 1;
    for (std::string_view parameter : Parameters(text)) {
      Type type = of_descriptor(parameter);
      signatures_.push_back(type);
      if (type.is_wide()) signatures_.push_back(type.second_half());
      position += parameter.size();
    }
    signatures_[start] = {Type::Int, static_cast<uint32_t>(signatures_.size() - start - 2)};
    signatures_[start + 1] = of_descriptor(text.substr(position + 1));
  }
  const Type* row = &signatures_[by_pool_index_[descriptor].number()];
  return {{row + 2, row[0].number()}, row[1]};
}

Type TypeSystem::array_of(Type component) {
  std::string_view name = name_of(component);
  return named(made_names_.emplace_front(is_array(component) ? concat('[', name) : concat("[L", name, ';')));
}

std::string TypeSystem::describe(Type type) const {
  static constexpr std::string_view kSorts[] = {
      "top",        "integer",           "float",          "returnAddress", "long", "long_2nd", "double",
      "double_2nd", "uninitializedThis", "uninitialized ", "null"};
  if (type.sort() == Type::Named) return concat('\'', name_of(type), '\'');
  return concat(kSorts[type.sort()], type.sort() == Type::Uninitialized ? concat(type.number()) : "");
}

TypeOracle::Type TypeSystem::load(Type type) {
  if (load_failed_) return nullptr;
  Name& name = names_[type.number()];
  if (name.loaded == nullptr) {
    Result<TypeOracle::Type> loaded = oracle_.load(name.text);
    load_failed_ = !loaded.ok();
    name.loaded = loaded.value();
  }
  return name.loaded;
}

bool TypeSystem::is_subclass(TypeOracle::Type type, TypeOracle::Type super) {
  while (type != nullptr && type != super) type = oracle_.super_of(type);
  return type != nullptr;
}

bool TypeSystem::is_name_assignable(Type from, Type to) {
  if (names_[from.number()].known_supertype == to) return true;
  bool assignable = false;
  if (is_array(to)) {
    assignable =
        is_reference_array(from) && is_reference_array(to) && is_assignable(component_of(from), component_of(to));
  } else if (TypeOracle::Type target = load(to); target == nullptr) {
    return false;
  } else if (is_array(from) && !(arrays_pass_for_interfaces_ && is_interface(target))) {
    assignable = name_of(to) == "java/lang/Cloneable" || name_of(to) == "java/io/Serializable";
  } else {
    // Any object passes for an interface: invokeinterface checks at run time.
    assignable = is_interface(target) || is_subclass(load(from), target);
  }
  if (assignable) names_[from.number()].known_supertype = to;
  return assignable;
}

Type TypeSystem::merge(Type first, Type second) {
  if (first == second) return first;
  if (first.sort() < Type::Null || second.sort() < Type::Null) return Type::Top;
  if (first == Type::Null || second == Type::Null) return first == Type::Null ? second : first;
  if (first == object_ || second == object_) return object_;
  if (is_reference_array(first) && is_reference_array(second)) {
    return array_of(merge(component_of(first), component_of(second)));
  }
  return is_array(first) || is_array(second) ? object_ : merge_classes(first, second);
}

Type TypeSystem::merge_classes(Type first, Type second) {
  TypeOracle::Type common = load(first);
  if (common == nullptr || is_interface(common)) return object_;
  TypeOracle::Type other = load(second);
  if (other == nullptr || is_interface(other)) return object_;
  while (!is_subclass(other, common)) common = oracle_.super_of(common);
  Type merged = named(oracle_.file_of(common).name());
  // This class's loader need not see a superclass that its own code never names.
  if (names_[merged.number()].loaded == nullptr) names_[merged.number()].loaded = common;
  return merged;
}

bool TypeSystem::is_foreign_protected(Type holder, const MemberRef& member) {
  bool names_superclass = false;
  for (Type super : superclasses_) names_superclass |= super == holder;
  if (!names_superclass) return false;
  TypeOracle::Type type = load(holder);
  if (type == nullptr || !is_subclass(oracle_.current(), type)) return false;
  const uint32_t hash = member_hash(member.name, member.descriptor);
  for (; type != nullptr; type = oracle_.super_of(type)) {
    if (const MemberInfo* found = find_member(oracle_.file_of(type), member, hash)) {
      return (found->flags & acc::kProtected) != 0 && !oracle_.in_current_package(type);
    }
  }
  return false;
}

bool TypeSystem::declares_field(const MemberRef& field) const {
  return find_member(file_, field, member_hash(field.name, field.descriptor)) != nullptr;
}

}  // namespace ijen::verification
