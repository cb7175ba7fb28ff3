// The baseline compiler: the templates with known operands, one after another, in a single pass.
#include <cstdio>
#include <vector>

#include "base/options.h"
#include "base/text.h"
#include "baseline/x64/templates.h"
#include "baseline/x64/tiers.h"
#include "classfile/flow.h"
#include "runtime/caller_profiles.h"
#include "runtime/observer.h"

namespace ijen {
namespace {

using B = Bytecode;

// The stack's reserve has room for a frame of this size below the limit.
constexpr int kLargeFrameBytes = 4096;

class BaselineCompiler final : Templates {
 public:
  BaselineCompiler(Method& method, FeedbackVector& feedback)
      : Templates(&method, VirtualStack::local_address(method.code().max_locals())),
        file_(*method.origin().file),
        code_(method.code().bytes()),
        feedback_(feedback),
        flow_(analyze_flow(file_, method.code())),
        labels_(code_.size()),
        instruction_(code_, 0) {
    uses_locks_ = method.is_synchronized();
    for (size_t bci = 0; bci < code_.size(); ++bci) {
      uses_locks_ |= flow_[bci].reachable && in_range(static_cast<B>(code_[bci]), B::monitorenter, B::monitorexit);
    }
  }

  BaselineCode* compile() {
    emit_entry();
    bool falls_in = true;
    for (int bci = 0; bci < static_cast<int>(code_.size()); bci = instruction_.next_bci()) {
      instruction_ = Instruction(code_, bci);
      if (!flow_[bci].reachable) continue;
      note_position(bci);
      if (flow_[bci].jump_target) begin_block(falls_in);
      emit(instruction_.bytecode());
      stack_.end_instruction();
      falls_in = instruction_.falls_through();
    }
    note_position(0);
    emit_slow_paths();

    const uint8_t* code = install(options.perf_map ? concat("baseline ", method_->qualified_name()) : "");
    if (code == nullptr) return nullptr;
    if (observer != nullptr) observer->compiled_baseline(feedback_, code, getSize(), positions_);
    MetaArena& arena = feedback_.owner->holder->arena();
    auto landings = arena.make_array<BaselineCode::Landing>(landings_.size());
    std::copy(landings_.begin(), landings_.end(), landings.begin());
    return arena.make<BaselineCode>(BaselineCode{code, static_cast<uint32_t>(getSize()), landings});
  }

 private:
  void note_position(uint32_t bci) {
    if (observer != nullptr) positions_.push_back({static_cast<uint32_t>(getSize()), bci});
  }
  void add_landing(int bci) { landings_.push_back({bci, static_cast<uint32_t>(getSize())}); }

  // A caller's private copy has seen enough after a while, and the method may have better code by then.
  void forward_when_done() {
    Label profiling;
    cmp(dword[absolute(&feedback_.calls)], CallerProfile::kCalls);
    jb(profiling, T_SHORT);
    mov(ebx, low_address(method_));
    jmp(qword[rbx + offsetof(Method, entry)]);
    L(profiling);
  }

  void emit_entry() {
    int frame_bytes = UnoptimizedFrame::bytes_for(method_->code());
    if (feedback_.owner != method_) forward_when_done();
    emit_frame_link();
    sub(rsp, frame_bytes);
    for (int i = kArgumentRegisterCount; i < method_->argument_slots; ++i) {
      mov(rax, qword[thread_argument(i)]);
      mov(qword[VirtualStack::local_address(i)], rax);
    }
    if (uses_locks_) save_lock_depth();
    inc(dword[absolute(&feedback_.calls)]);
    emit_entry_check(frame_bytes > kLargeFrameBytes);
    add_landing(kEntryBci);
    emit_entry_actions();
  }

  void begin_block(bool falls_in) {
    int bci = instruction_.bci();
    FlowPoint point = flow_[bci];
    if (falls_in) stack_.flush();
    stack_.reset(point.stack_depth);
    L(labels_[bci]);
    if (point.loop_head || point.handler) add_landing(bci);
    if (point.loop_head) emit_loop_check();
  }

  std::string_view descriptor() const { return file_.member(instruction_.pool_index()).descriptor; }
  const uint8_t* feedback_slot() { return reinterpret_cast<const uint8_t*>(&feedback_.call_count(instruction_.bci())); }

  Local local_operand() override { return {VirtualStack::local_address(instruction_.local()), instruction_.local()}; }

  void push_immediate_operand(Bytecode bytecode) override {
    const uint8_t* operand = instruction_.bytes() + 1;
    stack_.push_constant(Kind::Int, bytecode == B::iinc     ? instruction_.increment()
                                    : bytecode == B::sipush ? read_s16(operand)
                                                            : static_cast<int8_t>(*operand));
  }

  std::optional<uint64_t> known_number() override {
    Tag tag = file_.tag(instruction_.pool_index());
    if (tag < Tag::Integer || tag > Tag::Double) return std::nullopt;
    return file_.number_bits(instruction_.pool_index());
  }

  std::optional<PoolEntry> known_pool_entry() override { return pool_slot(method_->origin(), instruction_).load(); }
  void load_pool_entry(Bytecode /*bytecode*/) override {
    mov(rax, qword[absolute(&pool_slot(method_->origin(), instruction_))]);
  }
  std::optional<Kind> known_field_kind() override { return kind_of(descriptor()); }
  void load_newarray_component() override {
    mov(eax, low_address(&primitive_class(newarray_kind(instruction_.bytes()[1]))));
  }
  RegExp method_field(size_t offset) override { return absolute(method_) + offset; }

  void load_feedback_slot() override { mov(r12d, low_address(feedback_slot())); }
  void load_direct_callee(const Method& callee) override {
    uint32_t& cell = feedback_.direct_callee(instruction_.bci());
    cell = low_address(&callee);
    mov(ebx, dword[absolute(&cell)]);
  }
  void count(size_t offset_in_slot) override { inc(dword[absolute(feedback_slot() + offset_in_slot)]); }

  void settle() override { stack_.flush(); }
  void take_branch(Bytecode /*bytecode*/) override { jmp(labels_[instruction_.target()]); }
  void go_to_next() override {}

  void switch_on(const Reg64& key) override {
    Label fallback;
    int cases = instruction_.case_count();
    if (instruction_.bytecode() == B::tableswitch) {
      emit_jump_table(key, fallback);
    } else {
      emit_search(key.cvt32(), 0, cases, fallback);
    }
    L(fallback);
    count(4 * cases);
    jmp(labels_[instruction_.default_target()]);
  }

  void emit_jump_table(const Reg64& key, Label& fallback) {
    Label table;
    sub(key.cvt32(), instruction_.case_key(0));
    cmp(key.cvt32(), instruction_.case_count());
    jae(fallback);
    inc(dword[key * 4 + absolute(feedback_slot())]);
    load_address(rax, table);
    lea(rax, ptr[rax + key * 4 + 4]);
    movsxd(rcx, dword[rax - 4]);
    add(rax, rcx);
    jmp(rax);
    L(table);
    for (int i = 0; i < instruction_.case_count(); ++i) displacement_to(labels_[instruction_.case_target(i)]);
  }

  void emit_search(const Reg32& key, int low, int high, Label& fallback) {
    if (low == high) return jmp(fallback);
    int middle = (low + high) / 2;
    Label other, above;
    cmp(key, instruction_.case_key(middle));
    jne(other, T_SHORT);
    count(4 * middle);
    jmp(labels_[instruction_.case_target(middle)]);
    L(other);
    if (low < middle) {
      jg(above);
      emit_search(key, low, middle, fallback);
      L(above);
    }
    emit_search(key, middle + 1, high, fallback);
  }

  void pass_arguments(Bytecode bytecode) override {
    bool has_receiver = bytecode != B::invokestatic && bytecode != B::invokedynamic;
    stack_.pop_arguments(parameter_slots(descriptor()) + (has_receiver ? 1 : 0));
  }

  void take_result(Bytecode /*bytecode*/) override {
    marker(marker_for(StackUse::WithoutArguments));
    Kind result = kind_of(return_type(descriptor()));
    if (result != Kind::Void) stack_.push(result, rax);
  }

  void drop_dimensions() override { stack_.drop(instruction_.bytes()[3]); }

  uint32_t marker_for(StackUse use) override {
    return unoptimized_marker(FrameKind::Baseline, use, uses_locks_, instruction_.bci());
  }
  void save_position() override {}

  const ClassFile& file_;
  Bytes code_;
  FeedbackVector& feedback_;
  std::vector<FlowPoint> flow_;
  std::vector<Label> labels_;
  std::vector<BaselineCode::Landing> landings_;
  std::vector<CodePosition> positions_;
  Instruction instruction_;
};

}  // namespace

BaselineCode* compile_baseline(FeedbackVector& feedback) {
  Method& method = *feedback.method;
  if (options.log_compilation) {
    std::string caller = feedback.owner != &method ? concat(" for ", feedback.owner->qualified_name()) : "";
    std::fprintf(stderr, "[baseline] %s%s\n", method.qualified_name().c_str(), caller.c_str());
  }
  WorkScope work(Work::CompilingBaseline);
  return BaselineCompiler(method, feedback).compile();
}

}  // namespace ijen
