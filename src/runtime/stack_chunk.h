#pragma once

#include <vector>

#include "runtime/continuation.h"

// [DESIGN] Frozen frames
// A continuation's StackChunk holds two ordinary arrays, each used as a stack: a long[] with the frames as they were,
// and an Object[] with the references that were in them. So the collector needs to know nothing about frames in the
// heap, and a young collection passes over an old parked thread as over any other clean card. Freezing reads a frame's
// map once and chains its reference slots together, each holding the place of the next; thawing follows the chain.
namespace ijen {

// The frozen part of a continuation. Like a Ref, it is good until the next safepoint.
class StackChunk {
 public:
  struct Fields;

  explicit StackChunk(Ref continuation);
  static bool is_one(Ref object);
  static StackChunk at(Ref chunk) { return StackChunk(chunk.field<Fields>(0)); }

  // The last carrier's cache may have it. Reading first and writing later would wait for each line twice.
  void prefetch() const;
  size_t frozen_bytes() const;
  // These three are for a continuation that is not mounted.
  Suspension suspension() const;
  MonitorWaiter* waiter() const;  // Null after a yield.
  std::vector<LockEntry> locks() const;

  // Both give the link to the newest frame that they have thawed. The first also restores the locks.
  StackFrame* thaw_suspended(Thread& thread, ContinuationEntry& entry);
  StackFrame* thaw_older(ContinuationEntry& entry);

 private:
  friend class FrozenFrames;

  explicit StackChunk(Fields* fields) : fields_(fields) {}

  Fields* fields_;  // Null before the first yield.
};

void prepare_stack_chunks();  // As the library's Continuation class is initialized.

// Moves to the heap the frames from thread.exit_frame to `entry`, and the locks that they hold. False, with nothing
// changed, if C++ or native code is among them.
Result<bool> freeze_frames(Thread& thread, const ContinuationEntry& entry, Suspension suspension,
                           MonitorWaiter* waiter);

// Goes through the frames of a chunk from the newest. The chunk may move between steps, but must not be thawed.
class FrozenFrames {
 public:
  explicit FrozenFrames(StackChunk chunk);

  // The frame's slots that hold references must not be read. It is good until the next safepoint.
  bool next(StackChunk chunk, Frame& frame);
  // The same frame with its references, in `copy`. If this is called for one frame, it must be called for all before.
  Frame with_references(StackChunk chunk, const Frame& frame, std::vector<uint64_t>& copy);

 private:
  uint32_t words_left_ = 0, references_left_ = 0, register_words_ = 0;
};

}  // namespace ijen
