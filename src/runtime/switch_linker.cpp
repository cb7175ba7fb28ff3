// A pattern switch asks for the first label, from a given one on, that its value matches. That becomes one test for
// each label:  if (from <= 2 && value instanceof Circle) return 2;
#include "runtime/switch_linker.h"

#include "base/jdk_version.h"
#include "base/text.h"
#include "classfile/class_writer.h"
#include "runtime/constant_pool.h"
#include "runtime/dynamic_site.h"

namespace ijen {
namespace {

using enum Bytecode;

constexpr size_t kMostLabels = 1000;  // Keeps the method far below the format's limits.
constexpr int kValue = 0, kFrom = 1;  // Locals.

void return_index(CodeWriter& code, int index) {
  code.emit(sipush, index);
  code.return_value(Kind::Int);
}

int branch_unless_instance(CodeWriter& code, std::string_view type) {
  code.load(Kind::Reference, kValue);
  code.with_class(instanceof, type);
  return code.branch(ifeq);
}

void write_label(ClassWriter& type, CodeWriter& code, const ClassFile& file, PoolIndex label, int index) {
  code.load(Kind::Int, kFrom);
  code.emit(sipush, index);
  std::vector<int> misses{code.branch(if_icmpgt)};
  auto match_number = [&](std::string_view box, std::string_view getter, std::string_view descriptor) {
    int other_class = branch_unless_instance(code, box);
    code.load(Kind::Reference, kValue);
    code.with_member(invokevirtual, box, getter, descriptor);
    code.emit(ldc_w, type.int_constant(read_u32(file.entry(label))));
    misses.push_back(code.branch(if_icmpne));
    return_index(code, index);
    code.bind(other_class);
  };
  if (file.tag(label) == Tag::Integer) {
    match_number("java/lang/Number", "intValue", "()I");
    match_number("java/lang/Character", "charValue", "()C");
  } else if (file.tag(label) == Tag::String) {
    code.push_string(file.class_name(label));
    code.load(Kind::Reference, kValue);
    code.with_member(invokevirtual, "java/lang/String", "equals", "(Ljava/lang/Object;)Z");
    misses.push_back(code.branch(ifeq));
    return_index(code, index);
  } else {
    misses.push_back(branch_unless_instance(code, file.class_name(label)));
    return_index(code, index);
  }
  for (int miss : misses) code.bind(miss);
}

}  // namespace

Result<Method*> link_type_switch(Thread& thread, Class& caller, PoolIndex index) {
  const ClassFile& file = *caller.file;
  DynamicSite site(file, index);
  // JDK 17 has this bootstrap only as a preview, with other rules.
  if (!jdk_version.has_pattern_switches() || !can_have_site_class(caller) ||
      !site.is_linked_by("java/lang/runtime/SwitchBootstraps", "typeSwitch", "[Ljava/lang/Object;")) {
    return nullptr;
  }
  MethodType selector;
  if (!TRY(load_method_type(thread, caller, site.descriptor(), selector)) || selector.parameters.size() != 2 ||
      selector.parameters[0]->is_primitive() || selector.parameters[1]->kind != Kind::Int ||
      selector.result->kind != Kind::Int) {
    return nullptr;
  }
  std::vector<PoolIndex> labels;
  while (site.has_more_arguments()) {
    PoolIndex label = site.take_argument(Tag::Class);
    if (label != 0) TRY(resolve_class(thread, caller, label));
    if (label == 0) label = site.take_argument(Tag::String);
    if (label == 0) label = site.take_argument(Tag::Integer);
    if (label == 0 || labels.size() == kMostLabels) return nullptr;
    labels.push_back(label);
  }

  std::string name = concat(caller.name, "$$TypeSwitch");
  ClassWriter type(acc::kFinal | acc::kSuper | acc::kSynthetic, name);
  CodeWriter code(type, 2, 2);
  const int count = static_cast<int>(labels.size());
  code.load(Kind::Int, kFrom);
  code.emit(sipush, count + 1);
  code.with_member(invokestatic, "java/util/Objects", "checkIndex", "(II)I");
  code.emit(pop);
  code.load(Kind::Reference, kValue);
  int is_present = code.branch(ifnonnull);
  return_index(code, -1);
  code.bind(is_present);
  for (int i = 0; i < count; ++i) write_label(type, code, file, labels[i], i);
  return_index(code, count);
  type.add_method(acc::kStatic, "typeSwitch", site.descriptor(), code);
  return TRY(define_site_class(thread, caller, name, type.finish()))->methods.data();
}

}  // namespace ijen
