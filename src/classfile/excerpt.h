#pragma once

#include <vector>

#include "base/function_ref.h"
#include "classfile/class_file.h"

// [DESIGN] Excerpts
// A run reads about a third of the classes that it loads: most methods never run, and debugging tables, stack maps and
// most names go unread. An excerpt is a block that holds copies of just the parts in use. Its other offsets lead into
// the whole block, which lies elsewhere in the same file and so stays out of memory. Excerpts share equal texts.
namespace ijen {

// What a run did with a class. A wrong answer costs memory, never a result.
struct ClassUse {
  FunctionRef<bool(size_t method_index)> has_run;
  FunctionRef<bool(PoolIndex)> is_resolved;
  bool is_reflected;
};

// The excerpts of one file, one after another.
class ExcerptBuilder {
 public:
  // `position` is where the first will be in the file, 8-aligned.
  explicit ExcerptBuilder(uint32_t position) : origin_(position) {}

  // `whole` is a block from the parser, which the file has at `whole_position`. Gives the excerpt's position.
  uint32_t add(const ClassFile& whole, uint32_t whole_position, const ClassUse& use);
  uint32_t append(Bytes bytes);  // Other data that is read with the class.
  Bytes bytes() const { return out_; }

  // Whether an excerpt has its own copy of a method's code.
  static bool has_copy(const ClassFile& excerpt, const MemberInfo& method) { return method.code < excerpt.block_size; }

 private:
  uint32_t position() const { return origin_ + out_.size(); }
  uint32_t shared_text(Bytes entry);
  uint32_t copy_attributes(const ClassFile& whole, const uint8_t* table);

  const uint32_t origin_;
  std::vector<uint8_t> out_;
  std::vector<uint32_t> texts_;  // Their positions, open-addressed.
  size_t text_count_ = 0;
};

}  // namespace ijen
