#include "optimizer/bytecode_graph.h"

#include <vector>

#include "classfile/stack_effect.h"
#include "optimizer/loop_forest.h"
#include "optimizer/types.h"
#include "runtime/feedback.h"
#include "runtime/frame_maps.h"

namespace ijen::ir {
namespace {

using enum Bytecode;

constexpr size_t kMostCopiesPerBlock = 6;
constexpr size_t kDeepestLoopNest = 64;

// Whether compiled code may jump from such an instruction to a handler.
bool may_throw(Bytecode bytecode) {
  return in_range(bytecode, iaload, saload) || in_range(bytecode, iastore, sastore) || in_range(bytecode, idiv, lrem) ||
         in_range(bytecode, getstatic, monitorenter) || bytecode == multianewarray || in_range(bytecode, ldc, ldc2_w);
}

template <class Visit>
void for_each_instruction(Bytes code, const CodeBlock& block, Visit visit) {
  for (int bci = block.start; bci < block.end; bci = Instruction(code, bci).next_bci()) visit(Instruction(code, bci));
}

void link(CodeBlock* from, CodeBlock* to) {
  if (from->successors.contains(to)) return;
  from->successors.push_back(to);
  to->predecessors.push_back(from);
}

// A copy of a block stands for it together with the set of loops around it that were entered by a side door.
class SideEntryRemover {
 public:
  SideEntryRemover(Arena& arena, const LoopForest<CodeBlock>& forest, size_t count)
      : arena_(arena),
        forest_(forest),
        copies_(arena),
        newest_copy_(arena.make_array<Copy*>(count)),
        limit_(count * kMostCopiesPerBlock) {}

  // The entry comes first. Empty on failure.
  ArenaVector<CodeBlock*> run(CodeBlock* entry) {
    ArenaVector<CodeBlock*> blocks(arena_);
    copy_of(entry, side_entries(nullptr, 0, entry));
    for (size_t next = 0; next < copies_.size() && !has_failed_; ++next) {
      Copy& copy = *copies_[next];
      blocks.push_back(copy.block);
      for (CodeBlock* target : copy.original->successors) {
        link(copy.block, copy_of(target, side_entries(copy.original, copy.side_entries, target)));
      }
    }
    if (has_failed_) blocks.clear();
    return blocks;
  }

 private:
  struct Copy {
    CodeBlock* original;
    uint64_t side_entries;  // A bit for each loop around it, the outermost lowest.
    CodeBlock* block;
    Copy* older;
  };

  // The innermost first.
  size_t nest_of(const CodeBlock* block, CodeBlock** headers) {
    size_t depth = 0;
    for (CodeBlock* header = block == nullptr ? nullptr : forest_.header_of(block); header != nullptr && !has_failed_;
         header = forest_.outer_header(header)) {
      headers[depth++] = header;
      has_failed_ = depth == kDeepestLoopNest;
    }
    return depth;
  }

  uint64_t side_entries(const CodeBlock* from, uint64_t before, const CodeBlock* to) {
    CodeBlock* left[kDeepestLoopNest];
    CodeBlock* entered[kDeepestLoopNest];
    size_t old_depth = nest_of(from, left);
    size_t depth = nest_of(to, entered);
    uint64_t after = 0;
    for (size_t level = 0; level < depth; ++level) {
      CodeBlock* header = entered[depth - 1 - level];
      bool stays = level < old_depth && left[old_depth - 1 - level] == header;
      if (header != to && (!stays || (before >> level & 1) != 0)) after |= uint64_t{1} << level;
    }
    return after;
  }

  CodeBlock* copy_of(CodeBlock* original, uint64_t entries) {
    Copy*& newest = newest_copy_[original->id];
    for (const Copy* copy = newest; copy != nullptr; copy = copy->older) {
      if (copy->side_entries == entries) return copy->block;
    }
    auto* block = arena_.make<CodeBlock>(arena_, copies_.size(), original->start, original->end);
    copies_.push_back(newest = arena_.make<Copy>(Copy{original, entries, block, newest}));
    has_failed_ |= copies_.size() > limit_;
    return block;
  }

  Arena& arena_;
  const LoopForest<CodeBlock>& forest_;
  ArenaVector<Copy*> copies_;
  std::span<Copy*> newest_copy_;
  size_t limit_;
  bool has_failed_ = false;
};

}  // namespace

CodeBlock* CodeBlock::successor_at(int bci) const {
  for (CodeBlock* successor : successors) {
    if (successor->start == bci) return successor;
  }
  return nullptr;
}

BytecodeGraph::BytecodeGraph(Arena& arena, Method& of, int entry_bci)
    : method(of),
      arena_(arena),
      code_(of.code()),
      kinds_(*of.origin().file, code_),
      kinds_by_bci_(arena.make_array<std::span<Kind>>(code_.bytes().size())),
      compiled_handlers_(arena.make_array<bool>(code_.handler_count())) {
  const FeedbackVector* feedback = method.feedback.acquire();
  for (int i = 0; i < code_.handler_count() && feedback != nullptr; ++i) {
    compiled_handlers_[i] = feedback->saw(Surprise::HandlerEntered, code_.handler(i).target);
  }
  find_parameter_types();
  ArenaVector<CodeBlock*> all = split_into_blocks();
  CodeBlock* entry = all[0];
  for (CodeBlock* block : all) entry = block->start == entry_bci ? block : entry;
  if (all.size() == 1 && entry->successors.empty()) {
    blocks_ = all.span();
  } else {
    order_blocks(all, entry);
  }
  id_count_ = all.size();
}

void BytecodeGraph::find_parameter_types() {
  ArenaVector<Type> types(arena_);
  if (!method.is_static()) types.push_back(meet(verified_type(method.holder), kNonNull));
  for (std::string_view descriptor : Parameters(method.descriptor())) {
    // A caller may pass any int for a boolean, a byte, a char or a short.
    bool is_reference = kind_of(descriptor) == Kind::Reference;
    types.push_back(is_reference ? declared_type(*method.holder, descriptor) : any_value(rep_of(kind_of(descriptor))));
  }
  parameter_types_ = types.span();
}

ArenaVector<CodeBlock*> BytecodeGraph::split_into_blocks() {
  Bytes bytes = code_.bytes();
  auto length = static_cast<int>(bytes.size());
  std::span<bool> starts = arena_.make_array<bool>(length + 1);
  starts[length] = true;
  for (int i = 0; i < code_.handler_count(); ++i) starts[code_.handler(i).target] = true;
  for (int bci = 0; bci < length;) {
    Instruction instruction(bytes, bci);
    bci = instruction.next_bci();
    if (!instruction.falls_through()) starts[bci] = true;
    for_each_target(instruction, [&](int target) { starts[target] = starts[bci] = true; });
  }
  ArenaVector<CodeBlock*> all(arena_);
  std::span<CodeBlock*> by_bci = arena_.make_array<CodeBlock*>(length);
  for (int start = 0, end = 1; end <= length; ++end) {
    if (!starts[end]) continue;
    all.push_back(by_bci[start] = arena_.make<CodeBlock>(arena_, all.size(), start, end));
    start = end;
  }
  for (CodeBlock* block : all) connect(block, by_bci);
  return all;
}

void BytecodeGraph::connect(CodeBlock* block, std::span<CodeBlock*> by_bci) {
  for_each_instruction(code_.bytes(), *block, [&](Instruction instruction) {
    for (int i = 0; i < code_.handler_count() && may_throw(instruction.raw_bytecode()); ++i) {
      Handler handler = code_.handler(i);
      if (is_compiled(i) && handler.from <= instruction.bci() && instruction.bci() < handler.to)
        link(block, by_bci[handler.target]);
    }
    if (instruction.next_bci() != block->end) return;
    for_each_target(instruction, [&](int target) { link(block, by_bci[target]); });
    // Code that cannot be reached may fall off the end.
    if (instruction.falls_through() && block->end < std::ssize(by_bci)) link(block, by_bci[block->end]);
  });
}

void BytecodeGraph::order_blocks(ArenaVector<CodeBlock*>& all, CodeBlock* entry) {
  // The loops are the method's own, not what they look like from a loop head.
  LoopForest<CodeBlock> loops(arena_, all[0], all.size());
  if (!loops.is_reachable(entry)) loops = LoopForest<CodeBlock>(arena_, entry, all.size());
  bool has_loops = std::any_of(all.begin(), all.end(), [&](const CodeBlock* block) { return loops.is_header(block); });
  if (has_loops || entry != all[0]) {
    all = SideEntryRemover(arena_, loops, all.size()).run(entry);
    if (all.empty()) return;
    loops = LoopForest<CodeBlock>(arena_, all[0], all.size());
  }
  blocks_ = loops.reverse_postorder();
  for (CodeBlock* block : blocks_) {
    block->is_loop_header = loops.is_header(block);
    if (block->is_loop_header) block->assigned_locals = arena_.make_array<bool>(code_.max_locals());
    if (loops.header_of(block) == nullptr) continue;
    for_each_instruction(code_.bytes(), *block, [&](Instruction instruction) {
      if (!is_store(instruction.bytecode()) && instruction.bytecode() != iinc) return;
      for (CodeBlock* header = loops.header_of(block); header != nullptr; header = loops.outer_header(header)) {
        header->assigned_locals[instruction.local()] = true;
      }
    });
  }
}

void BytecodeGraph::hold_unread_locals() { held_.emplace(code_, reference_arguments(method)); }

std::span<const Kind> BytecodeGraph::slot_kinds(int bci) {
  std::span<Kind>& cached = kinds_by_bci_[bci];
  if (cached.data() == nullptr) {
    std::vector<Kind> kinds = kinds_.at(bci);
    if (held_ && bci != kEntryBci) held_->add_to(kinds, bci);
    cached = arena_.copy(std::span(kinds));
  }
  return cached;
}

std::optional<int> BytecodeGraph::monitors_at(int bci) const {
  constexpr int kUnseen = INT32_MIN;
  std::vector<int> depths(code_.bytes().size(), kUnseen);
  std::vector<int> work;
  bool agree = true;
  auto reach = [&](int target, int depth) {
    if (depths[target] == kUnseen) work.push_back(target);
    int before = std::exchange(depths[target], depth);
    agree &= depth >= 0 && (before == kUnseen || before == depth);
  };
  for (reach(0, 0); agree && !work.empty();) {
    Instruction instruction(code_.bytes(), work.back());
    work.pop_back();
    Bytecode bytecode = instruction.raw_bytecode();
    int depth = depths[instruction.bci()];
    for (int i = 0; i < code_.handler_count() && may_throw(bytecode); ++i) {
      Handler handler = code_.handler(i);
      if (instruction.bci() < handler.from || handler.to <= instruction.bci()) continue;
      reach(handler.target, depth);
      if (handler.type == 0) break;
    }
    depth += bytecode == monitorenter ? 1 : bytecode == monitorexit ? -1 : 0;
    for_each_target(instruction, [&](int target) { reach(target, depth); });
    if (instruction.falls_through()) reach(instruction.next_bci(), depth);
  }
  return agree && depths[bci] != kUnseen ? std::optional(depths[bci]) : std::nullopt;
}

}  // namespace ijen::ir
