#include "optimizer/compilation.h"

#include <algorithm>

#include "base/options.h"
#include "optimizer/portable.h"
#include "optimizer/types.h"
#include "runtime/class_loader.h"
#include "runtime/constant_pool.h"
#include "runtime/feedback.h"
#include "runtime/lasting.h"
#include "runtime/optimized_code.h"

namespace ijen::ir {
namespace {

// Reflection may write other instance finals, and programs that deserialize or clone rely on that.
bool has_trusted_finals(const Class& holder) {
  if (holder.is_hidden || (holder.super != nullptr && holder.super->name == "java/lang/Record")) return true;
  if (!holder.loader->is_boot()) return false;
  if (holder.super != nullptr && holder.super->name == "java/lang/Enum") return true;
  std::string_view package = holder.package_name();
  return package == "java/lang" || package == "java/lang/invoke" || holder.name.ends_with("FieldUpdaterImpl") ||
         holder.name.starts_with("java/util/Optional") || package.starts_with("jdk/internal/foreign") ||
         package.ends_with("/vector");
}

// Closing a shared arena frees its memory, so no loop may check its state only once.
bool is_scope_state(const Field& field) {
  std::string_view holder = field.holder->name;
  return (holder == "jdk/internal/foreign/SharedScope" || holder == "jdk/internal/foreign/MemorySessionImpl") &&
         field.name() == "state";
}

// The VM itself writes System.in, out and err, and a call site's target.
bool never_changes(Field& field) {
  const Class& holder = *field.holder;
  if (!field.is_final() || is_written_outside_initializer(field)) return false;
  if (holder.name == "java/lang/invoke/CallSite") return false;
  return field.is_static() ? holder.is_initialized() && holder.name != "java/lang/System" : has_trusted_finals(holder);
}

}  // namespace

Compilation::Compilation(Thread& compiler, Method& method, int osr_bci)
    : thread(compiler),
      graph(arena, method, osr_bci),
      assumptions(arena),
      decisions(arena),
      is_printed(!options.print_ir.empty() && method.qualified_name().find(options.print_ir) != std::string::npos),
      fields_(arena) {}

std::vector<ReceiverCount> Compilation::receivers_of(const ReceiverSlot& slot) {
  std::vector<ReceiverCount> receivers = slot.receivers();
  if (graph.portability != nullptr)
    std::erase_if(receivers, [&](ReceiverCount seen) { return !graph.portability->lasts(*seen.type); });
  for (ReceiverCount seen : receivers) depend_on(*seen.type);
  return receivers;
}

void Compilation::recall(Method& method) {
  if (startup_cache != nullptr) startup_cache->recall(thread, method, graph.portability != nullptr);
}

Ref* Compilation::new_root(Ref constant) {
  kept_constants_.push_back(constant);
  code_roots_.push_back(graph.method.holder->arena().new_weak_root(constant));
  return code_roots_.back();
}

void Compilation::visit_roots(SlotVisitor visitor) {
  for (const Node* object : graph.objects) visitor(*object->root);
  for (Ref& constant : kept_constants_) visitor(constant);
}

void Compilation::record_dependencies(OptimizedCode& code) const {
  MetaArena& home = graph.method.holder->arena();
  code.lifetimes = home.copy(graph.pins.lifetimes());
  code.constants = home.copy<Low<Ref>>(code_roots_.span());
}

void Compilation::fail(Method& culprit, std::string_view reason) {
  if (has_failed()) return;
  FeedbackVector::of(culprit).not_optimizable = true;
  failure_ = reason;
}

const Compilation::FieldFacts& Compilation::describe(Field& field) {
  FieldFacts* place = std::lower_bound(fields_.begin(), fields_.end(), &field,
                                       [](const FieldFacts& facts, const Field* key) { return facts.field < key; });
  if (place != fields_.end() && place->field == &field) return *place;
  size_t index = place - fields_.begin();
  Type type = field.is_hidden() ? type_of_kind(field.kind) : declared_type(*field.holder, field.descriptor());
  // The collector clears a referent, so its value must never be remembered.
  bool is_referent = field.holder->name == "java/lang/ref/Reference" && field.name() == "referent";
  // An initializer that has finished in this run is still at work in the run that uses its portable code.
  bool is_own_static = field.is_static() && field.holder == graph.method.holder && graph.method.name() == "<clinit>";
  fields_.insert(index, {&field, type, is_referent ? alias::kThread : graph.alias_count++,
                         !field.is_hidden() && !is_own_static && never_changes(field)});
  return fields_[index];
}

Access Compilation::access_to(Field& field) {
  const FieldFacts& facts = describe(field);
  return {.offset = static_cast<int32_t>(field.offset),
          .alias = facts.alias,
          .kind = field.kind,
          .is_ordered = field.is_volatile() || is_scope_state(field),
          .is_final = facts.is_final};
}

bool is_enabled(std::string_view pass) {
  if (Portability::current() != nullptr && Portability::does_without(pass)) return false;
  for (std::string_view rest = options.disabled_passes; !rest.empty();) {
    size_t comma = std::min(rest.find(','), rest.size());
    if (rest.substr(0, comma) == pass) return false;
    rest.remove_prefix(std::min(comma + 1, rest.size()));
  }
  return true;
}

}  // namespace ijen::ir
