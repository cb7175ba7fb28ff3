// The instructions that touch only the frame: constants, locals, arithmetic, branches, returns and locks.

#include <algorithm>

#include "optimizer/parser.h"
#include "optimizer/types.h"
#include "runtime/math_functions.h"

namespace ijen::ir {
namespace {

using enum Bytecode;

// A branch that has run fewer times than this says too little to bet on.
constexpr uint32_t kFewestBranchSamples = 4;
constexpr float kRarestBranch = 0.00001F;
constexpr size_t kMostLocks = 32;

constexpr Kind kArrayKinds[] = {Kind::Int,       Kind::Long, Kind::Float, Kind::Double,
                                Kind::Reference, Kind::Byte, Kind::Char,  Kind::Short};

const LeafFunction kFloatRemainder{"frem", reinterpret_cast<const void*>(&float_remainder)};
const LeafFunction kDoubleRemainder{"drem", reinterpret_cast<const void*>(&double_remainder)};

Op operation_of(Bytecode bytecode) {
  constexpr Op kForFourTypes[] = {Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Rem, Op::Neg};
  constexpr Op kForIntegers[] = {Op::Shl, Op::Shr, Op::Ushr, Op::And, Op::Or, Op::Xor};
  return bytecode < ishl ? kForFourTypes[distance(iadd, bytecode) / 4] : kForIntegers[distance(ishl, bytecode) / 2];
}

}  // namespace

void Parser::parse_instruction(Instruction instruction) {
  Bytecode bytecode = instruction.bytecode();
  if (bytecode == nop) return;
  if (bytecode <= ldc2_w) return parse_constant(instruction);
  if (bytecode <= aload_3) return push(slots_[instruction.local()]);
  if (bytecode <= saload) return parse_array_load(kArrayKinds[distance(iaload, bytecode)]);
  if (bytecode <= astore_3) {
    Node* value = slots_[instruction.local()] = pop();
    if (slots_of(value->rep) == 2) slots_[instruction.local() + 1] = nullptr;
    return;
  }
  if (bytecode <= sastore) return parse_array_store(kArrayKinds[distance(iastore, bytecode)]);
  if (bytecode <= swap) return shuffle_stack(bytecode);
  if (bytecode <= lxor) return parse_arithmetic(bytecode);
  if (in_range(bytecode, i2l, i2s)) return parse_conversion(bytecode);
  if (in_range(bytecode, lcmp, dcmpg)) return parse_comparison(instruction);
  if (is_conditional_branch(bytecode)) return parse_branch(instruction);
  if (in_range(bytecode, ireturn, return_)) return parse_return(bytecode);
  if (in_range(bytecode, getstatic, putfield)) return parse_field(instruction);
  if (is_invoke(bytecode)) return parse_invoke(instruction);
  if (in_range(bytecode, new_, anewarray) || bytecode == multianewarray) return parse_allocation(instruction);
  if (bytecode == checkcast || bytecode == Bytecode:: instanceof) return parse_type_test(instruction);
  if (in_range(bytecode, arraylength, monitorenter)) {
    Node* object = pop();
    check_not_null(object);
    if (bytecode == arraylength) return push(builder.length_of(object));
    return bytecode == athrow ? dispatch_exception(object) : lock(object, next_bci_);
  }
  switch (bytecode) {
    case iinc: {
      Node*& local = slots_[instruction.local()];
      // A local that is only ever incremented may count as dead.
      if (local != nullptr) local = builder.binary(Op::Add, local, instruction.increment());
      return;
    }
    case goto_:
    case goto_w: return go_to(instruction.target());
    case tableswitch:
    case lookupswitch: return parse_switch(instruction);
    case monitorexit: return parse_monitor_exit();
    default: return fail("it has subroutines");
  }
}

void Parser::shuffle_stack(Bytecode bytecode) {
  Node** top = slots_.data() + top_;
  if (bytecode == Bytecode::pop || bytecode == pop2) {
    top_ -= bytecode == pop2 ? 2 : 1;
  } else if (bytecode == swap) {
    std::swap(top[-1], top[-2]);
  } else {
    int copied = bytecode >= dup2 ? 2 : 1;
    int passed = distance(Bytecode::dup, bytecode) % 3;
    std::copy(top - copied, top, top);
    std::rotate(top - copied - passed, top - copied, top);
    top_ += copied;
  }
}

void Parser::parse_constant(Instruction instruction) {
  Bytecode bytecode = instruction.raw_bytecode();
  if (bytecode == aconst_null) return push(graph_.null());
  if (bytecode <= iconst_5) return push(graph_.int_constant(distance(iconst_0, bytecode)));
  if (bytecode <= lconst_1) return push(graph_.integer(Rep::Long, distance(lconst_0, bytecode)));
  if (bytecode <= fconst_2)
    return push(graph_.constant(Rep::Float, Value::of<float>(distance(fconst_0, bytecode)).bits));
  if (bytecode <= dconst_1)
    return push(graph_.constant(Rep::Double, Value::of<double>(distance(dconst_0, bytecode)).bits));
  if (bytecode == bipush) return push(graph_.int_constant(static_cast<int8_t>(instruction.bytes()[1])));
  if (bytecode == sipush) return push(graph_.int_constant(read_s16(instruction.bytes() + 1)));

  const ClassFile& file = *method.origin().file;
  if (Tag tag = file.tag(instruction.pool_index()); tag <= Tag::Double) {
    Rep rep = tag == Tag::Integer ? Rep::Int
              : tag == Tag::Float ? Rep::Float
              : tag == Tag::Long  ? Rep::Long
                                  : Rep::Double;
    return push(graph_.constant(rep, file.number_bits(instruction.pool_index())));
  }
  if (graph_.portability != nullptr && file.tag(instruction.pool_index()) != Tag::Class)
    return load_constant_portably(instruction);
  std::optional<PoolEntry> entry = resolve(instruction);
  if (!entry) return;
  if (entry->kind != Kind::Reference) return push(graph_.constant(rep_of(entry->kind), entry->as<Value>()->bits));
  push(graph_.object_constant((entry->flags & PoolEntry::kIsClass) != 0 ? entry->as<Class>()->mirror
                                                                        : *entry->as<Ref>()));
}

void Parser::parse_arithmetic(Bytecode bytecode) {
  Op op = operation_of(bytecode);
  Node* b = pop();
  if (op == Op::Neg) return push(builder.add(op, b->rep, {b}));
  Node* a = pop();
  if (op == Op::Rem && is_floating(a->rep)) {
    return push(
        builder.call_leaf(Op::CallPure, a->rep == Rep::Float ? kFloatRemainder : kDoubleRemainder, a->rep, {a, b}));
  }
  if ((op == Op::Div || op == Op::Rem) && is_integral(a->rep)) {
    check({Condition::NotEqual, b, graph_.integer(b->rep, 0)}, Surprise::OtherThrow, RuntimeCall::ThrowDivisionByZero);
  }
  push(builder.binary(op, a, b));
}

void Parser::parse_conversion(Bytecode bytecode) {
  constexpr Kind kNarrowKinds[] = {Kind::Byte, Kind::Char, Kind::Short};
  if (bytecode >= i2b) return push(builder.narrow(kNarrowKinds[distance(i2b, bytecode)], pop()));
  push(builder.convert(rep_of(kind_of(info(bytecode).pushes)), pop()));
}

void Parser::parse_comparison(Instruction instruction) {
  Node* b = pop();
  Node* a = pop();
  Node* compare = graph_.new_node(Op::Compare, Rep::Int, {a, b});
  compare->if_unordered = instruction.raw_bytecode() == fcmpg || instruction.raw_bytecode() == dcmpg;
  Instruction next(code_.bytes(), next_bci_);
  if (next_bci_ == code_block_->end || !in_range(next.raw_bytecode(), ifeq, ifle)) return push(builder.add(compare));
  // The two are one instruction to a guard, so that no frame state needs the three-way result.
  Test test{branch_condition(next.raw_bytecode()), compare, graph_.int_constant(0)};
  simplify_test(builder, test);
  branch(test, next);
}

void Parser::parse_branch(Instruction instruction) {
  Bytecode bytecode = instruction.raw_bytecode();
  Node* b = bytecode >= ifnull ? graph_.null() : bytecode <= ifle ? graph_.int_constant(0) : pop();
  branch({branch_condition(bytecode), pop(), b}, instruction);
}

void Parser::branch(Test test, Instruction instruction) {
  auto follow = [&](int target) {
    bool is_left_out =
        past_quick_exit_ != nullptr && instruction.bci() == quick_exit_.branch_bci && target == quick_exit_.other_side;
    is_left_out ? builder.yield(*past_quick_exit_) : go_to(target);
  };
  BranchSlot counts = feedback_ != nullptr ? feedback_->branch(instruction.bci()) : BranchSlot{};
  uint64_t total = uint64_t{counts.taken} + counts.not_taken;
  bool is_one_sided = total >= kFewestBranchSamples && (counts.taken == 0 || counts.not_taken == 0);
  if (is_one_sided && !saw(Surprise::Unreached) && is_enabled("pruning")) {
    guard(counts.taken == 0 ? test.negated() : test, Surprise::Unreached);
    return follow(counts.taken == 0 ? instruction.next_bci() : instruction.target());
  }
  float probability = (static_cast<float>(counts.taken) + 0.5F) / (static_cast<float>(total) + 1);
  Block* not_taken = builder.fork(test, std::clamp(probability, kRarestBranch, 1 - kRarestBranch));
  follow(instruction.target());
  builder.resume(not_taken);
  follow(instruction.next_bci());
}

void Parser::parse_return(Bytecode bytecode) {
  Node* value = bytecode == return_ ? nullptr : builder.narrow(method.result, pop());
  if (locks_.size() != (method.is_synchronized() ? 1 : 0)) return fail("its locks are not balanced");
  if (caller == nullptr && value != nullptr) may_escape({&value, 1});
  if (method.is_synchronized()) unlock();
  if (caller != nullptr) return builder.yield(*returns_, value);
  builder.terminate(graph_.new_node(Op::Return, Rep::None, std::span(&value, value == nullptr ? 0 : 1)));
}

void Parser::lock(Node* object, int resume_bci) {
  if (!builder.is_live()) return;
  if (locks_.size() == kMostLocks) return fail("it holds too many locks");
  std::span<Node*> locks = graph_.arena.make_array<Node*>(locks_.size() + 1, object);
  std::copy(locks_.begin(), locks_.end(), locks.begin());
  locks_ = locks;
  builder.append(graph_.new_node(Op::MonitorEnter, Rep::None, {object}))->state = make_state(resume_bci, top_);
}

void Parser::unlock() {
  builder.append(graph_.new_node(Op::MonitorExit, Rep::None, {locks_.back()}));
  locks_ = locks_.first(locks_.size() - 1);
}

void Parser::parse_monitor_exit() {
  Node* object = pop();
  if (locks_.size() <= (method.is_synchronized() ? 1 : 0) || saw(Surprise::WrongValue))
    return fail("its locks are not nested");
  guard({Condition::Equal, object, locks_.back()}, Surprise::WrongValue);
  unlock();
}

}  // namespace ijen::ir
