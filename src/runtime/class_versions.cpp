#include "runtime/class_versions.h"

#include <algorithm>
#include <unordered_map>

#include "base/futex.h"
#include "classfile/annotations.h"
#include "classfile/bytecodes.h"
#include "classfile/comparison.h"
#include "classfile/flow.h"
#include "classfile/parser.h"
#include "heap/lifetime.h"
#include "runtime/class_hooks.h"

namespace ijen {
namespace {

struct History {
  Class* newest = nullptr;
  std::vector<uint8_t> initial_bytes;
  std::vector<ReflectedConstant> added_constants;
};

constinit Mutex mutex;  // Never held across a safepoint.

std::unordered_map<const Class*, History>& histories() {
  static auto* table = new std::unordered_map<const Class*, History>;
  return *table;
}

// Zero, which names no constant, if the pool is full.
PoolIndex index_for_reflection(const Class& type, ReflectedConstant wanted) {
  auto is_wanted = [&](ReflectedConstant each) {
    return ClassComparison(*each.file, *wanted.file).same_constant(each.index, wanted.index);
  };
  for (PoolIndex index = 0; index < type.file->pool_size; ++index) {
    if (is_wanted({type.file, index})) return index;
  }
  std::vector<ReflectedConstant>& added = histories()[&type].added_constants;
  size_t position = std::ranges::find_if(added, is_wanted) - added.begin();
  if (type.file->pool_size + position > UINT16_MAX) return 0;
  if (position == added.size()) added.push_back(wanted);
  return type.file->pool_size + position;
}

}  // namespace

Class& newest_version(Class& type) {
  if (!type.is_redefined) return type;
  MutexLock lock(mutex);
  return *histories()[&type].newest;
}

void set_newest_version(Class& type, Class& version) {
  MutexLock lock(mutex);
  histories()[&type].newest = &version;
  type.is_redefined = true;
}

Declaration newest_declaration(const Method& method) {
  Class& version = newest_version(*method.holder);
  size_t index = method.index;
  if (&version != method.holder) {
    index = std::ranges::find(version.methods, method.index, &Method::index) - version.methods.begin();
  }
  return {version, version.file->at(version.file->methods()[index].attributes)};
}

Declaration newest_declaration(const Field& field) {
  Class& version = newest_version(*field.holder);
  return {version, version.file->at(version.file->fields()[field.index].attributes)};
}

std::vector<uint8_t> annotations_for_reflection(Class& version, std::string_view attribute_name, Bytes body) {
  std::vector<uint8_t> bytes(body.begin(), body.end());
  MutexLock lock(mutex);
  for_each_annotation_constant(attribute_name, body, [&](size_t at) {
    PoolIndex index = index_for_reflection(class_of_mirror(version.mirror), {version.file, read_u16(&body[at])});
    bytes[at] = index >> 8;
    bytes[at + 1] = index;
  });
  return bytes;
}

ReflectedConstant reflected_constant(const Class& type, int32_t index) {
  if (index > 0 && index < type.file->pool_size) return {type.file, static_cast<PoolIndex>(index)};
  if (index <= 0 || !type.is_redefined) return {};
  MutexLock lock(mutex);
  const std::vector<ReflectedConstant>& added = histories()[&type].added_constants;
  size_t position = index - type.file->pool_size;
  return position < added.size() ? added[position] : ReflectedConstant{};
}

std::vector<uint8_t> initial_class_file(Class& type) {
  const ClassFile& file = *newest_version(type).file;
  MutexLock lock(mutex);
  auto found = histories().find(&type);
  return found != histories().end() && !found->second.initial_bytes.empty() ? found->second.initial_bytes
                                                                            : original_bytes(file);
}

void set_initial_class_file(Class& type, Bytes bytes) {
  MutexLock lock(mutex);
  histories()[&type].initial_bytes.assign(bytes.begin(), bytes.end());
}

void forget_dead_versions() {
  std::erase_if(histories(), [](const auto& entry) { return is_unreached(entry.first->lifetime); });
}

void make_stack_room(const Class& version) {
  for (const Method& method : version.methods) {
    if (method.kind != MethodKind::Bytecode || !inline_subroutines(*version.file, method.code()).empty()) continue;
    int deepest = method.code().max_stack();
    for (FlowPoint point : analyze_flow(*version.file, method.code()))
      deepest = std::max<int>(deepest, point.stack_depth);
    auto* max_stack = const_cast<uint8_t*>(method.code_body);
    max_stack[0] = deepest >> 8;
    max_stack[1] = deepest;
  }
}

void announce_loaded(Thread& thread, Class& type, const RewrittenClass& rewritten) {
  if (!rewritten.bytes.empty() && !type.needs_verification) make_stack_room(type);
  if (!rewritten.before_retransformers.empty()) set_initial_class_file(type, rewritten.before_retransformers);
  if (auto* loaded = class_hooks.loaded.load()) loaded(thread, type);
}

}  // namespace ijen
