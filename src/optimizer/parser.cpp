#include "optimizer/parser.h"

#include <algorithm>

#include "optimizer/control_flow.h"
#include "optimizer/passes.h"
#include "optimizer/types.h"
#include "runtime/caller_profiles.h"
#include "runtime/frame.h"

namespace ijen::ir {
namespace {

constexpr uint32_t kFewestCallsOfHotCode = 200;
constexpr uint32_t kFewestOwnSamples = 30;
// Far beyond what inlining allows: only a huge method can get here.
constexpr uint32_t kMostNodes = 120000;

}  // namespace

bool build_graph(Compilation& compilation) {
  GraphBuilder builder(compilation);
  Graph& graph = compilation.graph;
  BytecodeGraph& code = builder.bytecode_graph(graph.method, std::max(graph.osr_bci, 0));
  // Without a cache such a method would not be optimized, and programs count on what cold code does.
  if (graph.portability != nullptr && graph.method.feedback->calls < kFewestCallsOfHotCode) code.hold_unread_locals();
  Parser(builder, code, nullptr, 1).parse_root();
  if (!compilation.has_failed()) analyze_control_flow(graph);
  return true;
}

Parser::Parser(GraphBuilder& graph_builder, BytecodeGraph& code, Parser* inlined_into, float frequency)
    : builder(graph_builder),
      method(code.method),
      caller(inlined_into),
      depth(inlined_into == nullptr ? 0 : inlined_into->depth + 1),
      graph_(graph_builder.graph),
      code_graph_(code),
      code_(method.code()),
      feedback_(method.feedback.acquire()),
      frequency_(frequency),
      targets_(graph_.arena.make_array<Target*>(code.id_count())),
      slots_(graph_.arena.make_array<Node*>(code_.max_locals() + code_.max_stack())),
      top_(code_.max_locals()),
      activation_(graph_.activations.size() <= UINT16_MAX ? graph_.activations.size() : 0),
      call_origin_(caller != nullptr ? caller->origin() : Origin()) {
  graph_.activations.push_back({&method, call_origin_});
  graph_.origin = origin();
}

void Parser::fail(std::string_view reason) {
  builder.compilation.fail(method, reason);
  builder.resume(nullptr);
}

void Parser::push(Node* value) {
  if (!builder.is_live()) return;
  slots_[top_++] = value;
  if (slots_of(value->rep) == 2) slots_[top_++] = nullptr;
}

Node* Parser::pop() {
  Node* value = slots_[--top_];
  return value != nullptr ? value : slots_[--top_];
}

void Parser::load_arguments(std::span<Node* const> arguments) {
  int slot = 0;
  for (Node* argument : arguments) {
    slots_[slot] = argument;
    slot += slots_of(argument->rep);
  }
}

void Parser::lock_receiver() {
  if (method.is_synchronized()) lock(method.is_static() ? graph_.object_constant(method.holder->mirror) : slots_[0], 0);
}

void Parser::parse_root() {
  builder.enter(builder.new_block());
  if (graph_.osr_bci != kEntryBci) return enter_at_loop();
  std::span<const Type> types = code_graph_.parameter_types();
  int slot = 0;
  auto add_parameter = [&](Rep rep) {
    Node* parameter = slots_[slot] = builder.append(graph_.new_node(Op::Parameter, rep));
    parameter->slot = slot;
    parameter->type = types.front();
    types = types.subspan(1);
    slot += slots_of(rep);
  };
  if (!method.is_static()) add_parameter(Rep::Ref);
  for (std::string_view type : Parameters(method.descriptor())) add_parameter(rep_of(kind_of(type)));
  std::span<Node*> arguments = graph_.arena.copy(slots_.first(top_));
  builder.append(graph_.new_node(Op::StackCheck, Rep::None))->state =
      graph_.arena.make<FrameState>(FrameState{&method, kEntryBci, nullptr, arguments});
  lock_receiver();
  parse_blocks();
}

void Parser::enter_at_loop() {
  std::span<const Kind> kinds = code_graph_.slot_kinds(graph_.osr_bci);
  top_ = kinds.size();
  for (size_t slot = 0; slot < top_; ++slot) {
    if (kinds[slot] == Kind::Void) continue;
    slots_[slot] = builder.append(graph_.new_node(Op::Parameter, rep_of(kinds[slot])));
    slots_[slot]->slot = static_cast<int>(slot);
  }
  std::optional<int> monitors = code_graph_.monitors_at(graph_.osr_bci);
  if (!monitors) return fail("its locks are not balanced");
  locks_ = graph_.arena.make_array<Node*>(*monitors + (method.is_synchronized() ? 1 : 0));
  for (size_t i = 0; i < locks_.size(); ++i) {
    auto load = [&](Node* base, int64_t offset, Kind kind, const Type& type) {
      return builder.load(base, graph_.int_constant(0), {static_cast<int32_t>(offset), alias::kThread, kind}, type);
    };
    Node* lock_top = load(builder.add(Op::ThreadPointer, Rep::Long, {}), offsetof(Thread, lock_top), Kind::Long, {});
    locks_[i] =
        load(lock_top, -static_cast<int64_t>((locks_.size() - i) * sizeof(LockEntry)), Kind::Reference, kNonNull);
  }
  builder.append(graph_.new_node(Op::StackCheck, Rep::None))->state = make_state(graph_.osr_bci, top_);
  parse_blocks();
}

void Parser::find_own_profile() {
  if (!is_enabled("callers")) return;
  if (caller->own_profile_ != nullptr) {
    profile_root_ = caller->profile_root_;
    own_profile_ = find_caller_profile(*profile_root_, caller->own_profile_, caller->bci_, method);
  }
  if (own_profile_ == nullptr && caller->feedback_ != nullptr) {
    profile_root_ = caller->feedback_;
    own_profile_ = find_caller_profile(*profile_root_, profile_root_, caller->bci_, method);
  }
}

const ReceiverSlot* Parser::receiver_profile() const {
  if (own_profile_ != nullptr && own_profile_->receivers(bci_).total() >= kFewestOwnSamples)
    return &own_profile_->receivers(bci_);
  return feedback_ != nullptr ? &feedback_->receivers(bci_) : nullptr;
}

void Parser::parse_inlined(const Invocation& call) {
  find_own_profile();
  caller_state_ = caller->make_state(caller->bci_, caller->top_);
  returns_ = &call.outcomes;
  load_arguments(call.arguments);
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    if (call.arguments[i]->rep == Rep::Ref) builder.facts.refine(call.arguments[i], code_graph_.parameter_types()[i]);
  }
  lock_receiver();
  parse_blocks();
}

FrameState* Parser::make_state(int bci, size_t slot_count) {
  std::span<const Kind> kinds = code_graph_.slot_kinds(bci);
  std::span<Node*> slots = graph_.arena.copy(slots_.first(slot_count));
  for (int local = 0, count = code_.max_locals(); local < count; ++local) {
    if (kinds[local] == Kind::Void) slots[local] = nullptr;
  }
  return graph_.arena.make<FrameState>(FrameState{&method, bci, caller_state_, slots, graph_.arena.copy(locks_)});
}

FrameState* Parser::state() {
  if (state_ == nullptr) state_ = make_state(bci_, top_before_);
  return state_;
}

void Parser::guard(Test test, Surprise surprise) {
  if (builder.decide(test) != true) builder.guard(test, surprise, state());
}

Parser::Edge Parser::current_edge() { return {builder.block(), graph_.arena.copy(slots_.first(top_)), locks_}; }

void Parser::restore(const Edge& edge) {
  builder.resume(edge.block);
  std::copy(edge.slots.begin(), edge.slots.end(), slots_.begin());
  top_ = edge.slots.size();
  locks_ = edge.locks;
}

void Parser::go_to(int target_bci) {
  if (!builder.is_live()) return;
  Target*& target = targets_[code_block_->successor_at(target_bci)->id];
  if (target == nullptr) target = graph_.arena.make<Target>(graph_.arena);
  target->edges.push_back(current_edge());
  builder.resume(nullptr);
}

void Parser::merge_edges(std::span<const Edge> edges, int bci) {
  restore(edges[0]);
  if (edges.size() == 1) return;
  Outcomes blocks(graph_.arena);
  for (const Edge& edge : edges) {
    if (edge.locks.size() != locks_.size()) return fail("its locks are not balanced");
    blocks.push_back({edge.block, nullptr});
  }
  builder.merge(blocks.span());
  std::span<Node*> inputs = graph_.arena.make_array<Node*>(edges.size());
  auto join = [&](std::span<Node*> Edge::*values, size_t index) {
    for (size_t i = 0; i < edges.size(); ++i) inputs[i] = (edges[i].*values)[index];
    return builder.phi(inputs);
  };
  std::span<const Kind> kinds = code_graph_.slot_kinds(bci);
  for (size_t slot = 0; slot < top_; ++slot)
    slots_[slot] = kinds[slot] == Kind::Void ? nullptr : join(&Edge::slots, slot);
  locks_ = graph_.arena.copy(locks_);
  for (size_t i = 0; i < locks_.size(); ++i) locks_[i] = join(&Edge::locks, i);
}

void Parser::open_loop(CodeBlock& header) {
  Block* block = builder.new_block();
  builder.jump(block);
  builder.enter_unknown_loop(block, method.name() == "<init>");
  std::span<const Kind> kinds = code_graph_.slot_kinds(header.start);
  for (size_t slot = 0; slot < top_; ++slot) {
    Node*& value = slots_[slot];
    if (kinds[slot] == Kind::Void) value = nullptr;
    if (value == nullptr || (slot < header.assigned_locals.size() && !header.assigned_locals[slot])) continue;
    value = graph_.new_node(Op::Phi, value->rep, {value});
    value->block = block;
    block->phis.push_back(value);
  }
  builder.append(graph_.new_node(Op::Poll, Rep::None))->state = make_state(header.start, top_);
  targets_[header.id]->header = current_edge();
}

void Parser::close_loop(CodeBlock& header) {
  const Target& target = *targets_[header.id];
  merge_edges(target.edges.span(), header.start);
  if (!builder.is_live()) return;
  const Edge& top = target.header;
  if (!std::equal(locks_.begin(), locks_.end(), top.locks.begin(), top.locks.end()))
    return fail("a loop changes its locks");
  builder.jump(top.block);
  for (size_t slot = 0; slot < top.slots.size(); ++slot) {
    Node* phi = top.slots[slot];
    if (phi == nullptr || phi->block != top.block) continue;
    Node* inputs[] = {phi->input(0), slots_[slot]};
    phi->inputs = graph_.arena.copy(std::span<Node*>(inputs));
  }
}

void Parser::parse_blocks() {
  std::span<CodeBlock*> blocks = code_graph_.blocks();
  if (blocks.empty()) return fail("its control flow is too tangled");
  if (!builder.is_live()) return;
  targets_[blocks[0]->id] = graph_.arena.make<Target>(graph_.arena);
  targets_[blocks[0]->id]->edges.push_back(current_edge());
  for (CodeBlock* block : blocks) {
    Target* target = targets_[block->id];
    if (target == nullptr) continue;
    if (graph_.node_count > kMostNodes) builder.compilation.fail(graph_.method, "it is too large");
    if (builder.compilation.has_failed()) return builder.resume(nullptr);
    builder.compilation.thread.poll();
    code_block_ = block;
    std::span<Edge> edges = std::exchange(target->edges, ArenaVector<Edge>(graph_.arena)).span();
    if (block->is_loop_header) {
      merge_edges(edges, block->start);
      if (builder.is_live()) open_loop(*block);
      parse_from(block->start);
    } else {
      parse_edges(edges, block->start);
    }
  }
  for (CodeBlock* block : blocks) {
    const Target* target = targets_[block->id];
    if (target != nullptr && !target->edges.empty() && !builder.compilation.has_failed()) close_loop(*block);
  }
}

void Parser::parse_from(int bci) {
  for (next_bci_ = bci; builder.is_live();) {
    if (next_bci_ == code_block_->end) return go_to(next_bci_);
    parse_next();
  }
}

void Parser::parse_next() {
  Instruction instruction(code_.bytes(), next_bci_);
  bci_ = next_bci_;
  next_bci_ = instruction.next_bci();
  top_before_ = top_;
  state_ = nullptr;
  graph_.origin = origin();
  parse_instruction(instruction);
}

}  // namespace ijen::ir
