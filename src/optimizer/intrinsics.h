#pragma once

#include "optimizer/parser.h"

// Library methods that the optimizer builds as inline code.
namespace ijen::ir {

// One call of an intrinsic. Guards re-execute the invoke, so they must come before any side effect.
struct IntrinsicCall {
  Parser& parser;
  GraphBuilder& builder;
  Graph& graph;
  const Invocation& invocation;

  Node* operator[](size_t index) const { return invocation.arguments[index]; }  // The receiver is the first.
  // Ends the current path with this result. True, for the intrinsic to return.
  bool give(Node* value = nullptr) const {
    builder.yield(invocation.outcomes, value);
    return true;
  }
  bool give_int(int32_t value) const { return give(graph.int_constant(value)); }
  // Ends the current path with a real call.
  bool call_instead() const {
    parser.emit_call(Op::Call, invocation);
    return true;
  }
};

struct Intrinsic {
  std::string_view holder;
  std::string_view name;                // One that ends with '*' is a prefix.
  std::string_view descriptor;          // A prefix of it.
  bool (*build)(const IntrinsicCall&);  // False, with nothing but guards built, to decline.
};

// One table for each subject.
std::span<const Intrinsic> number_intrinsics();
std::span<const Intrinsic> object_intrinsics();
std::span<const Intrinsic> thread_intrinsics();
std::span<const Intrinsic> array_intrinsics();
std::span<const Intrinsic> unsafe_intrinsics();
std::span<const Intrinsic> leaf_intrinsics();

}  // namespace ijen::ir
