// The class that a hot method or constructor gets; see direct_accessors.h. It is a hidden class of the boot loader
// whose constants are resolved in advance, so that no loader is asked for a name and any class can be named.
#include "base/text.h"
#include "classfile/class_writer.h"
#include "runtime/allocation.h"
#include "runtime/boxes.h"
#include "runtime/class_loader.h"
#include "runtime/constant_pool.h"
#include "runtime/direct_accessors.h"
#include "runtime/known.h"
#include "runtime/member_shape.h"
#include "runtime/unloading.h"

namespace ijen::direct_accessors {
namespace {

using enum Bytecode;

constexpr std::string_view kName = "jdk/internal/reflect/MemberAccessor";
constexpr std::string_view kWrapper = "java/lang/reflect/InvocationTargetException";
constexpr int kMostSlots = 120;  // Keeps locals and counts within one byte.
constexpr std::string_view kPrimitives = "ZBCSIJFD";

class AccessorWriter {
 public:
  AccessorWriter(Method& member, Class& instantiated, std::span<Class* const> parameters)
      : member_(member),
        instantiated_(instantiated),
        parameters_(parameters),
        is_constructor_(member.name() == "<init>"),
        has_receiver_(!is_constructor_ && !member.is_static()),
        result_(is_constructor_ ? Kind::Reference : member.result),
        descriptor_(is_constructor_ ? kNewInstanceType : kInvokeType),
        owner_name_(is_constructor_ ? kForConstructor : kForMethod),
        type_(acc::kFinal | acc::kSuper | acc::kSynthetic, kName, is_constructor_ ? kConstructorBase : kMethodBase),
        owner_(type_.placeholder(concat('L', owner_name_, ';'))) {}

  Result<Ref> define(Thread& thread, Handle owner) {
    write_boxed_entry();
    std::optional<MemberShape> shape = MemberShape::of(member_);
    if (shape) write_unboxed_entry(*shape);
    std::vector<uint8_t> bytes = type_.finish();
    Class& type = *TRY(define_class(
        thread, ClassLoader::boot(),
        {.name = kName, .bytes = bytes, .source = "reflection", .hidden = true, .weak = true, .trusted = true}));
    Root mirror(thread, type.mirror);  // Nothing else keeps a weak class yet.
    type.is_magic_accessor = true;
    for (auto [index, named] : named_classes_) {
      keep_loaded(type, *named);
      preset_class(type, index, *named);
    }
    preset_constant(type, owner_, owner.get());
    if (shape) {
      type.methods.back().hash = shape->bits();
      type.unboxed_entry = &type.methods.back();
    }
    TRY(initialize_class(thread, type));
    return new_instance(thread, type);
  }

 private:
  PoolIndex name(Class& named) { return named_classes_.emplace_back(type_.class_ref(named.name), &named).first; }

  static void box(CodeWriter& code, Kind kind) {
    if (kind == Kind::Void) code.emit(aconst_null);
    if (kind < Kind::Reference) write_boxing(code, kind);
  }

  void refuse_unless_fits(CodeWriter& code, int local, Class& wanted, bool may_be_null) {
    if (may_be_null && &wanted == core.object) return;
    int is_null = 0;
    if (may_be_null) {
      code.load(Kind::Reference, local);
      is_null = code.branch(ifnull);
    }
    code.load(Kind::Reference, local);
    code.emit(instanceof, name(wanted));
    refusals_.push_back(code.branch(ifeq));
    if (may_be_null) code.bind(is_null);
  }

  // From the box in `from` to the value in `to`, trying the exact box first and then those that widen.
  void unbox(CodeWriter& code, int from, Kind kind, int to) {
    std::vector<int> done;
    auto try_box = [&](Kind given) {
      code.load(Kind::Reference, from);
      code.with_class(instanceof, box_class_name(given));
      int other = code.branch(ifeq);
      code.load(Kind::Reference, from);
      code.with_member(getfield, box_class_name(given), "value", concat(descriptor_letter(given)));
      code.widen(given, kind);
      code.store(kind, to);
      done.push_back(code.branch(goto_));
      code.bind(other);
    };
    try_box(kind);
    for (char letter : kPrimitives) {
      Value any;
      if (Kind given = kind_of({&letter, 1}); given != kind && widen(any, given, kind)) try_box(given);
    }
    refusals_.push_back(code.branch(goto_));
    for (int branch : done) code.bind(branch);
  }

  // The receiver and the arguments are in locals from `local` on.
  void call_member(CodeWriter& code, int local, bool boxes_result) {
    if (is_constructor_) {
      code.emit(new_, name(instantiated_));
      code.emit(dup);
    }
    if (has_receiver_) code.load(Kind::Reference, local++);
    for (Class* parameter : parameters_) {
      code.load(parameter->kind, local);
      local += slots_of(parameter->kind);
    }
    Class& holder = *member_.holder;
    name(holder);
    Bytecode call = is_constructor_         ? invokespecial
                    : member_.is_static()   ? invokestatic
                    : holder.is_interface() ? invokeinterface
                                            : invokevirtual;
    auto start = static_cast<uint16_t>(code.bci());
    code.with_member(call, holder.name, member_.name(), member_.descriptor(),
                     holder.is_interface() ? Tag::InterfaceMethodref : Tag::Methodref);
    auto end = static_cast<uint16_t>(code.bci());
    if (boxes_result) box(code, result_);
    code.return_value(boxes_result ? Kind::Reference : result_);

    code.add_handler({start, end, static_cast<uint16_t>(code.bci()), 0});
    code.with_class(new_, kWrapper);
    code.emit(dup_x1);
    code.emit(swap);
    code.with_member(invokespecial, kWrapper, "<init>", "(Ljava/lang/Throwable;)V");
    code.emit(athrow);
  }

  void begin_refusal(CodeWriter& code) {
    for (int branch : std::exchange(refusals_, {})) code.bind(branch);
    code.emit(ldc_w, owner_);
  }

  void write_boxed_entry() {
    const int array = is_constructor_ ? 1 : 2, element = array + 1, first = array + 2;
    CodeWriter code(type_, member_.argument_slots + 4, first + member_.argument_slots);
    int local = first;
    if (has_receiver_) {
      refuse_unless_fits(code, 1, *member_.holder, false);
      code.load(Kind::Reference, 1);
      code.store(Kind::Reference, local++);
    }
    code.load(Kind::Reference, array);
    int no_array = code.branch(ifnull);
    code.load(Kind::Reference, array);
    code.emit(arraylength);
    code.emit(bipush, parameters_.size());
    refusals_.push_back(code.branch(if_icmpne));
    parameters_.empty() ? code.bind(no_array) : refusals_.push_back(no_array);
    for (size_t i = 0; i < parameters_.size(); local += slots_of(parameters_[i++]->kind)) {
      Class& wanted = *parameters_[i];
      code.load(Kind::Reference, array);
      code.emit(bipush, i);
      code.emit(aaload);
      code.store(Kind::Reference, wanted.is_primitive() ? element : local);
      wanted.is_primitive() ? unbox(code, element, wanted.kind, local) : refuse_unless_fits(code, local, wanted, true);
    }
    call_member(code, first, true);

    begin_refusal(code);
    for (int i = 1; i <= array; ++i) code.load(Kind::Reference, i);
    code.with_member(invokevirtual, owner_name_, "callInVm", descriptor_);
    code.return_value(Kind::Reference);
    type_.add_method(acc::kPublic, is_constructor_ ? "newInstance" : "invoke", descriptor_, code);
  }

  // See unboxed_entry.h. What this refuses, the library will refuse too, once it is boxed again.
  void write_unboxed_entry(MemberShape shape) {
    CodeWriter code(type_, member_.argument_slots + 8, member_.argument_slots);
    const int first = has_receiver_ ? 1 : 0;
    if (has_receiver_) refuse_unless_fits(code, 0, *member_.holder, false);
    int local = first;
    for (Class* wanted : parameters_) {
      if (!wanted->is_primitive()) refuse_unless_fits(code, local, *wanted, true);
      local += slots_of(wanted->kind);
    }
    call_member(code, 0, false);

    if (!refusals_.empty()) {
      begin_refusal(code);
      if (!is_constructor_) has_receiver_ ? code.load(Kind::Reference, 0) : code.emit(aconst_null);
      code.emit(bipush, parameters_.size());
      code.with_class(anewarray, "java/lang/Object");
      local = first;
      for (size_t i = 0; i < parameters_.size(); local += slots_of(parameters_[i++]->kind)) {
        code.emit(dup);
        code.emit(bipush, i);
        code.load(parameters_[i]->kind, local);
        box(code, parameters_[i]->kind);
        code.emit(aastore);
      }
      code.with_member(invokevirtual, owner_name_, "callInVm", descriptor_);
      code.emit(aconst_null);
      code.emit(athrow);
    }
    type_.add_method(acc::kStatic, "callUnboxed", shape.descriptor(), code);
  }

  Method& member_;
  Class& instantiated_;
  std::span<Class* const> parameters_;
  const bool is_constructor_, has_receiver_;
  const Kind result_;
  std::string_view descriptor_, owner_name_;
  ClassWriter type_;
  PoolIndex owner_;
  std::vector<std::pair<PoolIndex, Class*>> named_classes_;
  std::vector<int> refusals_;  // Branches of the method that is being written.
};

}  // namespace

Result<Ref> generate(Thread& thread, Handle owner, Method& member, Class& instantiated,
                     std::span<Class* const> parameters) {
  if (member.argument_slots > kMostSlots) return Ref();
  return AccessorWriter(member, instantiated, parameters).define(thread, owner);
}

}  // namespace ijen::direct_accessors
