#pragma once

#include "optimizer/graph_builder.h"
#include "runtime/constant_pool.h"
#include "runtime/feedback.h"
#include "runtime/lasting.h"

// [DESIGN] From bytecode to a graph
// One parser walks one activation, block by block in reverse postorder, with a node in each local and stack slot.
// Inlining starts another parser on the same builder. What the feedback has never seen is not parsed: a guard stands
// in its place, and if it fails the surprise is recorded at that instruction, where the next compilation finds it and
// does not bet again. Paths are not joined where some of them already know how the next branch goes (parse_joins.cpp).
namespace ijen::ir {

// A call that is about to be built. `arguments` has one node for each, the receiver first.
struct Invocation {
  Method* target;
  std::span<Node*> arguments;
  Kind result;
  float frequency;  // For each entry to the compiled code.
  Outcomes& outcomes;
};

// A branch near a method's start, with nothing but reads before it, one side of which soon returns.
struct QuickExit {
  int branch_bci;
  int other_side;  // Where the rest of the method begins.
};

class Parser {
 public:
  Parser(GraphBuilder& graph_builder, BytecodeGraph& code, Parser* inlined_into, float frequency);
  ~Parser() { graph_.origin = call_origin_; }

  GraphBuilder& builder;
  Method& method;
  Parser* const caller;
  const int depth;

  // Of the compiled method itself.
  void parse_root();
  void parse_inlined(const Invocation& call);

  // The rest of the public part serves intrinsics too, and speaks of the current instruction.
  int bci() const { return bci_; }
  Origin origin() const { return {activation_, static_cast<uint16_t>(bci_)}; }
  bool saw(Surprise surprise) const { return feedback_ != nullptr && feedback_->saw(surprise, bci_); }
  FrameState* state();  // For running it again.
  void guard(Test test, Surprise surprise);
  void check_not_null(Node* object);
  void check_cast(Node* object, Node* wanted);
  void test_instance(Node* object, Node* wanted, Outcomes& outcomes);  // Gives 1 or 0.
  Node* allocate(Class& type);
  Node* allocate_array(Node* type, Kind element, Node* length);  // The length is not negative.
  void may_escape(std::span<Node* const> values);                // Before a node that may let them go.
  void emit_call(Op op, const Invocation& call);

 private:
  struct Edge {
    Block* block;
    std::span<Node*> slots;
    std::span<Node*> locks;
  };
  struct Target {
    explicit Target(Arena& arena) : edges(arena) {}

    ArenaVector<Edge> edges;  // Once a loop's header is parsed, its back edges.
    Edge header{};            // The header's block and phis.
  };
  class ReceiverTests;
  class Lookahead;
  class SwitchBuilder;
  class ReflectionBuilder;

  // parser.cpp: frames, blocks and loops.
  void push(Node* value);
  Node* pop();
  Node* peek() const { return slots_[top_ - 1]; }
  void load_arguments(std::span<Node* const> arguments);
  void enter_at_loop();
  void lock_receiver();
  FrameState* make_state(int bci, size_t slot_count);
  Edge current_edge();
  void restore(const Edge& edge);
  void go_to(int target_bci);
  void parse_blocks();
  void merge_edges(std::span<const Edge> edges, int bci);
  void open_loop(CodeBlock& header);
  void close_loop(CodeBlock& header);
  void parse_from(int bci);
  void parse_next();
  void fail(std::string_view reason);
  void find_own_profile();
  const ReceiverSlot* receiver_profile() const;

  // parse_joins.cpp
  void parse_edges(std::span<Edge> edges, int bci);
  bool decides_next_call(const Invocation& call) const;
  void continue_with(const Outcomes& outcomes, bool separately = false);

  // parse_instructions.cpp
  void parse_instruction(Instruction instruction);
  void shuffle_stack(Bytecode bytecode);
  void parse_constant(Instruction instruction);
  void parse_arithmetic(Bytecode bytecode);
  void parse_conversion(Bytecode bytecode);
  void parse_comparison(Instruction instruction);
  void parse_branch(Instruction instruction);
  void branch(Test test, Instruction instruction);
  void parse_return(Bytecode bytecode);
  void lock(Node* object, int resume_bci);
  void unlock();
  void parse_monitor_exit();

  // parse_switch.cpp
  void parse_switch(Instruction instruction);

  // parse_objects.cpp
  std::optional<PoolEntry> resolve(Instruction instruction);
  void parse_field(Instruction instruction);
  void store_field(Node* object, Field& field, Node* value);
  void check_index(Node* array, Node* index, Kind element);
  void parse_array_load(Kind kind);
  void parse_array_store(Kind kind);
  void check_array_store(Node* array, Node* value);
  void parse_allocation(Instruction instruction);
  void parse_multi_array(Instruction instruction, Class& type);
  void parse_type_test(Instruction instruction);
  const ReceiverSlot* type_profile() const;
  Block* split_off_null(Node* object);
  void test_common_classes(Node* object, Node* wanted, Outcomes& outcomes, bool successes_only);

  // parse_calls.cpp
  void parse_invoke(Instruction instruction);
  void call_direct(Invocation call);
  void inline_quick_exit(const Invocation& call, QuickExit exit);
  void call_linker(Invocation call);

  // parse_dispatch.cpp
  Method* devirtualize(Method& resolved, Node* receiver);
  void call_virtual(Invocation call, const ReceiverSlot* profile);

  // parse_reflection.cpp
  void call_reflective(Invocation call);

  // parse_reflected_results.cpp
  bool continue_by_class(const Invocation& call);

  // parse_portable.cpp
  std::optional<PoolEntry> resolve_portably(Instruction instruction);
  void name_callee_portably(Instruction instruction, PoolEntry& entry);
  void load_constant_portably(Instruction instruction);
  void await_link(Instruction instruction, const Class& named, const Class* used, bool must_resolve);
  void await_class(const Class& type, Readiness readiness);
  void await_constant(Instruction instruction);
  bool has_passed(const void* subject, const void* loader, Readiness readiness);
  void note_passed(const void* subject, const void* loader, Readiness readiness);
  Node* load_from_vm(uintptr_t address, Kind kind);

  // parse_exceptions.cpp
  void check(Test test, Surprise surprise, RuntimeCall thrower, std::initializer_list<Node*> arguments = {});
  Node* call_runtime(RuntimeCall call, Rep rep, std::initializer_list<Node*> arguments);
  void catch_from_call(const Node* call);
  bool has_compiled_handler() const;
  void dispatch_exception(Node* exception);
  void count_catch(const Parser& catcher, int target_bci);
  void enter_handler(Parser& catcher, int target_bci, Node* exception);

  Graph& graph_;
  BytecodeGraph& code_graph_;
  const Code code_;
  FeedbackVector* const feedback_;
  // The vector that has seen only this chain of callers, if there is one, and the vector whose profile it is.
  FeedbackVector* own_profile_ = nullptr;
  const FeedbackVector* profile_root_ = nullptr;
  const float frequency_;  // Of entering this activation.
  FrameState* caller_state_ = nullptr;
  Outcomes* returns_ = nullptr;
  QuickExit quick_exit_{};
  Outcomes* past_quick_exit_ = nullptr;  // If set, only that exit is inlined, and the other paths end here.
  std::span<Target*> targets_;           // By CodeBlock id.

  std::span<Node*> slots_;  // The locals, then the stack. The second slot of a long or a double is null.
  size_t top_ = 0;
  std::span<Node*> locks_;  // Never changed in place.

  CodeBlock* code_block_ = nullptr;
  int bci_ = 0;
  int next_bci_ = 0;
  size_t top_before_ = 0;  // Popping clears nothing, so the frame before the instruction is there until it pushes.
  FrameState* state_ = nullptr;
  bool calls_through_pool_ = false;  // Of the invoke that is being parsed.
  bool is_split_by_class_ = false;
  const uint16_t activation_;
  const Origin call_origin_;
};

// Conditional branches come in the order of the first six conditions.
constexpr Condition branch_condition(Bytecode bytecode) {
  return static_cast<Condition>(distance(bytecode >= Bytecode::ifnull ? Bytecode::ifnull : Bytecode::ifeq, bytecode) %
                                6);
}

// Builds the call as inline code if its target is an intrinsic that suits these arguments.
bool build_intrinsic(Parser& parser, const Invocation& call);

struct InliningChoice {
  bool inlines;
  std::string_view reason;
};
InliningChoice choose_inlining(const Parser& parser, const Invocation& call);
// For a call that is not inlined whole.
std::optional<QuickExit> choose_quick_exit(const Parser& parser, const Invocation& call);

}  // namespace ijen::ir
