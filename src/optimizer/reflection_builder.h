#pragma once

#include <vector>

#include "optimizer/parser.h"
#include "runtime/member_shape.h"
#include "runtime/reflective_sites.h"

namespace ijen::ir {

// Builds one reflective call from what its site has seen. parse_reflection.cpp has the tests for single members, and
// parse_crowded_sites.cpp those for the shapes of all the others.
class Parser::ReflectionBuilder {
 public:
  ReflectionBuilder(Parser& parser, const Invocation& call);

  // Leaves the builder where the library must do the work, if that is still possible.
  void build(const ReceiverSlot& profile);

 private:
  static constexpr float kAlmostAlways = 0.9999F;

  struct Member {
    Class* type;
    uint32_t value;
    float count;

    Field& field() const { return type->fields[value]; }
    Method& method() const { return *from_low_address<Method>(value); }
  };
  struct Crowd {
    MemberShape shape;
    float count;
  };

  bool is_field() const { return operation_ == ReflectiveOperation::Get || operation_ == ReflectiveOperation::Set; }
  Test is_present(Node* object) const { return {Condition::NotEqual, object, graph_.null()}; }
  Test is_equal(Node* number, uint32_t bits) const {
    return {Condition::Equal, number, graph_.constant(Rep::Int, bits)};
  }
  Node* load_reflected(std::string_view name, std::string_view descriptor);
  void require(const Test& test) { parser_.guard(test, Surprise::WrongValue); }
  void require_instance(Node* object, Class& type);
  Block* match(const Test& test, float probability, bool is_last);
  void expect(const Test& test);
  Invocation redirect(Method& target, std::span<Node*> arguments, float count) const;
  static void under_frames(Parser& outer, std::span<Method* const> frames, const Invocation& call,
                           FunctionRef<void(Parser& innermost)> build);
  void give_box(Parser& frame, Node* value, Kind kind, float count);

  void read_profile(const ReceiverSlot& profile);
  void check_access(Class& holder, uint16_t flags);
  void choose_accessor();
  void call_accessor(const AccessorPath& path, Node* delegate, const Member& member);
  Kind passed_kind() const;
  bool suits(Kind kind) const;
  bool suits(const Field& field) const;
  void choose_field();
  void access_field(const Member& member);
  void set(Node* object, Field& field);

  // parse_crowded_sites.cpp
  void find_known_arguments();
  float fitness(MemberShape shape) const;
  void add_to_crowd(MemberShape shape, float count);
  void for_each_crowd(Node* selector, FunctionRef<void(const Crowd&)> build);
  void expect_access();
  void expect_subtype(Node* object, Node* type);
  Node* unbox(Node* object, Kind kind);
  void call_any_accessor(const AccessorPath& path, Node* delegate);
  void call_unboxed(const AccessorPath& path, Node* delegate, Node* entry, Node* length, const Crowd& crowd);
  void access_any_field();
  void set_any_field(Node* object, Node* offset, Kind kind);

  Parser& parser_;
  GraphBuilder& builder_;
  Graph& graph_;
  const Invocation& call_;
  const ReflectiveOperation operation_;
  Node* const reflected_;
  bool knows_arguments_ = false;
  std::vector<Node*> known_arguments_;  // The array's elements, or the value for a field.
  std::vector<Member> members_;
  std::vector<Crowd> crowds_;
  float total_ = 0, remaining_ = 0;
  bool is_complete_ = false;
  Outcomes misses_;
};

}  // namespace ijen::ir
