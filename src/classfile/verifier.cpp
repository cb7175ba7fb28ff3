#include "classfile/verifier.h"

#include "classfile/verification/method_checker.h"

namespace ijen {

Result<bool> verify_class(TypeOracle& oracle, ClassError& error) {
  constexpr int kFirstWithStackMaps = 50;
  verification::TypeSystem types(oracle);
  verification::MethodChecker checker(types, error);
  const ClassFile& file = types.file();
  auto all_methods_pass = [&](auto driver) {
    for (const MemberInfo& method : file.methods()) {
      if (method.code != 0 && !driver(checker, method)) return false;
    }
    return true;
  };
  bool is_good = file.major_version >= kFirstWithStackMaps && all_methods_pass(verification::check_stack_maps);
  // JVMS 4.10 lets version 50 fall back, for tools that changed code without its stack maps.
  if (!is_good && !types.load_failed() && file.major_version <= kFirstWithStackMaps && checker.may_fall_back()) {
    types.let_arrays_pass_for_interfaces();
    is_good = all_methods_pass(verification::infer_types);
  }
  if (types.load_failed()) return Thrown{};
  return is_good;
}

}  // namespace ijen
