#pragma once

#include "runtime/optimized_code.h"
#include "runtime/site_format.h"

namespace ijen {

// One of the methods in a stopped optimized frame, starting with the newest, as deoptimization would rebuild it.
class InlinedFrame {
 public:
  explicit InlinedFrame(const Frame& frame);

  explicit operator bool() const { return scope_ != nullptr; }
  void go_to_caller();

  const Method& method() const { return *scope_->method; }
  size_t locks_taken() const;            // Without those that were elided.
  Ref reference_local(int index) const;  // Null if it is dead or was never allocated.

 private:
  site_format::Reader record(uint64_t offset) const;

  const Frame& frame_;
  const Scope* scope_;
  uint64_t offset_ = 0;
};

}  // namespace ijen
