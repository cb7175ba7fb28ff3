#pragma once

#include <optional>

#include "classfile/bytecodes.h"
#include "classfile/flow.h"
#include "classfile/reference_locals.h"
#include "optimizer/ir.h"

namespace ijen::ir {

struct CodeBlock {
  CodeBlock(Arena& arena, uint32_t index, int first, int limit)
      : id(index), start(first), end(limit), successors(arena), predecessors(arena) {}

  uint32_t id;
  int start, end;
  ArenaVector<CodeBlock*> successors, predecessors;  // Handlers included.
  bool is_loop_header = false;
  std::span<bool> assigned_locals;  // Of a header: the locals that its loop may write.

  CodeBlock* successor_at(int bci) const;
};

// The blocks of one method, as the graph builder walks them. Where control enters a loop anywhere but at its header,
// as on-stack replacement and irreducible code do, the blocks up to the header are duplicated, so that every loop in
// the result has one entry.
class BytecodeGraph {
 public:
  BytecodeGraph(Arena& arena, Method& of, int entry_bci);

  Method& method;

  // In reverse postorder; empty if the duplicates would be too many.
  std::span<CodeBlock*> blocks() const { return blocks_; }
  size_t id_count() const { return id_count_; }
  // Only handlers that have run are compiled.
  bool is_compiled(int handler_index) const { return compiled_handlers_[handler_index]; }
  std::span<const Kind> slot_kinds(int bci);
  void hold_unread_locals();  // As the lower tiers do; see frame_maps.cpp. It must come before slot_kinds.
  // How many monitorenter instructions are in force at `bci`, unless paths disagree.
  std::optional<int> monitors_at(int bci) const;
  std::span<const Type> parameter_types() const { return parameter_types_; }  // The receiver's first.

 private:
  ArenaVector<CodeBlock*> split_into_blocks();
  void connect(CodeBlock* block, std::span<CodeBlock*> by_bci);
  void order_blocks(ArenaVector<CodeBlock*>& all, CodeBlock* entry);
  void find_parameter_types();

  Arena& arena_;
  Code code_;
  SlotKinds kinds_;
  std::optional<ReferenceLocals> held_;
  std::span<std::span<Kind>> kinds_by_bci_;
  std::span<bool> compiled_handlers_;
  std::span<CodeBlock*> blocks_;
  std::span<Type> parameter_types_;
  size_t id_count_ = 0;
};

}  // namespace ijen::ir
