// In `field.set(to, field.get(from))` or `(Long) method.invoke(o)`, the code up to the result's user is built once for
// each class of box that the call may make. Boxes of different classes are then never joined, nor a new box with the
// library's, so they need not exist.

#include <algorithm>

#include "optimizer/parser.h"
#include "runtime/boxes.h"
#include "runtime/reflective_sites.h"

namespace ijen::ir {
namespace {

constexpr int kFarthestUser = 40;  // In instructions.

ReflectiveOperation operation_linked_to(const Method* linked) {
  bool is_reflective = linked != nullptr && linked->kind == MethodKind::Reflective;
  return is_reflective ? reflective_operation(*linked->site->target) : ReflectiveOperation::None;
}

// The end of the next call that unboxes, or is reflective and takes a value; zero if none is near.
int end_of_user(const Method& method, int bci, int end) {
  for (int count = 0; count < kFarthestUser && bci < end; ++count) {
    Instruction next(method.code().bytes(), bci);
    bci = next.next_bci();
    if (next.raw_bytecode() == Bytecode::pop) break;
    if (next.raw_bytecode() != Bytecode::invokevirtual) continue;
    const Method* callee = pool_slot(method.origin(), next).load().as<Method>();
    if (callee == nullptr) break;
    ReflectiveOperation operation = operation_linked_to(callee);
    if (operation == ReflectiveOperation::Get) break;
    bool unboxes = boxed_kind(*callee->holder) != Kind::Reference || callee->holder->name == "java/lang/Number";
    if (unboxes || operation != ReflectiveOperation::None) return bci;
  }
  return 0;
}

// Null unless the value is a box that this code makes.
const Class* new_box_class(const Outcome& outcome) {
  const Node* value = outcome.value;
  bool is_new = value->is(Op::Boxed) || value->is(Op::New);
  return is_new && boxed_kind(*value->type.klass) != Kind::Reference ? value->type.klass : nullptr;
}

}  // namespace

bool Parser::continue_by_class(const Invocation& call) {
  if (call.outcomes.size() < 2 || call.result != Kind::Reference || is_split_by_class_ ||
      operation_linked_to(call.target) == ReflectiveOperation::None) {
    return false;
  }
  const int start = next_bci_, end = end_of_user(method, start, code_block_->end);
  if (end == 0 || std::none_of(call.outcomes.begin(), call.outcomes.end(), new_box_class)) return false;

  // A path changes the frame, and may be parsed beyond the user, so each starts from a copy.
  const Edge before = current_edge();
  ArenaVector<Edge> edges(graph_.arena);
  is_split_by_class_ = true;
  for (Outcome *first = call.outcomes.begin(), *next = nullptr; first != call.outcomes.end(); first = next) {
    const Class* box = new_box_class(*first);
    next = std::stable_partition(first, call.outcomes.end(),
                                 [&](const Outcome& other) { return new_box_class(other) == box; });
    restore(before);
    push(builder.merge({first, next}));
    for (next_bci_ = start; builder.is_live() && next_bci_ != end;) parse_next();
    if (builder.is_live()) edges.push_back(current_edge());
  }
  is_split_by_class_ = false;
  if (!edges.empty()) merge_edges(edges.span(), end);
  next_bci_ = end;
  return true;
}

}  // namespace ijen::ir
