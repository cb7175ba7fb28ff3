// People search the web for these messages and tests compare them, so the wording, and the limits of the analysis
// behind it, follow HotSpot's.
#include "classfile/null_message.h"

#include <vector>

#include "base/text.h"
#include "classfile/stack_effect.h"

namespace ijen {
namespace {

using enum Bytecode;

constexpr int kUnknown = -1;
constexpr int kMaxDetail = 5;  // Steps of a path such as a.b[i].c.
constexpr int kTrackedLocals = 64;
constexpr size_t kMaxStoredSlots = 1'000'000;

bool is_call(Bytecode operation) { return in_range(operation, invokevirtual, invokeinterface); }

std::string class_text(std::string_view name) {
  if (name == "java/lang/Object" || name == "java/lang/String") name.remove_prefix(name.rfind('/') + 1);
  return replaced(name, '/', '.');
}

std::string method_text(const ClassFile& file, PoolIndex index) {
  MemberRef method = file.member(index);
  std::string text = concat(class_text(file.class_name(method.holder)), '.', method.name, '(');
  for (std::string_view type : Parameters(method.descriptor)) {
    if (text.back() != '(') text += ", ";
    std::string name = source_type_name(type);
    bool is_short = name.starts_with("java.lang.Object") || name.starts_with("java.lang.String");
    text += is_short ? name.substr(std::string_view("java.lang.").size()) : name;
  }
  return text + ')';
}

// Empty if the instruction dereferences nothing.
std::string action_text(const ClassFile& file, Instruction instruction) {
  static constexpr std::string_view kArrays[] = {"int",    "long",         "float", "double",
                                                 "object", "byte/boolean", "char",  "short"};
  const Bytecode operation = instruction.bytecode();
  if (in_range(operation, iaload, saload)) return concat("load from ", kArrays[distance(iaload, operation)], " array");
  if (in_range(operation, iastore, sastore))
    return concat("store to ", kArrays[distance(iastore, operation)], " array");
  switch (operation) {
    case arraylength: return "read the array length";
    case athrow: return "throw exception";
    case monitorenter: return "enter synchronized block";
    case monitorexit: return "exit synchronized block";
    case getfield: return concat("read field \"", file.member(instruction.pool_index()).name, '"');
    case putfield: return concat("assign field \"", file.member(instruction.pool_index()).name, '"');
    case invokevirtual:
    case invokespecial:
    case invokeinterface:
      if (file.member(instruction.pool_index()).name == "<init>") return {};
      return concat("invoke \"", method_text(file, instruction.pool_index()), '"');
    default: return {};
  }
}

// Which instruction pushed each value on the stack.
class Origins {
 public:
  Origins(const ClassFile& file, const MemberInfo& method, Code code, int goal)
      : file_(file), method_(method), code_(code), bytes_(code.bytes()), states_(bytes_.size()) {
    states_[0].is_reached = true;
    for (int i = 0; i < code.handler_count(); ++i) states_[code.handler(i).target] = {{kUnknown}, 0, true};
    do {
      grew_ = false;
      for (int bci = 0; bci < std::ssize(bytes_) && stored_slots_ < kMaxStoredSlots; bci = at(bci).next_bci()) {
        if (!states_[bci].is_reached) continue;
        if (bci == goal) return;
        step(at(bci));
      }
    } while (grew_);
  }

  // `depth` counts from the top of the stack before the instruction at `bci`.
  int origin(int bci, int depth) const {
    const std::vector<int>& stack = states_[bci].stack;
    return depth < std::ssize(stack) ? stack[stack.size() - 1 - depth] : kUnknown;
  }

  // That value as source code, or empty.
  std::string expression(int bci, int depth, int detail) const {
    const int source = origin(bci, depth);
    if (detail == 0 || source == kUnknown) return {};
    const Instruction instruction = at(source);
    const Bytecode operation = instruction.bytecode();
    if (is_load(operation)) return local_name(instruction, states_[bci]);
    if (is_call(operation)) return method_text(file_, instruction.pool_index());
    if (in_range(operation, iconst_m1, iconst_5)) return concat(distance(iconst_0, operation));
    switch (operation) {
      case aconst_null: return "null";
      case bipush: return concat(int{static_cast<int8_t>(instruction.bytes()[1])});
      case sipush: return concat(read_s16(instruction.bytes() + 1));
      case iaload:
      case aaload: {
        std::string array = expression(source, 1, detail - 1);
        std::string index = expression(source, 0, detail);
        return concat(array.empty() ? "<array>" : array, '[', index.empty() ? "..." : index, ']');
      }
      case getstatic:
      case getfield: {
        MemberRef field = file_.member(instruction.pool_index());
        std::string owner =
            operation == getstatic ? class_text(file_.class_name(field.holder)) : expression(source, 0, detail - 1);
        return concat(owner, owner.empty() ? "" : ".", field.name);
      }
      default: return {};
    }
  }

 private:
  struct State {
    std::vector<int> stack;
    uint64_t written_locals = 0;
    bool is_reached = false;
  };

  Instruction at(int bci) const { return {bytes_, bci}; }

  void step(Instruction instruction) {
    State state = states_[instruction.bci()];
    const Bytecode operation = instruction.bytecode();
    StackEffect effect = stack_effect(file_, instruction);
    if (effect.pops > std::ssize(state.stack)) return;  // A handler that nothing reaches may not have been verified.
    if (operation != checkcast) apply_effect(effect, state.stack, instruction.bci(), instruction.bci());
    if (is_store(operation) && instruction.local() < kTrackedLocals) {
      state.written_locals |= (effect.pops == 2 ? uint64_t{3} : uint64_t{1}) << instruction.local();
    }
    if (instruction.falls_through() && instruction.next_bci() < std::ssize(bytes_))
      flow_to(instruction.next_bci(), state);
    for_each_target(instruction, [&](int target) { flow_to(target, state); });
  }

  void flow_to(int bci, const State& arriving) {
    State& known = states_[bci];
    if (!known.is_reached) {
      known = arriving;
      stored_slots_ += arriving.stack.size();
      grew_ = true;
      return;
    }
    known.written_locals |= arriving.written_locals;
    for (size_t i = 0; i < known.stack.size() && i < arriving.stack.size(); ++i) {
      if (known.stack[i] != arriving.stack[i]) known.stack[i] = kUnknown;
    }
  }

  std::string local_name(Instruction load, const State& state) const {
    const int slot = load.local();
    for (Attribute table : Attributes(file_.whole_code(code_).attributes())) {
      if (file_.utf8(table.name) != "LocalVariableTable") continue;
      for (size_t offset = 2; offset < table.body.size(); offset += 10) {
        const uint8_t* row = &table.body[offset];
        bool covers = load.bci() >= read_u16(row) && load.bci() <= read_u16(row) + read_u16(row + 2);
        if (covers && read_u16(row + 8) == slot) return std::string(file_.utf8(read_u16(row + 4)));
      }
    }
    if (slot < kTrackedLocals && (state.written_locals >> slot & 1) == 0) {
      int end = (method_.flags & acc::kStatic) != 0 ? 0 : 1;
      if (slot < end) return "this";
      int number = 0;
      for (std::string_view type : Parameters(file_.utf8(method_.descriptor))) {
        ++number;
        end += slots_of(kind_of(type));
        if (slot < end) return concat("<parameter", number, '>');
      }
    }
    return concat("<local", slot, '>');
  }

  const ClassFile& file_;
  const MemberInfo& method_;
  Code code_;
  Bytes bytes_;
  std::vector<State> states_;
  size_t stored_slots_ = 0;
  bool grew_ = false;
};

}  // namespace

std::string null_pointer_message(const ClassFile& file, const MemberInfo& method, Code code, int bci) {
  const Instruction instruction(code.bytes(), bci);
  std::string action = action_text(file, instruction);
  if (action.empty()) return {};
  // Every such instruction dereferences its deepest operand.
  const int depth = stack_effect(file, instruction).pops - 1;
  Origins origins(file, method, code, bci);
  std::string culprit = origins.expression(bci, depth, kMaxDetail);
  if (culprit.empty()) return "Cannot " + action;
  bool is_result = is_call(Instruction(code.bytes(), origins.origin(bci, depth)).bytecode());
  return concat("Cannot ", action, " because ", is_result ? "the return value of \"" : "\"", culprit, "\" is null");
}

}  // namespace ijen
