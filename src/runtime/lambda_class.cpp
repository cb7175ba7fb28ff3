// To reflection and serialization, the class looks like the one that the library would have made.
#include "runtime/lambda_class.h"

#include "base/jdk_version.h"
#include "base/text.h"
#include "classfile/class_writer.h"
#include "runtime/boxes.h"
#include "runtime/known.h"

namespace ijen {
namespace {

using enum Bytecode;

constexpr uint16_t kPrivateFinal = acc::kPrivate | acc::kFinal;

constinit std::atomic<uint32_t> lambda_count{0};

std::string descriptor_of(const Class& type) {
  if (type.is_primitive()) return {descriptor_letter(type.kind)};
  return type.is_array() ? std::string(type.name) : concat('L', type.name, ';');
}

class LambdaWriter {
 public:
  explicit LambdaWriter(const LambdaShape& shape) : shape_(shape), name_(concat(shape.caller->name, "$$Lambda")) {}

  LambdaClass write() {
    bool inherits_serializable = false;
    for (const Class* interface : shape_.interfaces) {
      class_.add_interface(interface->name);
      inherits_serializable |= interface->is_subtype_of(*core.serializable);
    }
    if (shape_.is_serializable && !inherits_serializable) class_.add_interface(core.serializable->name);
    std::string_view factory = shape_.factory.descriptor;
    std::string constructor = concat(factory.substr(0, factory.size() - return_type(factory).size()), 'V');
    PoolIndex instance = write_factory(constructor);
    write_constructor(constructor);
    for (const MethodType& method : shape_.methods) write_forwarder(method);
    if (shape_.is_serializable) {
      write_replacement();
    } else if (inherits_serializable) {
      write_refusal("writeObject", "(Ljava/io/ObjectOutputStream;)V");
      write_refusal("readObject", "(Ljava/io/ObjectInputStream;)V");
    }
    // The number stays out of the bytes, so that they are the same in every run.
    return {jdk_version.numbers_lambda_classes() ? concat(name_, '$', ++lambda_count) : name_, class_.finish(),
            instance};
  }

 private:
  static std::string field_name(size_t index) { return concat("arg$", index + 1); }

  void access_captured(CodeWriter& code, Bytecode operation, size_t index) const {
    code.with_member(operation, name_, field_name(index), descriptor_of(*captured_[index]));
  }

  PoolIndex write_factory(std::string_view constructor) {
    const int slots = parameter_slots(constructor);
    CodeWriter code(class_, slots + 2, slots);
    PoolIndex instance = 0;
    if (captured_.empty()) {
      instance = class_.placeholder(return_type(shape_.factory.descriptor));
      code.emit(ldc_w, instance);
    } else {
      code.with_class(new_, name_);
      code.emit(dup);
      int slot = 0;
      for (const Class* type : captured_) {
        code.load(type->kind, slot);
        slot += slots_of(type->kind);
      }
      code.with_member(invokespecial, name_, "<init>", constructor);
    }
    code.return_value(Kind::Reference);
    class_.add_method(acc::kPrivate | acc::kStatic, "<new>", shape_.factory.descriptor, code);
    return instance;
  }

  // Object's constructor does nothing for such a class, so it is not called.
  void write_constructor(std::string_view descriptor) {
    CodeWriter code(class_, 3, 1 + parameter_slots(descriptor));
    int slot = 1;
    for (size_t i = 0; i < captured_.size(); ++i) {
      class_.add_field(kPrivateFinal, field_name(i), descriptor_of(*captured_[i]));
      code.emit(aload_0);
      code.load(captured_[i]->kind, slot);
      access_captured(code, putfield, i);
      slot += slots_of(captured_[i]->kind);
    }
    code.return_value(Kind::Void);
    class_.add_method(acc::kPrivate, "<init>", descriptor, code);
  }

  static void unbox(CodeWriter& code, std::string_view holder, Kind kind) {
    code.with_member(invokevirtual, holder, concat(primitive_name(kind), "Value"),
                     concat("()", descriptor_letter(kind)));
  }

  static void cast(CodeWriter& code, const Class& from, const Class& to) {
    if (&from != &to && &to != core.object) code.with_class(checkcast, to.name);
  }

  // The linker has seen that the conversion exists. Only a result can be a reference that is not known to be a box.
  static void convert(CodeWriter& code, const Class& from, const Class& to) {
    if (from.is_primitive()) return to.is_primitive() ? code.widen(from.kind, to.kind) : write_boxing(code, from.kind);
    if (!to.is_primitive()) return cast(code, from, to);
    if (Kind boxed = boxed_kind(from); boxed != Kind::Reference) {
      unbox(code, from.name, boxed);
      return code.widen(boxed, to.kind);
    }
    std::string_view holder =
        to.kind == Kind::Boolean || to.kind == Kind::Char ? box_class_name(to.kind) : "java/lang/Number";
    code.with_class(checkcast, holder);
    unbox(code, holder, to.kind);
  }

  void call_target(CodeWriter& code) const {
    const Class& holder = *shape_.target_class;
    Bytecode operation = holder.is_interface() ? invokeinterface : invokevirtual;
    if (shape_.target_kind == ReferenceKind::InvokeStatic) operation = invokestatic;
    if (shape_.target_kind == ReferenceKind::NewInvokeSpecial) operation = invokespecial;
    code.with_member(operation, holder.name, shape_.target->name(), shape_.target->descriptor(),
                     holder.is_interface() ? Tag::InterfaceMethodref : Tag::Methodref);
  }

  void write_forwarder(const MethodType& method) {
    CodeWriter code(class_, shape_.target->argument_slots + 2, 1 + parameter_slots(method.descriptor));
    if (shape_.target_kind == ReferenceKind::NewInvokeSpecial) {
      code.with_class(new_, shape_.target_class->name);
      code.emit(dup);
    }
    for (size_t i = 0; i < captured_.size(); ++i) {
      code.emit(aload_0);
      access_captured(code, getfield, i);
    }
    int slot = 1;
    for (size_t i = 0; i < method.parameters.size(); ++i) {
      const Class& declared = *method.parameters[i];
      const Class& instantiated = *shape_.instantiated.parameters[i];
      const Class& wanted = *shape_.target_type.parameters[captured_.size() + i];
      code.load(declared.kind, slot);
      slot += slots_of(declared.kind);
      cast(code, declared, instantiated);
      // A reference is known to be a subtype of what the target takes.
      if (instantiated.is_primitive() || wanted.is_primitive()) convert(code, instantiated, wanted);
    }
    call_target(code);
    if (method.result->kind != Kind::Void) convert(code, *shape_.target_type.result, *method.result);
    code.return_value(method.result->kind);
    class_.add_method(acc::kPublic, shape_.method_name, method.descriptor, code);
  }

  void write_replacement() {
    constexpr std::string_view kForm = "java/lang/invoke/SerializedLambda";
    CodeWriter code(class_, 16, 1);
    code.with_class(new_, kForm);
    code.emit(dup);
    code.with_class(ldc_w, shape_.caller->name);
    code.push_string(shape_.factory.result->name);
    code.push_string(shape_.method_name);
    code.push_string(shape_.methods[0].descriptor);
    code.emit(bipush, static_cast<unsigned>(shape_.target_kind));
    code.push_string(shape_.target_class->name);
    code.push_string(shape_.target->name());
    code.push_string(shape_.target->descriptor());
    code.push_string(shape_.instantiated.descriptor);
    code.emit(sipush, captured_.size());
    code.with_class(anewarray, core.object->name);
    for (size_t i = 0; i < captured_.size(); ++i) {
      code.emit(dup);
      code.emit(sipush, i);
      code.emit(aload_0);
      access_captured(code, getfield, i);
      if (captured_[i]->is_primitive()) write_boxing(code, captured_[i]->kind);
      code.emit(aastore);
    }
    code.with_member(invokespecial, kForm, "<init>",
                     "(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ILjava/lang/String;"
                     "Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;[Ljava/lang/Object;)V");
    code.return_value(Kind::Reference);
    class_.add_method(kPrivateFinal, "writeReplace", "()Ljava/lang/Object;", code);
  }

  void write_refusal(std::string_view name, std::string_view descriptor) {
    constexpr std::string_view kException = "java/io/NotSerializableException";
    CodeWriter code(class_, 3, 2);
    code.with_class(new_, kException);
    code.emit(dup);
    code.push_string("Non-serializable lambda");
    code.with_member(invokespecial, kException, "<init>", "(Ljava/lang/String;)V");
    code.emit(athrow);
    class_.add_method(kPrivateFinal, name, descriptor, code, kException);
  }

  const LambdaShape& shape_;
  const std::vector<Class*>& captured_ = shape_.factory.parameters;
  std::string name_;
  ClassWriter class_{acc::kFinal | acc::kSuper | acc::kSynthetic, name_};
};

}  // namespace

LambdaClass write_lambda_class(const LambdaShape& shape) { return LambdaWriter(shape).write(); }

}  // namespace ijen
