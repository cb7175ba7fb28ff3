// The classes that serve all members. Their native methods are in jdk/direct_accessor_natives.cpp.
#include "runtime/direct_accessors.h"

#include "base/jdk_version.h"
#include "base/option_parser.h"
#include "base/text.h"
#include "classfile/class_writer.h"
#include "runtime/boxes.h"
#include "runtime/class_loader.h"
#include "runtime/known.h"

namespace ijen::direct_accessors {
namespace {

using enum Bytecode;

constexpr std::string_view kPrefix = "jdk/internal/reflect/Direct", kUnsafe = "jdk/internal/misc/Unsafe";
constexpr std::string_view kObject = "Ljava/lang/Object;", kClass = "Ljava/lang/Class;";
constexpr uint16_t kClassFlags = acc::kFinal | acc::kSuper | acc::kSynthetic;
constexpr uint16_t kVersionWithoutStackMaps = 49;  // So that -Xverify:all accepts the classes.

constinit KnownClass factory_class{kFactory};
constinit KnownClass method_accessor{kForMethod}, constructor_accessor{kForConstructor};
constinit KnownClass library_method_accessor{"jdk/internal/reflect/DirectMethodHandleAccessor"};
constinit KnownClass library_constructor_accessor{"jdk/internal/reflect/DirectConstructorHandleAccessor"};

std::vector<uint8_t> write_factory() {
  ClassWriter type(kClassFlags, kFactory);
  auto add = [&](std::string_view name, std::string_view parameters, std::string_view result) {
    type.add_hidden_native(acc::kStatic, name, concat('(', parameters, ")Ljdk/internal/reflect/", result, ';'));
  };
  add("newMethodAccessor", "Ljava/lang/reflect/Method;Z", "MethodAccessorImpl");
  add("newConstructorAccessor", "Ljava/lang/reflect/Constructor;", "ConstructorAccessorImpl");
  add("newSerializableConstructorAccessor", "Ljava/lang/Class;Ljava/lang/reflect/Constructor;",
      "ConstructorAccessorImpl");
  add("newFieldAccessor", "Ljava/lang/reflect/Field;Z", "FieldAccessorImpl");
  return type.finish(kVersionWithoutStackMaps);
}

// invoke(...) { var next = delegate != null ? delegate : countCall(); return next == null ? callInVm(...) :
// next.invoke(...); }
std::vector<uint8_t> write_forwarder(std::string_view name, std::string_view base, std::string_view method,
                                     std::string_view descriptor) {
  ClassWriter type(kClassFlags, name, base);
  std::string base_type = concat('L', base, ';');
  type.add_field(0, "delegate", base_type);
  type.add_field(0, "library", base_type);
  type.add_field(0, "member", kObject);
  type.add_field(0, "instantiated", kClass);
  type.add_field(0, "calls", "I");
  type.add_hidden_native(acc::kFinal, "callInVm", descriptor);
  type.add_hidden_native(acc::kFinal, "countCall", concat("()", base_type));

  const int count = parameter_slots(descriptor), delegate = count + 1;
  CodeWriter code(type, count + 1, count + 2);
  auto forward = [&](int receiver, std::string_view holder, std::string_view target) {
    code.load(Kind::Reference, receiver);
    for (int i = 1; i <= count; ++i) code.load(Kind::Reference, i);
    code.with_member(invokevirtual, holder, target, descriptor);
    code.return_value(Kind::Reference);
  };
  code.load(Kind::Reference, 0);
  code.with_member(getfield, name, "delegate", base_type);
  code.store(Kind::Reference, delegate);
  code.load(Kind::Reference, delegate);
  int is_hot = code.branch(ifnonnull);
  code.load(Kind::Reference, 0);
  code.with_member(invokevirtual, name, "countCall", concat("()", base_type));
  code.emit(dup);
  code.store(Kind::Reference, delegate);
  int has_become_hot = code.branch(ifnonnull);
  forward(0, name, "callInVm");
  code.bind(is_hot);
  code.bind(has_become_hot);
  forward(delegate, base, method);
  type.add_method(acc::kPublic, method, descriptor, code);
  return type.finish(kVersionWithoutStackMaps);
}

std::string_view box_word(Kind kind) {
  return kind == Kind::Reference ? "Object" : box_class_name(kind).substr(std::string_view("java/lang/").size());
}

// The library's accessor for a kind sends every conversion to one getter and one setter, which this overrides.
class FieldAccessorWriter {
 public:
  explicit FieldAccessorWriter(Kind kind)
      : kind_(kind),
        name_(for_field(kind)),
        type_(kClassFlags, name_, concat("jdk/internal/reflect/MethodHandle", box_word(kind), "FieldAccessorImpl")),
        value_type_(kind == Kind::Reference ? std::string(kObject) : std::string(1, descriptor_letter(kind))),
        word_(kind == Kind::Int         ? "Int"
              : kind == Kind::Char      ? "Char"
              : kind == Kind::Reference ? ""
                                        : box_word(kind)) {}

  std::vector<uint8_t> write() {
    type_.add_field(0, "offset", "J");
    type_.add_field(0, "staticBase", kObject);
    type_.add_field(0, "holder", kClass);
    type_.add_field(0, "type", kClass);
    type_.add_field(0, "isVolatile", "Z");
    type_.add_field(0, "refusesWrites", "Z");
    type_.add_field(0, "library", kAccessor);
    type_.add_hidden_native(acc::kFinal, "library", concat("()", kAccessor));
    write_access(false);
    write_access(true);
    return type_.finish(kVersionWithoutStackMaps);
  }

 private:
  static constexpr std::string_view kAccessor = "Ljdk/internal/reflect/FieldAccessorImpl;";
  static constexpr int kTarget = 1, kValue = 2, kBase = 4;  // Locals.

  void load_own(CodeWriter& code, std::string_view field, std::string_view type) const {
    code.load(Kind::Reference, 0);
    code.with_member(getfield, name_, field, type);
  }

  int branch_unless_instance(CodeWriter& code, std::string_view class_field, int local) const {
    load_own(code, class_field, kClass);
    code.load(Kind::Reference, local);
    code.with_member(invokevirtual, "java/lang/Class", "isInstance", concat('(', kObject, ")Z"));
    return code.branch(ifeq);
  }

  void call_unsafe(CodeWriter& code, bool is_setter, std::string_view suffix) const {
    code.with_member(invokestatic, kUnsafe, "getUnsafe", concat("()L", kUnsafe, ';'));
    code.load(Kind::Reference, kBase);
    load_own(code, "offset", "J");
    if (is_setter) code.load(kind_, kValue);
    code.with_member(
        invokevirtual, kUnsafe, concat(is_setter ? "put" : "get", word_.empty() ? "Reference" : word_, suffix),
        is_setter ? concat('(', kObject, 'J', value_type_, ")V") : concat('(', kObject, "J)", value_type_));
    code.return_value(is_setter ? Kind::Void : kind_);
  }

  void write_access(bool is_setter) {
    CodeWriter code(type_, 6, kBase + 1);
    std::vector<int> refusals;
    load_own(code, "staticBase", kObject);
    code.emit(dup);
    code.store(Kind::Reference, kBase);
    int is_static = code.branch(ifnonnull);
    refusals.push_back(branch_unless_instance(code, "holder", kTarget));
    code.load(Kind::Reference, kTarget);
    code.store(Kind::Reference, kBase);
    code.bind(is_static);
    if (is_setter) {
      load_own(code, "refusesWrites", "Z");
      refusals.push_back(code.branch(ifne));
    }
    if (is_setter && kind_ == Kind::Reference) {
      code.load(Kind::Reference, kValue);
      int is_null = code.branch(ifnull);
      refusals.push_back(branch_unless_instance(code, "type", kValue));
      code.bind(is_null);
    }
    load_own(code, "isVolatile", "Z");
    int is_volatile = code.branch(ifne);
    call_unsafe(code, is_setter, "");
    code.bind(is_volatile);
    call_unsafe(code, is_setter, "Volatile");

    std::string name = concat(is_setter ? "set" : "get", word_);
    std::string descriptor =
        is_setter ? concat('(', kObject, value_type_, ")V") : concat('(', kObject, ')', value_type_);
    for (int refusal : refusals) code.bind(refusal);
    code.load(Kind::Reference, 0);
    code.with_member(invokevirtual, name_, "library", concat("()", kAccessor));
    code.load(Kind::Reference, kTarget);
    if (is_setter) code.load(kind_, kValue);
    code.with_member(invokevirtual, class_name_of(kAccessor), name, descriptor);
    code.return_value(is_setter ? Kind::Void : kind_);
    type_.add_method(acc::kPublic, name, descriptor, code);
  }

  Kind kind_;
  std::string name_;
  ClassWriter type_;
  std::string value_type_;
  std::string_view word_;  // As in getInt; empty for a reference.
};

// The call of the member, or the last construction of an exception.
int position_in(const Method& accessor, bool is_wrapping) {
  Bytes code = accessor.code().bytes();
  int found = 0;
  for (int bci = 0; bci < static_cast<int>(code.size()); bci = Instruction(code, bci).next_bci()) {
    Instruction instruction(code, bci);
    if (!is_invoke(instruction.raw_bytecode())) continue;
    std::string_view name = accessor.holder->file->member(instruction.pool_index()).name;
    if (name == (is_wrapping ? "<init>" : "invokeImpl")) found = bci;
  }
  return found;
}

}  // namespace

std::string for_field(Kind kind) { return concat(kPrefix, box_word(kind), "FieldAccessor"); }

bool write_class(std::string_view name, std::vector<uint8_t>& out) {
  if (!jdk_version.reflects_through_handles() || !name.starts_with(kPrefix)) return false;
  out.clear();
  if (name == kFactory) out = write_factory();
  if (name == kForMethod) out = write_forwarder(name, kMethodBase, "invoke", kInvokeType);
  if (name == kForConstructor) out = write_forwarder(name, kConstructorBase, "newInstance", kNewInstanceType);
  for (char letter : std::string_view("ZBCSIFJDL")) {
    if (Kind kind = kind_of({&letter, 1}); name == for_field(kind)) out = FieldAccessorWriter(kind).write();
  }
  return !out.empty();
}

bool is_library_factory(const Class& type) { return type.name == kLibraryFactory && type.loader->is_boot(); }

Result<Method*> replace_factory_method(Thread& thread, Method& method) {
  if (!is_library_factory(*method.holder) || find_property(options, "jdk.reflect.useNativeAccessorOnly") != nullptr) {
    return &method;
  }
  Method* own = TRY(factory_class.load(thread))->declared_method(method.name(), method.descriptor());
  if (own == nullptr) return &method;
  // For as_in_library, which cannot load them.
  if (method.name() == "newMethodAccessor") TRY(library_method_accessor.load(thread));
  if (method.name().ends_with("ConstructorAccessor")) TRY(library_constructor_accessor.load(thread));
  return own;
}

JavaFrame as_in_library(JavaFrame frame, bool is_newest) {
  const Class& holder = *frame.method->holder;
  if (!holder.name.starts_with(kPrefix) || frame.method->kind != MethodKind::Bytecode) return frame;
  Class* library = &holder == method_accessor.if_loaded()        ? library_method_accessor.if_loaded()
                   : &holder == constructor_accessor.if_loaded() ? library_constructor_accessor.if_loaded()
                                                                 : nullptr;
  if (library == nullptr) return frame;
  Method* shown = library->declared_method(frame.method->name(), frame.method->descriptor());
  return {shown, position_in(*shown, is_newest)};
}

}  // namespace ijen::direct_accessors
