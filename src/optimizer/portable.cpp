#include "optimizer/portable.h"

#include <algorithm>
#include <cstdio>

#include "base/options.h"
#include "optimizer/back_end.h"
#include "optimizer/compilation.h"
#include "optimizer/optimizer.h"
#include "optimizer/passes.h"
#include "optimizer/types.h"
#include "runtime/class_loader.h"
#include "runtime/code_space.h"
#include "runtime/feedback.h"
#include "runtime/optimized_code.h"
#include "runtime/thread.h"

namespace ijen {
namespace ir {
namespace {

constinit thread_local Portability* compiling = nullptr;

}  // namespace

bool calls_through_pool(const Node& call) { return call.is(Op::Call) && call.access.offset != 0; }

Portability::Portability(const LastingClasses& classes, const Method& root) : classes_(classes), root_(root) {
  compiling = this;
}

Portability::~Portability() { compiling = nullptr; }

Portability* Portability::current() { return compiling; }

bool Portability::does_without(std::string_view pass) {
  constexpr std::string_view kSkipped[] = {"peeling", "unrolling",    "unswitching", "tiny-loops", "groups",
                                           "stack",   "late-objects", "quick-exits", "reflection"};
  return std::ranges::find(kSkipped, pass) != std::end(kSkipped);
}

float Portability::count_of(float frequency) const {
  return frequency * static_cast<float>(std::max(root_.feedback->calls, 1U));
}

bool Portability::lasts(const Class& type) const {
  return type.number < classes_.by_number.size() && classes_.by_number[type.number] == &type;
}

bool Portability::rely_on(const Class& type, Readiness at_install) {
  if (!lasts(type)) return false;
  // It is the element's name that another class could take.
  if (type.is_array() && !rely_on(*type.component)) return false;
  auto known = std::ranges::find(needs_, type.number, &ClassNeed::number);
  if (known == needs_.end()) known = needs_.insert(known, {type.number, at_install});
  known->readiness = std::max(known->readiness, at_install);
  return true;
}

bool Portability::is_ready_at_entry(const Class& type) {
  if (&type == root_.holder && root_.is_static()) return true;
  return type.number < classes_.is_core.size() && classes_.is_core[type.number] != 0 &&
         rely_on(type, Readiness::Initialized);
}

bool Portability::is_fixed(const Field& field) {
  std::string_view holder = field.holder->name;
  if (!field.is_static() || field.kind == Kind::Reference || !field.holder->loader->is_boot()) return false;
  return holder == "java/lang/String" || holder == "java/lang/StringUTF16" || holder == "jdk/internal/misc/Unsafe";
}

// An intrinsic may allocate what no instruction has named.
void Portability::need_instances_of(const Class& type) {
  Readiness needed = type.is_array() ? Readiness::Loaded : Readiness::Initialized;
  bool has_gate = (&type == root_.holder && root_.is_static()) || std::ranges::any_of(gates, [&](const Gate& gate) {
                    return gate.subject == &type && gate.readiness >= needed;
                  });
  if (!rely_on(type, has_gate ? Readiness::Absent : needed)) refuse();
}

// A number that only looks like an address costs the method its saved code, and no more.
void Portability::check_address(uint32_t address) {
  if (is_in_metaspace(address)) refuse();
}

void Portability::check_method(const Method& method) {
  check_address(low_address(&method));
  if (!rely_on(*method.holder)) refuse();
}

bool Portability::describe(const Compilation& compilation, PortableCode& result) {
  const Graph& graph = compilation.graph;
  auto check_value = [&](const Node* value) {
    if (!value->is(Op::Constant) || value->bits > UINT32_MAX || is_floating(value->rep)) return;
    if (value->rep != Rep::Ref) return check_address(value->bits);
    if (value->bits != 0 && !rely_on(class_of_mirror(Ref(value->bits)))) refuse();
  };
  for (const Block* block : graph.blocks) {
    for_each_node(*block, [&](Node* node) {
      std::ranges::for_each(node->inputs, check_value);
      if (node->is(Op::New)) need_instances_of(*node->klass);
      if (node->is(Op::NewArray) && node->input(0)->is_immediate()) need_instances_of(*constant_class(node->input(0)));
      if (is_java_call(node->op) && !calls_through_pool(*node)) check_method(*node->method);
      if (node->state == nullptr) return;
      for_each_value(*node->state, check_value);
      for (const VirtualObject& object : node->state->objects) need_instances_of(*object.klass);
    });
  }

  check_method(root_);
  for (Assumption assumption : compilation.assumptions) {
    if (assumption.type == Assumption::Type::CallSiteTarget) return false;
    if (assumption.type == Assumption::Type::SoleImplementor) {
      for (const void* type : {assumption.subject, assumption.expected}) {
        if (!rely_on(*static_cast<const Class*>(type))) refuse();
      }
      result.assumptions.push_back(assumption);
      continue;
    }
    auto* method = static_cast<Method*>(const_cast<void*>(assumption.subject));
    check_method(*method);
    if (assumption.type == Assumption::Type::NotOverridden) result.assumptions.push_back(assumption);
    if (assumption.type == Assumption::Type::NotReplaced && method != &root_) result.inlined.emplace_back(method);
  }
  result.needs = needs_;
  return !is_refused_;
}

}  // namespace ir

std::optional<PortableCode> compile_portable(Thread& thread, const LastingClasses& classes, Method& method,
                                             int osr_bci) {
  if (!may_optimize(method)) return std::nullopt;
  ir::Portability portability(classes, method);
  ir::Compilation compilation(thread, method, osr_bci);
  compilation.graph.portability = &portability;
  ir::run_pipeline(compilation);
  PortableCode result{};
  if (compilation.has_failed() || !portability.describe(compilation, result)) return std::nullopt;
  SafeRegion region(thread);
  result.code = generate_code(compilation.graph);
  if (result.code == nullptr) return std::nullopt;
  result.code_references = std::move(portability.code_references);
  if (options.log_compilation) {
    std::fprintf(stderr, "[save] %s @%d: %u bytes, %zu sites\n", method.qualified_name().c_str(), osr_bci,
                 result.code->size, result.code->sites.size());
  }
  if (!portability.is_refused()) return result;
  free_code(result.code->start, result.code->size);
  return std::nullopt;
}

}  // namespace ijen
