// The text of a graph and of the decisions behind it, which people and the optimizer's tests read.

#include <cstdio>

#include "base/text.h"
#include "optimizer/passes.h"
#include "optimizer/types.h"
#include "runtime/method.h"

namespace ijen::ir {
namespace {

std::string real_text(double value) {
  char text[32];
  std::snprintf(text, sizeof text, "%.4g", value);
  return text;
}

std::string operand(const Node* node) {
  if (node == nullptr) return "_";
  if (!node->is(Op::Constant)) return concat('v', node->id);
  switch (node->rep) {
    case Rep::Float: return real_text(Value{node->bits}.as<float>()) + "f";
    case Rep::Double: return real_text(Value{node->bits}.as<double>()) + "d";
    case Rep::Ref: return node->is_zero() ? "null" : concat('<', node->type.klass->java_name(), '>');
    default: return concat(node->integer());
  }
}

std::string details(const Node& node) {
  static constexpr std::string_view kSurprises[] = {"NullPointer", "OutOfBounds", "OtherThrow",    "HandlerEntered",
                                                    "WrongClass",  "Unreached",   "LoopPredicate", "WrongValue"};
  static constexpr std::string_view kRuntimeCalls[] = {
#define IJEN_NAME(name, function) #name,
      IJEN_RUNTIME_CALLS(IJEN_NAME)
#undef IJEN_NAME
  };
  std::string_view surprise = kSurprises[static_cast<int>(node.surprise)];
  switch (node.op) {
    case Op::Parameter: return concat(' ', node.slot);
    case Op::New: return concat(' ', node.klass->java_name());
    case Op::NewAfter: return concat(" +", node.access.offset);
    case Op::Call:
    case Op::Rebox:
    case Op::CallVirtual: return concat(' ', node.method->qualified_name());
    case Op::CallRuntime: return concat(' ', kRuntimeCalls[static_cast<int>(node.runtime_call)]);
    case Op::CallLeaf:
    case Op::CallPure: return concat(' ', node.leaf->name);
    case Op::Lanewise:
    case Op::Reduce: return concat(' ', name_of(node.lanes.op));
    case Op::Guard: return concat(' ', surprise, ' ', name_of(node.condition));
    case Op::Deoptimize: return concat(' ', surprise);
    case Op::Branch:
    case Op::Select: return concat(' ', name_of(node.condition));
    case Op::Fence: return node.is_full ? " full" : "";
    case Op::Load:
    case Op::Store: {
      bool is_named = node.field != nullptr && !node.field->is_hidden();
      return concat(' ',
                    is_named ? std::string(node.field->name())
                             : concat(descriptor_letter(node.access.kind), '+', node.access.offset),
                    node.access.needs_barrier ? " marked" : "");
    }
    default: return "";
  }
}

std::string print_node(const Node& node) {
  static constexpr std::string_view kReps[] = {"", ":i", ":l", ":f", ":d", ":r", ":v"};
  std::string text = concat("  v", node.id, kReps[static_cast<int>(node.rep)], " = ", name_of(node.op), details(node));
  for (const Node* input : node.inputs) text += concat(' ', operand(input));
  if (node.has(effect::kTerminator)) {
    for (const Block* successor : node.block->successors) text += concat(" ->b", successor->id);
  }
  if (node.is(Op::Poll) && !node.block->is_loop_header()) text += " on the back edge";
  if (node.state != nullptr) {
    text += concat("  ; ", node.state->method->qualified_name(), '@', node.state->bci);
    for (const Node* value : node.state->slots) text += concat(' ', operand(value));
    for (const VirtualObject& object : node.state->objects) text += concat(" virtual ", object.klass->java_name());
  }
  return text + '\n';
}

}  // namespace

std::string print_graph(const Graph& graph) {
  std::string text;
  for (const Block* block : graph.layout.empty() ? graph.blocks : graph.layout) {
    text += concat('b', block->id, " depth ", block->loop_depth(), " frequency ", real_text(block->frequency));
    for (const Block* source : block->predecessors) text += concat(" <-b", source->id);
    text += '\n';
    for_each_node(*block, [&](const Node* node) { text += print_node(*node); });
  }
  return text;
}

std::string print_decision(const Decision& decision) {
  static constexpr std::string_view kVerdicts[] = {"inlined",         "not-inlined",        "intrinsic",
                                                   "check-removed",   "check-hoisted",      "allocation-removed",
                                                   "allocation-kept", "allocated-on-stack", "lock-removed"};
  std::string subject = decision.callee != nullptr      ? decision.callee->qualified_name() + ' '
                        : decision.allocated != nullptr ? decision.allocated->java_name() + ' '
                                                        : "";
  return concat("  ", kVerdicts[static_cast<int>(decision.verdict)], ' ', subject, "at ",
                decision.method->qualified_name(), '@', decision.bci, ": ", decision.reason, '\n');
}

}  // namespace ijen::ir
