#include "optimizer/compilation.h"

#include <algorithm>

#include "base/options.h"
#include "optimizer/types.h"
#include "runtime/class_loader.h"
#include "runtime/constant_pool.h"
#include "runtime/feedback.h"

namespace ijen::ir {
namespace {

// Reflection may write other instance finals, and programs that deserialize or clone rely on that.
bool has_trusted_finals(const Class& holder) {
  if (holder.is_hidden || (holder.super != nullptr && holder.super->name == "java/lang/Record")) return true;
  if (!holder.loader->is_boot()) return false;
  std::string_view package = holder.package_name();
  return package == "java/lang" || package == "java/lang/invoke" || holder.name.ends_with("FieldUpdaterImpl");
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
      is_explained(!options.print_ir.empty() && method.qualified_name().find(options.print_ir) != std::string::npos),
      fields_(arena) {}

void Compilation::depend_on(const Class& type) {
  pins_.add(type);
  if (type.lifetime != nullptr && type.loader->serial() > youngest_loader_->serial()) youngest_loader_ = type.loader;
}

std::vector<ReceiverCount> Compilation::receivers_of(const ReceiverSlot& slot) {
  std::vector<ReceiverCount> receivers = slot.receivers();
  for (ReceiverCount seen : receivers) depend_on(*seen.type);
  return receivers;
}

std::span<const Low<Lifetime>> Compilation::keep_lifetimes() const {
  if (pins_.lifetimes().empty()) return {};
  std::span<Low<Lifetime>> kept = graph.method.holder->arena().make_array<Low<Lifetime>>(pins_.lifetimes().size());
  std::memcpy(kept.data(), pins_.lifetimes().data(), kept.size_bytes());
  return kept;
}

// A constant may come from any class that the code depends on, and must not keep it loaded. The youngest loader is the
// likeliest to die first.
Ref* Compilation::new_root(Ref constant) const { return youngest_loader_->arena.new_root(constant); }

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
  fields_.insert(index, {&field, type, is_referent ? alias::kThread : graph.alias_count++,
                         !field.is_hidden() && never_changes(field)});
  return fields_[index];
}

Access Compilation::access_to(Field& field) {
  const FieldFacts& facts = describe(field);
  return {.offset = static_cast<int32_t>(field.offset),
          .alias = facts.alias,
          .kind = field.kind,
          // Closing a shared scope frees its memory, so no loop may check its state only once.
          .is_ordered = field.is_volatile() || field.holder->name == "jdk/internal/foreign/SharedScope",
          .is_final = facts.is_final};
}

bool is_enabled(std::string_view pass) {
  for (std::string_view rest = options.disabled_passes; !rest.empty();) {
    size_t comma = std::min(rest.find(','), rest.size());
    if (rest.substr(0, comma) == pass) return false;
    rest.remove_prefix(std::min(comma + 1, rest.size()));
  }
  return true;
}

}  // namespace ijen::ir
