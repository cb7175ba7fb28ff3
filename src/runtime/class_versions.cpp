#include "runtime/class_versions.h"

#include <algorithm>
#include <unordered_map>

#include "base/futex.h"
#include "classfile/bytecodes.h"
#include "heap/lifetime.h"
#include "runtime/class_hooks.h"

namespace ijen {
namespace {

struct History {
  Class* newest = nullptr;
  std::vector<uint8_t> initial_bytes;
};

constinit Mutex mutex;  // Never held across a safepoint.

std::unordered_map<const Class*, History>& histories() {
  static auto* table = new std::unordered_map<const Class*, History>;
  return *table;
}

// The block holds the file as it came, but for the numbers that the parser wrote into invokedynamic instructions.
std::vector<uint8_t> bytes_of(const ClassFile& file) {
  const uint8_t *start = file.entry(0), *end = file.attributes() + 2;
  for (Attribute attribute : Attributes(file.attributes())) end = attribute.body.data() + attribute.body.size();
  std::vector<uint8_t> bytes(start, end);
  if (file.dynamic_site_count == 0) return bytes;
  for (const MemberInfo& method : file.methods()) {
    Bytes code = method.code != 0 ? file.code(method).bytes() : Bytes();
    for (int bci = 0, length = 0; bci < std::ssize(code) && (length = checked_length(code, bci)) != 0; bci += length) {
      if (static_cast<Bytecode>(code[bci]) == Bytecode::invokedynamic)
        std::fill_n(&bytes[&code[bci + 3] - start], 2, 0);
    }
  }
  return bytes;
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

std::vector<uint8_t> initial_class_file(Class& type) {
  const ClassFile& file = *newest_version(type).file;
  MutexLock lock(mutex);
  auto found = histories().find(&type);
  return found != histories().end() && !found->second.initial_bytes.empty() ? found->second.initial_bytes
                                                                            : bytes_of(file);
}

void set_initial_class_file(Class& type, Bytes bytes) {
  MutexLock lock(mutex);
  histories()[&type].initial_bytes.assign(bytes.begin(), bytes.end());
}

void forget_dead_versions() {
  std::erase_if(histories(), [](const auto& entry) { return is_unreached(entry.first->lifetime); });
}

void announce_loaded(Thread& thread, Class& type, const RewrittenClass& rewritten) {
  if (!rewritten.before_retransformers.empty()) set_initial_class_file(type, rewritten.before_retransformers);
  if (auto* loaded = class_hooks.loaded.load()) loaded(thread, type);
}

}  // namespace ijen
