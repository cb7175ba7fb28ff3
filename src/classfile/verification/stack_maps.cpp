// JVMS 4.10.1: one pass over the code, checking that each jump fits the frame that its target declares.
#include <algorithm>

#include "base/text.h"
#include "classfile/reader.h"
#include "classfile/stack_effect.h"
#include "classfile/verification/method_checker.h"

namespace ijen::verification {
namespace {

// Frame types, JVMS 4.7.4.
constexpr int kSameWithItem = 64, kReserved = 128, kSameWithItemExtended = 247, kSameExtended = 251, kFull = 255;
// A frame that appends copies the locals before it, so a small table can ask for gigabytes.
constexpr size_t kMaxDeclaredTypes = 64 * kMegabyte;

// Ranges of `declared_`.
struct DeclaredFrame {
  int bci;
  uint32_t locals, local_count;
  uint32_t stack, depth;
  bool this_is_uninitialized;
};

class StackMapChecker {
 public:
  explicit StackMapChecker(MethodChecker& checker)
      : checker_(checker), types_(checker.types()), code_(checker.code()), bytes_(code_.bytes()) {}

  bool run() {
    Bytes table = types_.file().find_attribute(code_.attributes(), "StackMapTable");
    return (table.empty() || read_table(table)) && walk();
  }

 private:
  bool malformed(std::string_view what) { return checker_.reject_format(concat("StackMapTable format error: ", what)); }
  bool unreadable(std::string_view what) {
    if (!checker_.failed()) checker_.forbid_fallback();
    return malformed(what);
  }

  Type read_type(Reader& in) {
    static constexpr Type kSimple[] = {
        Type::Top, Type::Int, Type::Float, Type::Double, Type::Long, Type::Null, Type::UninitializedThis};
    const uint8_t tag = in.u8();
    if (tag < std::size(kSimple)) return kSimple[tag];
    const uint16_t operand = in.u16();
    if (tag == 7 && types_.file().tag(operand) == Tag::Class) return types_.of_class(operand);
    if (tag == 8 && checker_.is_instruction(operand) && Instruction(bytes_, operand).raw_bytecode() == Bytecode::new_) {
      return {Type::Uninitialized, operand};
    }
    tag == 8 ? malformed("bad offset for Uninitialized")
             : unreadable(tag == 7 ? "bad class index" : "bad verification type");
    return Type::Top;
  }

  // Gives the number of slots.
  uint32_t read_types(Reader& in, int count, DeclaredFrame& frame) {
    const size_t start = declared_.size();
    for (int i = 0; i < count && !in.truncated(); ++i) {
      Type type = read_type(in);
      frame.this_is_uninitialized |= type == Type::UninitializedThis;
      declared_.push_back(type);
      if (type.is_wide()) declared_.push_back(type.second_half());
    }
    return declared_.size() - start;
  }

  void chop(int count, DeclaredFrame& frame) {
    for (; count > 0; --count) {
      if (frame.local_count == 0) return void(malformed("bad chop"));
      frame.local_count -= declared_[frame.locals + frame.local_count - 1].is_second_half() ? 2 : 1;
    }
    auto locals = view(frame).locals;
    frame.this_is_uninitialized = std::find(locals.begin(), locals.end(), Type::UninitializedThis) != locals.end();
  }

  // Turns the frame before into the next one.
  void read_frame(Reader& in, DeclaredFrame& frame) {
    const int type = in.u8();
    if (type >= kReserved && type < kSameWithItemExtended) return void(unreadable("reserved frame type"));
    frame.bci += 1 + (type < kReserved ? type % kSameWithItem : in.u16());
    frame.depth = 0;
    int items = type >= kSameWithItem && type <= kSameWithItemExtended ? 1 : 0;
    if (type == kFull) {
      frame.this_is_uninitialized = false;
      frame.locals = declared_.size();
      frame.local_count = read_types(in, in.u16(), frame);
      items = in.u16();
    } else if (type > kSameExtended) {
      const uint32_t older = frame.locals;
      frame.locals = declared_.size();
      declared_.resize(frame.locals + frame.local_count);
      std::copy_n(declared_.begin() + older, frame.local_count, declared_.begin() + frame.locals);
      frame.local_count += read_types(in, type - kSameExtended, frame);
    } else if (type > kSameWithItemExtended && type < kSameExtended) {
      chop(kSameExtended - type, frame);
    }
    frame.stack = declared_.size();
    frame.depth = read_types(in, items, frame);
  }

  bool read_table(Bytes table) {
    Reader in(table);
    const int count = in.u16();
    FrameView entry = checker_.frame();
    declared_.reserve(entry.locals.size() + table.size());
    declared_.assign(entry.locals.begin(), entry.locals.begin() + checker_.entry_locals());
    frames_.reserve(count);
    DeclaredFrame frame{-1, 0, static_cast<uint32_t>(declared_.size()), 0, 0, entry.this_is_uninitialized};
    for (int i = 0; i < count && !in.truncated(); ++i) {
      read_frame(in, frame);
      if (in.truncated()) break;
      if (frame.local_count > static_cast<uint32_t>(code_.max_locals()) ||
          frame.depth > static_cast<uint32_t>(code_.max_stack())) {
        malformed("bad type array size");
      }
      if (!checker_.is_instruction(frame.bci)) checker_.reject("StackMapTable error: bad offset");
      if (declared_.size() > kMaxDeclaredTypes) checker_.reject("Method is too complex to verify");
      if (checker_.failed()) return false;
      frames_.push_back(frame);
    }
    return in.finished() || unreadable(in.truncated() ? "access beyond the end of attribute" : "wrong attribute size");
  }

  FrameView view(const DeclaredFrame& frame) const {
    return {{declared_.data() + frame.locals, frame.local_count},
            {declared_.data() + frame.stack, frame.depth},
            frame.this_is_uninitialized};
  }

  bool slots_fit(std::span<const Type> actual, std::span<const Type> declared, std::string_view complaint, int bci) {
    for (size_t i = 0; i < declared.size(); ++i) {
      if (types_.is_assignable(actual[i], declared[i])) continue;
      return checker_.reject_type(concat(complaint, ' ', bci), actual[i], declared[i]);
    }
    return true;
  }

  bool fits(const FrameView& actual, const DeclaredFrame& frame, std::string_view complaint) {
    const FrameView declared = view(frame);
    auto reject = [&](std::string_view reason) { return checker_.reject(concat(complaint, ' ', frame.bci), reason); };
    if (actual.stack.size() != declared.stack.size())
      return reject("Current frame's stack size doesn't match stackmap.");
    if (!slots_fit(actual.locals, declared.locals, complaint, frame.bci)) return false;
    if (!slots_fit(actual.stack, declared.stack, complaint, frame.bci)) return false;
    return !actual.this_is_uninitialized || declared.this_is_uninitialized ||
           reject("Current frame's flags are not assignable to stack map frame's.");
  }

  bool check_jump(const FrameView& actual, int target, std::string_view complaint) {
    auto frame =
        std::partition_point(frames_.begin(), frames_.end(), [&](const DeclaredFrame& f) { return f.bci < target; });
    if (frame == frames_.end() || frame->bci != target) {
      return checker_.reject_with_number("Expecting a stackmap frame at branch target", target);
    }
    return fits(actual, *frame, complaint);
  }

  void check_handlers(int bci, bool this_is_uninitialized) {
    for (int i = 0; i < handler_count_ && !checker_.failed(); ++i) {
      Handler row = code_.handler(i);
      if (bci < row.from || bci >= row.to) continue;
      Type caught = checker_.caught_type(row);
      check_jump({checker_.frame().locals, {&caught, 1}, this_is_uninitialized}, row.target,
                 "Stack map does not match the one at exception handler");
    }
  }

  bool walk() {
    auto next_frame = frames_.begin();
    bool is_reached = true;
    // Handlers need checking again only where the locals have changed or a range starts.
    bool locals_changed = true;
    for (int bci = 0; bci < std::ssize(bytes_);) {
      const Instruction instruction(bytes_, bci);
      checker_.move_to(bci);
      if (next_frame != frames_.end() && next_frame->bci == bci) {
        if (is_reached && !fits(checker_.frame(), *next_frame, "Instruction type does not match stack map at"))
          return false;
        checker_.set_frame(view(*next_frame++));
        locals_changed = true;
      } else if (!is_reached) {
        return checker_.reject("Expecting a stack map frame", "Expected stackmap frame at this location.");
      }
      const bool was_uninitialized = checker_.frame().this_is_uninitialized;
      if (handler_count_ != 0 && (locals_changed || (checker_.marks(bci) & MethodChecker::kRangeStart) != 0)) {
        check_handlers(bci, was_uninitialized);
      }
      locals_changed = checker_.execute(instruction);
      // A constructor that throws may have done any part of its work.
      if (handler_count_ != 0 && locals_changed && checker_.calls_constructor(instruction))
        check_handlers(bci, was_uninitialized);
      if (checker_.failed()) return false;
      for_each_target(instruction, [&](int target) {
        check_jump(checker_.frame(), target, "Inconsistent stackmap frames at branch target");
      });
      is_reached = instruction.falls_through();
      bci = instruction.next_bci();
    }
    return !checker_.failed() && (!is_reached || checker_.reject("Control flow falls through code end"));
  }

  MethodChecker& checker_;
  TypeSystem& types_;
  const Code code_;
  const Bytes bytes_;
  const int handler_count_ = code_.handler_count();
  std::vector<Type> declared_;
  std::vector<DeclaredFrame> frames_;
};

}  // namespace

bool check_stack_maps(MethodChecker& checker, const MemberInfo& method) {
  return checker.begin(method, checker.types().file().code(method)) && checker.check_catch_types() &&
         checker.check_variable_tables() && StackMapChecker(checker).run();
}

}  // namespace ijen::verification
