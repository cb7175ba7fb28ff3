#include "optimizer/preheader.h"

#include "optimizer/control_flow.h"
#include "runtime/feedback.h"

namespace ijen::ir {
namespace {

constexpr float kHotRatio = 1.2F;

}  // namespace

Preheader::Preheader(Graph& graph, const Loop& loop, Surprise bold, Surprise careful)
    : graph_(graph), loop_(loop), surprise_(careful) {
  const Node* poll = loop.header->nodes[0];
  if (!poll->is(Op::Poll)) return;
  const FeedbackVector* feedback = poll->state->method->feedback.acquire();
  if (feedback == nullptr || feedback->saw(careful, poll->state->bci)) return;
  may_bet_ = true;
  is_bold_ = !feedback->saw(bold, poll->state->bci);
  if (is_bold_) surprise_ = bold;
}

bool Preheader::is_hot(const Block* block) const { return block->frequency > kHotRatio * loop_.preheader()->frequency; }

bool Preheader::may_bet_on(const Block* block) const {
  return may_bet_ && is_hot(block) && (is_bold_ || block->dominates(loop_.back_edge()));
}

Node* Preheader::add(Op op, Rep rep, std::initializer_list<Node*> inputs) {
  Node* node = graph_.new_node(op, rep, inputs);
  insert_before_terminator(loop_.preheader(), node);
  return node;
}

void Preheader::add_guard(const Test& test) {
  Node* guard = add(Op::Guard, Rep::None, {test.a, test.b});
  test.store_in(guard);
  guard->surprise = surprise_;
  if (state_ == nullptr) state_ = state_on_edge(graph_.arena, loop_, 0);
  guard->state = state_;
}

FrameState* state_on_edge(Arena& arena, const Loop& loop, size_t edge) {
  FrameState* state = nullptr;
  FrameState** link = &state;
  for (const FrameState* frame = loop.header->nodes[0]->state; frame != nullptr; frame = frame->caller) {
    FrameState* copy = *link = arena.make<FrameState>(*frame);
    copy->slots = arena.copy(frame->slots);
    copy->locks = arena.copy(frame->locks);
    copy->objects = arena.copy(frame->objects);
    for (VirtualObject& object : copy->objects) object.fields = arena.copy(object.fields);
    link = &copy->caller;
  }
  for_each_value(*state, [&](Node*& value) {
    if (value->block == loop.header) value = value->input(edge);
  });
  return state;
}

}  // namespace ijen::ir
