// [DESIGN] Subroutines
// No other part of the VM knows jsr and ret. Each instruction is copied once for every context in which it can run, a
// context being the return addresses that the frame holds and may still use. In a copy, every ret has one known target:
//     jsr S ... S: astore 1 ... ret 1    =>    aconst_null; goto S' ... S': astore 1 ... goto (after that jsr)
// Contexts merge as addresses die, so a subroutine may be left by a jump or an exception, or several at one ret.
#include "classfile/subroutines.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/check.h"
#include "base/text.h"
#include "classfile/byte_writer.h"
#include "classfile/flow.h"
#include "classfile/stack_effect.h"

namespace ijen {
namespace {

using enum Bytecode;

constexpr int kNone = -1;
// Both time and memory can be quadratic in the size of a method. Real ones need a small part of this.
constexpr size_t kMaxWork = 32 * kMegabyte;
constexpr std::string_view kTooLarge = "Method is larger than 65535 bytes once its subroutines are inlined";

// From a slot (the locals, then the stack) to the bci of the jsr whose address it holds.
using Context = std::map<int, int>;

struct Copy {
  int context, bci, depth;
  int next = kNone;           // The copy that it falls through to.
  std::vector<int> targets;   // In the order of for_each_target; for ret, the one it returns to.
  std::vector<int> catchers;  // For each row of the handler table; empty if none covers it.
  int start = 0, end = 0;     // In the new code. A jump to `next` may follow `end`.
  bool is_far = false, needs_jump = false, jump_is_far = false;
};

bool fits_short(int offset) { return offset == static_cast<int16_t>(offset); }

class Expander {
 public:
  Expander(const ClassFile& file, Code code) : file_(file), code_(code), bytes_(code.bytes()) {}

  ExpandedCode run() {
    find_live_addresses();
    copy_of(0, {}, 0);
    for (size_t index = 0; index < copies_.size() && error_.empty(); ++index) follow(static_cast<int>(index));
    if (error_.empty()) lay_out();
    if (!error_.empty()) return {error_};
    ExpandedCode result = emit();
    return error_.empty() ? result : ExpandedCode{error_};
  }

 private:
  // For each local that some ret names: the instructions from which such a ret can be reached without a store to it,
  // stepping over or into each jsr but never out through another ret.
  void find_live_addresses() {
    std::vector<Instruction> instructions;
    for (int bci = 0; bci < std::ssize(bytes_); bci = instructions.back().next_bci()) {
      instructions.emplace_back(bytes_, bci);
      if (instructions.back().bytecode() == ret) live_[instructions.back().local()].resize(bytes_.size() + 1);
    }
    std::reverse(instructions.begin(), instructions.end());
    for (auto& [local, live] : live_) {
      while (spend(instructions.size() + code_.handler_count()) && spread_liveness(instructions, local, live)) {
      }
    }
  }

  // Gives whether anything changed.
  bool spread_liveness(const std::vector<Instruction>& backwards, int local, std::vector<bool>& live) const {
    const std::vector<bool> before = live;
    for (int i = 0; i < code_.handler_count(); ++i) {
      Handler row = code_.handler(i);
      if (live[row.target]) std::fill(live.begin() + row.from, live.begin() + row.to, true);
    }
    for (Instruction instruction : backwards) {
      Bytecode operation = instruction.bytecode();
      if (live[instruction.bci()] || (is_store(operation) && instruction.local() == local)) continue;
      bool is_live = (instruction.falls_through() || is_jsr(operation)) && live[instruction.next_bci()];
      if (operation == ret) is_live = instruction.local() == local;
      for_each_target(instruction, [&](int target) { is_live |= live[target]; });
      live[instruction.bci()] = is_live;
    }
    return live != before;
  }

  int fail(std::string_view message) {
    if (error_.empty()) error_ = message;
    return 0;
  }

  // An address lives if it is on the stack, or if a ret may use it from here or from where a live address returns to.
  // The last is how an outer subroutine's lasts through an inner one.
  Context live_part(Context held, int bci) {
    Context kept;
    for (std::vector<int> places{bci}; !places.empty() && spend(1 + held.size());) {
      const int place = places.back();
      places.pop_back();
      std::erase_if(held, [&](const auto& address) {
        auto live = live_.find(address.first);
        if (address.first < code_.max_locals() && (live == live_.end() || !live->second[place])) return false;
        kept.insert(address);
        places.push_back(Instruction(bytes_, address.second).next_bci());
        return true;
      });
    }
    return kept;
  }

  bool spend(size_t work) {
    work_ += work;
    if (work_ > kMaxWork) fail("Method is too complex to verify");
    return error_.empty();
  }

  int copy_of(int bci, Context context, int depth) {
    if (bci >= std::ssize(bytes_)) return fail("Falling off the end of the code");
    context = live_part(std::move(context), bci);
    auto [numbered, is_new_context] = context_numbers_.try_emplace(std::move(context), contexts_.size());
    if (is_new_context) contexts_.push_back(&numbered->first);
    auto [found, is_new] = copy_numbers_.try_emplace({numbered->second, bci}, copies_.size());
    if (is_new) copies_.push_back({numbered->second, bci, depth});
    if (copies_.size() > UINT16_MAX) return fail(kTooLarge);
    return found->second;
  }

  void follow(int index) {
    Copy copy = copies_[index];  // The vector grows meanwhile.
    Instruction instruction(bytes_, copy.bci);
    Bytecode operation = instruction.bytecode();
    const int max_locals = code_.max_locals();
    if (!spend(copy.depth + code_.handler_count())) return;
    Context context = *contexts_[copy.context];
    std::vector<int> stack(copy.depth, kNone);
    for (auto held = context.lower_bound(max_locals); held != context.end(); held = context.erase(held)) {
      stack[held->first - max_locals] = held->second;
    }
    for (int i = 0; i < code_.handler_count(); ++i) {
      Handler row = code_.handler(i);
      if (copy.bci < row.from || copy.bci >= row.to) continue;
      copy.catchers.resize(code_.handler_count(), kNone);
      copy.catchers[i] = copy_of(row.target, context, 1);
    }

    StackEffect effect = stack_effect(file_, instruction);
    if (effect.pops > copy.depth) return void(fail("Unable to pop operand off an empty stack"));
    if (is_store(operation)) {
      for (int slot = 0; slot < effect.pops; ++slot) context.erase(instruction.local() + slot);
      if (stack.back() != kNone) context[instruction.local()] = stack.back();
    }
    apply_effect(effect, stack, is_jsr(operation) ? copy.bci : kNone, kNone);
    const int depth = static_cast<int>(stack.size());
    if (depth > code_.max_stack()) return void(fail("Stack size too large"));
    for (int slot = 0; slot < depth; ++slot) {
      if (stack[slot] != kNone) context[max_locals + slot] = stack[slot];
    }

    if (operation == ret) {
      auto address = context.find(instruction.local());
      if (address == context.end()) return void(fail("Register does not contain return address"));
      int after_call = Instruction(bytes_, address->second).next_bci();
      context.erase(address);  // JVMS 4.10.2.5: an address is returned to at most once.
      copy.targets.push_back(copy_of(after_call, context, depth));
    }
    for_each_target(instruction, [&](int target) { copy.targets.push_back(copy_of(target, context, depth)); });
    if (instruction.falls_through()) copy.next = copy_of(instruction.next_bci(), context, depth);
    copies_[index] = std::move(copy);
  }

  // Places every copy, widening the jumps that do not reach until all do. The entry sorts first.
  void lay_out() {
    for (const auto& [key, index] : copy_numbers_) order_.push_back(index);
    for (size_t i = 0; i < order_.size(); ++i) {
      Copy& copy = copies_[order_[i]];
      copy.needs_jump = copy.next != kNone && (i + 1 == order_.size() || order_[i + 1] != copy.next);
    }
    for (bool widened = true; widened;) {
      ByteWriter trial;
      for (int index : order_) write_copy(copies_[index], trial);
      if (trial.size() > UINT16_MAX) return void(fail(kTooLarge));
      widened = false;
      auto widen = [&](bool& is_far, int from, int to) {
        if (!is_far && !fits_short(copies_[to].start - from)) is_far = widened = true;
      };
      for (Copy& copy : copies_) {
        bool jumps = !copy.targets.empty() && !is_switch(Instruction(bytes_, copy.bci).bytecode());
        if (jumps) widen(copy.is_far, copy.end - 3, copy.targets[0]);
        if (copy.needs_jump) widen(copy.jump_is_far, copy.end, copy.next);
      }
    }
  }

  void write_jump(Bytecode operation, int target, bool is_far, ByteWriter& out) const {
    if (is_far && operation != goto_) {
      // Conditions come in opposite pairs, from ifeq and from ifnull.
      Bytecode first = operation >= ifnull ? ifnull : ifeq;
      out.u8(static_cast<int>(first) + (distance(first, operation) ^ 1));
      out.u16(8);
    }
    int offset = copies_[target].start - out.size();
    out.u8(static_cast<int>(is_far ? goto_w : operation));
    is_far ? out.u32(offset) : out.u16(offset);
  }

  void write_switch(const Copy& copy, Instruction instruction, ByteWriter& out) const {
    const bool is_table = instruction.bytecode() == tableswitch;
    const int count = instruction.case_count();
    out.u8(instruction.bytes()[0]);
    while (out.size() % 4 != 0) out.u8(0);
    out.u32(copies_[copy.targets[count]].start - copy.start);
    if (is_table) out.u32(instruction.case_key(0));
    out.u32(is_table ? instruction.case_key(count - 1) : count);
    for (int i = 0; i < count; ++i) {
      if (!is_table) out.u32(instruction.case_key(i));
      out.u32(copies_[copy.targets[i]].start - copy.start);
    }
  }

  void write_copy(Copy& copy, ByteWriter& out) {
    Instruction instruction(bytes_, copy.bci);
    Bytecode operation = instruction.bytecode();
    copy.start = out.size();
    if (is_switch(operation)) {
      write_switch(copy, instruction, out);
    } else if (!copy.targets.empty()) {
      if (is_jsr(operation)) out.u8(static_cast<int>(aconst_null));
      write_jump(is_conditional_branch(operation) ? operation : goto_, copy.targets[0], copy.is_far, out);
    } else {
      out.append(bytes_.subspan(copy.bci, instruction.length()));
    }
    copy.end = out.size();
    if (copy.needs_jump) write_jump(goto_, copy.next, copy.jump_is_far, out);
  }

  void write_handlers(ByteWriter& out) {
    std::vector<Handler> rows;
    for (int i = 0; i < code_.handler_count(); ++i) {
      const size_t first_row = rows.size();
      for (int index : order_) {
        const Copy& copy = copies_[index];
        if (copy.catchers.empty() || copy.catchers[i] == kNone) continue;
        auto target = static_cast<uint16_t>(copies_[copy.catchers[i]].start);
        if (rows.size() == first_row || rows.back().to != copy.start || rows.back().target != target) {
          rows.push_back({static_cast<uint16_t>(copy.start), 0, target, code_.handler(i).type});
        }
        rows.back().to = copy.end;
      }
    }
    if (rows.size() > UINT16_MAX) fail(kTooLarge);
    out.handlers(rows);
  }

  void write_line_numbers(ByteWriter& out) const {
    PoolIndex name = 0;
    for (Attribute attribute : Attributes(code_.attributes())) {
      if (file_.utf8(attribute.name) == "LineNumberTable") name = attribute.name;
    }
    out.u16(name != 0 ? 1 : 0);
    if (name == 0) return;
    ByteWriter rows;
    int previous = -1;
    for (int index : order_) {
      int line = file_.line_number(code_, copies_[index].bci);
      if (line < 0 || std::exchange(previous, line) == line) continue;
      rows.u16(copies_[index].start);
      rows.u16(line);
    }
    out.u16(name);
    out.u32(2 + rows.size());
    out.u16(rows.size() / 4);
    out.append(rows.bytes());
  }

  ExpandedCode emit() {
    ByteWriter instructions;
    for (int index : order_) write_copy(copies_[index], instructions);
    std::vector<bool> return_addresses(instructions.size());
    for (const Copy& copy : copies_) return_addresses[copy.start] = is_jsr(Instruction(bytes_, copy.bci).bytecode());
    ByteWriter out;
    out.u16(code_.max_stack());
    out.u16(code_.max_locals());
    out.u32(instructions.size());
    out.append(instructions.bytes());
    write_handlers(out);
    write_line_numbers(out);
    return {{}, out.take(), std::move(return_addresses)};
  }

  const ClassFile& file_;
  Code code_;
  Bytes bytes_;
  std::string_view error_;
  size_t work_ = 0;
  std::map<int, std::vector<bool>> live_;
  std::map<Context, int> context_numbers_;
  std::vector<const Context*> contexts_;
  std::map<std::pair<int, int>, int> copy_numbers_;
  std::vector<Copy> copies_;
  std::vector<int> order_;
};

}  // namespace

bool has_subroutines(Code code) {
  const Bytes bytes = code.bytes();
  for (int bci = 0; bci < std::ssize(bytes); bci = Instruction(bytes, bci).next_bci()) {
    Bytecode operation = Instruction(bytes, bci).bytecode();
    if (is_jsr(operation) || operation == ret) return true;
  }
  return false;
}

ExpandedCode expand_subroutines(const ClassFile& file, Code code) { return Expander(file, code).run(); }

std::vector<uint8_t> inline_subroutines(const ClassFile& file, Code code) {
  if (file.major_version > 50 || file.lacks_subroutines || !has_subroutines(code)) return {};
  ExpandedCode expanded = expand_subroutines(file, file.whole_code(code));
  // The verifier expands the same code, so this happens only to a bad class that was not verified.
  if (!expanded.error.empty()) fatal(concat("unverified class ", file.name(), ": ", expanded.error));
  return std::move(expanded.body);
}

}  // namespace ijen
