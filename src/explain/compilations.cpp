#include "explain/compilations.h"

#include <algorithm>

#include "base/text.h"
#include "explain/words.h"
#include "runtime/optimized_code.h"

namespace ijen::explain {
namespace {

// A guard before a loop stands for checks inside it, and borrows their surprises.
bool can_fail_itself(const Method& method, int bci) {
  auto bytecode = static_cast<Bytecode>(method.code().bytes()[bci]);
  return traits(bytecode).local_kind == Kind::Void && !in_range(bytecode, Bytecode::nop, Bytecode::sipush) &&
         bytecode != Bytecode::iinc;
}

std::string_view cause_of(Surprise surprise) {
  switch (surprise) {
    case Surprise::NullPointer: return "a reference was null for the first time";
    case Surprise::OutOfBounds: return "an index was out of bounds for the first time";
    case Surprise::OtherThrow: return "it threw for the first time";
    case Surprise::HandlerEntered: return "an exception came for a handler that had never run";
    case Surprise::WrongClass: return "an object of a new class came here";
    case Surprise::Unreached: return "a path ran that never had before";
    case Surprise::LoopPredicate: return "a check failed that was made early, for the whole loop";
    default: return "a value differed from the one expected";
  }
}

std::string route_of(const ir::Decision& decision) {
  const ir::Node* escape = decision.escape;
  if (escape == nullptr) return "";
  if (escape->is(ir::Op::Call) || escape->is(ir::Op::CallVirtual)) {
    return concat("a call of ", simple_name(type_text(escape->method->holder->name)), '.', escape->method->name());
  }
  if (!escape->is(ir::Op::Store) || escape->input(0)->origin == decision.origin) return "";
  const Field* field = escape->field;
  if (field == nullptr || field->is_hidden()) return "a store to an array";
  return concat("a store to ", simple_name(type_text(field->holder->name)), '.', field->name());
}

}  // namespace

uint32_t Unit::position_at(uint32_t address) const {
  auto after = std::partition_point(positions.begin(), positions.end(),
                                    [&](CodePosition position) { return position.offset <= address - start; });
  return after == positions.begin() ? 0 : after[-1].position;
}

Unit* Compilations::unit_at(uint32_t address) const {
  auto after = by_address_.upper_bound(address);
  if (after == by_address_.begin()) return nullptr;
  Unit* unit = std::prev(after)->second.get();
  return address - unit->start < unit->size ? unit : nullptr;
}

void Compilations::add_unit(const std::shared_ptr<Unit>& unit) {
  if (const Unit* overlapped = unit_at(unit->start)) by_address_.erase(by_address_.find(overlapped->start));
  by_address_.erase(by_address_.lower_bound(unit->start), by_address_.lower_bound(unit->start + unit->size));
  by_address_[unit->start] = unit;
}

Place Compilations::wanted_place(const Method& method, int bci) {
  MethodId id = catalog_.id_of(method);
  catalog_[id].is_wanted = true;
  return {id, bci};
}

void Compilations::add_baseline(const Method& method, const uint8_t* code, size_t bytes,
                                std::span<const CodePosition> positions, int64_t start_time) {
  auto unit = std::make_shared<Unit>(Unit{catalog_.id_of(method), low_address(code), static_cast<uint32_t>(bytes)});
  unit->positions.assign(positions.begin(), positions.end());
  add_unit(unit);
  baseline_events.add({start_time, monotonic_nanoseconds() - start_time, {unit->method, kEntryBci}, unit->size});
}

Choice Compilations::choice_of(const Unit& unit, const ir::Decision& decision) {
  auto keep = [&](std::string_view text) { return text.empty() ? "" : catalog_.keep(text); };
  return {.verdict = decision.verdict,
          .origin = decision.origin,
          .escape = decision.escape != nullptr ? decision.escape->origin : ir::Origin(),
          // The frame state of a lock, for one, is that of the instruction after it.
          .place = decision.origin ? unit.place_of(decision.origin)
                                   : Place{catalog_.id_of(*decision.method), std::max(decision.bci, 0)},
          .callee = decision.callee != nullptr ? catalog_.id_of(*decision.callee) : 0,
          .allocated = decision.allocated != nullptr ? catalog_.name_of(*decision.allocated) : "",
          .reason = keep(decision.reason),
          .escape_route = keep(route_of(decision))};
}

void Compilations::add_optimized(const ir::Compilation& compilation, const OptimizedCode* code,
                                 std::string_view outcome, int64_t start_time) {
  const ir::Graph& graph = compilation.graph;
  Place entry = wanted_place(graph.method, graph.osr_bci);
  outcome = catalog_.keep(outcome);
  optimizer_events.add(
      {start_time, monotonic_nanoseconds() - start_time, entry, code != nullptr ? code->size : 0, outcome});
  if (compilation.has_failed()) histories[entry.method].failure = outcome;
  if (code == nullptr) return;

  auto unit = std::make_shared<Unit>(Unit{entry.method, low_address(code->start), code->size, graph.osr_bci});
  unit->positions.assign(graph.positions.begin(), graph.positions.end());
  unit->activations.reserve(graph.activations.size());
  for (const ir::Activation& activation : graph.activations) {
    unit->activations.push_back(
        {activation.method != nullptr ? catalog_.id_of(*activation.method) : entry.method, activation.call});
  }
  unit->choices.reserve(compilation.decisions.size());
  for (const ir::Decision& decision : compilation.decisions) unit->choices.push_back(choice_of(*unit, decision));
  add_unit(unit);
  if (std::shared_ptr<Unit> older = std::exchange(newest[entry], unit)) older->choices = std::vector<Choice>();
}

void Compilations::add_setback(const OptimizedCode& code, Place place, std::string_view cause) {
  Setback& setback = setbacks[{place, cause}];
  ++setback.count;
  setback.compiled = catalog_.id_of(*code.method);
  ++histories[setback.compiled].deoptimizations;
  setback_events.add({monotonic_nanoseconds(), 0, place, 0, cause});
}

void Compilations::add_deoptimization(const OptimizedCode& code, const Method& method, int bci, Surprise surprise) {
  bci = std::max(bci, 0);
  bool is_before_loop = surprise != Surprise::Unreached && !can_fail_itself(method, bci);
  add_setback(code, wanted_place(method, bci), cause_of(is_before_loop ? Surprise::LoopPredicate : surprise));
}

void Compilations::add_invalidation(const OptimizedCode& code, const Class* linked) {
  std::string cause = linked == nullptr ? "a call site got a new target"
                                        : concat("it was compiled before ", type_text(linked->name), " existed");
  add_setback(code, wanted_place(*code.method, std::max(code.osr_bci, 0)), catalog_.keep(cause));
}

HandlerCounts& Compilations::counts_of_handler(const Method& method, int target_bci) {
  return handlers[wanted_place(method, target_bci)];
}

}  // namespace ijen::explain
