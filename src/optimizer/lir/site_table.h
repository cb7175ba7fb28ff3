#pragma once

#include <cstdint>
#include <span>

#include "optimizer/lir/lir.h"
#include "runtime/optimized_code.h"

namespace ijen::lir {

// Collects the sites of one compilation and writes their details, as runtime/site_format.h describes.
class SiteTable {
 public:
  explicit SiteTable(const Function& function);

  // What deoptimization needs at one site. Equal descriptions can share an exit.
  struct Description {
    const Scope* scope = nullptr;
    uint32_t frame = 0, objects = 0;
    uint32_t surprise = 0;
    uint16_t locks_held = 0;

    bool operator==(const Description&) const = default;
  };
  // `owner` is the instruction's node or its null check.
  Description describe(const Instruction& instruction, const ir::Node& owner);

  // Sites are added in the order of their addresses.
  void add_safepoint(const Instruction& instruction, SiteKind kind, uint32_t return_offset, uint32_t landing_pad);
  void add_guard(const Description& description, uint32_t return_offset);

  // Copies the table into the metaspace.
  void finish(OptimizedCode& code);

 private:
  // Neighbouring sites mostly have the same callers, so each record is compared only with the last of its kind.
  struct Record {
    uint32_t offset = 0, size = 0;
  };
  struct Level {
    const Scope* scope = nullptr;
    Record frame;
  };

  void write(uint64_t number);
  uint32_t close(Record& previous, uint32_t start);
  void locate(const RegisterState& snapshot, bool forget);
  bool is_in_slot(ValueId value) const;
  void write_value(const ir::Node& node, const ir::FrameState& state);
  uint32_t write_objects(const ir::FrameState& state);
  size_t write_frame(const ir::FrameState& frame, const ir::FrameState& state, Description& description);
  uint32_t write_references(const Instruction& instruction);
  void add(const Description& description, SiteKind kind, Kind result, uint32_t return_offset, uint32_t details);

  const Function& function_;
  MetaArena& metaspace_;
  ArenaVector<uint8_t> bytes_;
  ArenaVector<Site> sites_;
  ArenaVector<Level> levels_;  // By inlining depth.
  Record last_objects_, last_references_;
  std::span<Register> register_of_;
  RegisterSet dirty_ = 0;
};

}  // namespace ijen::lir
