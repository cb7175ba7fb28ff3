// The lambda's class is not verified, so the checks here, which are those that LambdaMetafactory documents, are what
// keeps it type-safe.
#include "runtime/lambda_linker.h"

#include "runtime/allocation.h"
#include "runtime/boxes.h"
#include "runtime/class_loader.h"
#include "runtime/class_versions.h"
#include "runtime/constant_pool.h"
#include "runtime/exceptions.h"
#include "runtime/lambda_class.h"
#include "runtime/member_lookup.h"

namespace ijen {
namespace {

constexpr std::string_view kFactory = "java/lang/invoke/LambdaMetafactory";
constexpr uint32_t kSerializable = 1, kMarkers = 2, kBridges = 4;  // altMetafactory's flags.
constexpr int kMaxSlots = 253;                                     // What a method handle to a constructor can take.
// These keep the class far below the format's limits.
constexpr uint32_t kMaxExtras = 32;

bool is_assignable(const Class& from, const Class& to) {
  return &from == &to || (!from.is_primitive() && !to.is_primitive() && from.is_subtype_of(to));
}

bool can_widen(Kind from, Kind to) {
  Value ignored;
  return widen(ignored, from, to);
}

// Each step gives false to leave the site to the library.
class LambdaReader {
 public:
  LambdaReader(Thread& thread, Class& caller, DynamicSite& site, LambdaShape& shape)
      : thread_(thread), caller_(caller), file_(*caller.file), site_(site), shape_(shape) {}

  Result<bool> read(bool has_flags) {
    shape_.caller = &caller_;
    shape_.method_name = site_.name();
    // Our constructor does not call Object's, which registers a finalizer.
    if (site_.name().starts_with('<') || site_.name() == "finalize") return false;
    if (!TRY(load_method_type(thread_, caller_, site_.descriptor(), shape_.factory))) return false;
    shape_.interfaces.push_back(shape_.factory.result);
    if (!TRY(read_type(shape_.methods.emplace_back())) || !TRY(read_target())) return false;
    if (!TRY(read_type(shape_.instantiated)) || (has_flags && !TRY(read_extras()))) return false;
    if (site_.has_more_arguments() || parameter_slots(site_.descriptor()) > kMaxSlots) return false;
    for (const Class* interface : shape_.interfaces) {
      if (!interface->is_interface() || interface->file->attribute("PermittedSubclasses").data() != nullptr)
        return false;
    }
    // The serial form names the declaring class, by rules of the library's for an inherited method.
    if (shape_.is_serializable && shape_.target->holder != shape_.target_class) return false;
    return TRY(target_fits()) && TRY(methods_fit());
  }

 private:
  Result<bool> read_type(MethodType& type) {
    PoolIndex constant = site_.take_argument(Tag::MethodType);
    if (constant == 0 || parameter_slots(file_.class_name(constant)) > kMaxSlots) return false;
    return load_method_type(thread_, caller_, file_.class_name(constant), type);
  }

  bool read_number(uint32_t& number) {
    PoolIndex constant = site_.take_argument(Tag::Integer);
    if (constant != 0) number = file_.number_bits(constant);
    return constant != 0;
  }

  Result<bool> read_extras() {
    uint32_t flags = 0;
    uint32_t markers = 0;
    uint32_t bridges = 0;
    if (!read_number(flags) || ((flags & kMarkers) != 0 && !read_number(markers)) || markers > kMaxExtras) return false;
    shape_.is_serializable = (flags & kSerializable) != 0;
    for (; markers > 0; --markers) {
      PoolIndex marker = site_.take_argument(Tag::Class);
      if (marker == 0) return false;
      shape_.interfaces.push_back(TRY(resolve_class(thread_, caller_, marker)));
    }
    if (((flags & kBridges) != 0 && !read_number(bridges)) || bridges > kMaxExtras) return false;
    for (; bridges > 0; --bridges) {
      MethodType bridge;
      if (!TRY(read_type(bridge))) return false;
      for (const MethodType& earlier : shape_.methods) {
        if (earlier.descriptor == bridge.descriptor) return false;
      }
      shape_.methods.push_back(std::move(bridge));
    }
    return true;
  }

  Result<bool> read_target() {
    static constexpr Bytecode kUses[] = {Bytecode::invokevirtual, Bytecode::invokestatic, Bytecode::invokespecial,
                                         Bytecode::invokespecial, Bytecode::invokeinterface};
    PoolIndex handle = site_.take_argument(Tag::MethodHandle);
    if (handle == 0 || file_.handle_kind(handle) < ReferenceKind::InvokeVirtual) return false;
    const ReferenceKind kind = shape_.target_kind = file_.handle_kind(handle);
    const MemberRef member = file_.member(file_.handle_member(handle));
    Class& named = *TRY(resolve_class(thread_, caller_, member.holder));
    if (named.is_array() ||
        named.is_interface() != (file_.tag(file_.handle_member(handle)) == Tag::InterfaceMethodref)) {
      return false;
    }
    if (member.name.starts_with('<') != (kind == ReferenceKind::NewInvokeSpecial)) return false;
    if (!TRY(load_method_type(thread_, caller_, member.descriptor, shape_.target_type))) return false;

    Bytecode use = kUses[static_cast<int>(kind) - static_cast<int>(ReferenceKind::InvokeVirtual)];
    Result<Method*> resolved = resolve_method(thread_, &caller_, named, member.name, member.descriptor, use);
    if (!resolved.ok()) {
      if (!exception_is(thread_, "java/lang/LinkageError")) return Thrown{};
      take_exception(thread_);
      return false;
    }
    Method& target = *resolved.value();
    shape_.target = &target;
    shape_.target_class = &named;
    if (kind == ReferenceKind::NewInvokeSpecial) {
      shape_.target_type.result = &named;
    } else if (kind != ReferenceKind::InvokeStatic) {
      shape_.target_type.parameters.insert(shape_.target_type.parameters.begin(), &named);
    }
    // The lambda's class is a nestmate of the caller but no subclass of its superclasses.
    if ((target.flags & acc::kProtected) != 0 && target.holder->package != caller_.package) return false;
    if (kind == ReferenceKind::InvokeSpecial)
      return &named == &caller_ && target.is_private() && target.holder == &caller_;
    return !is_signature_polymorphic(target);
  }

  // Whether a value converts by boxing, unboxing, widening or being a subtype already.
  Result<bool> adapts(const Class& from, const Class& to) {
    if (to.is_primitive()) {
      Kind kind = from.is_primitive() ? from.kind : boxed_kind(from);
      return kind != Kind::Reference && can_widen(kind, to.kind);
    }
    if (!from.is_primitive()) return from.is_subtype_of(to);
    return TRY(load_class(thread_, ClassLoader::boot(), box_class_name(from.kind)))->is_subtype_of(to);
  }

  // A result may be cast as well.
  Result<bool> result_adapts(const Class& from, const Class& to) {
    if (to.kind == Kind::Void || from.kind == Kind::Void) return to.kind == Kind::Void;
    if (!from.is_primitive() && (!to.is_primitive() || boxed_kind(from) == Kind::Reference)) return true;
    return adapts(from, to);
  }

  Result<bool> target_fits() {
    const std::vector<Class*>& captured = shape_.factory.parameters;
    const std::vector<Class*>& passed = shape_.instantiated.parameters;
    const std::vector<Class*>& wanted = shape_.target_type.parameters;
    if (captured.size() + passed.size() != wanted.size()) return false;
    const bool has_receiver = !shape_.target->is_static() && shape_.target_kind != ReferenceKind::NewInvokeSpecial;
    for (size_t i = 0; i < wanted.size(); ++i) {
      const bool is_captured = i < captured.size();
      const Class& given = is_captured ? *captured[i] : *passed[i - captured.size()];
      bool fits = i == 0 && has_receiver ? is_assignable(given, *wanted[i])
                  : is_captured          ? &given == wanted[i]
                                         : TRY(adapts(given, *wanted[i]));
      if (!fits) return false;
    }
    return result_adapts(*shape_.target_type.result, *shape_.instantiated.result);
  }

  Result<bool> methods_fit() {
    const MethodType& instantiated = shape_.instantiated;
    for (const MethodType& method : shape_.methods) {
      if (method.parameters.size() != instantiated.parameters.size()) return false;
      for (size_t i = 0; i < method.parameters.size(); ++i) {
        if (!is_assignable(*instantiated.parameters[i], *method.parameters[i])) return false;
      }
      // The library allows conversions here too, which no compiler asks for.
      if (!is_assignable(*instantiated.result, *method.result)) return false;
    }
    return true;
  }

  Thread& thread_;
  Class& caller_;
  const ClassFile& file_;
  DynamicSite& site_;
  LambdaShape& shape_;
};

}  // namespace

Result<Method*> link_lambda(Thread& thread, Class& caller, PoolIndex index) {
  DynamicSite site(*caller.file, index);
  const bool has_flags = site.is_linked_by(kFactory, "altMetafactory", "[Ljava/lang/Object;");
  if (!has_flags &&
      !site.is_linked_by(kFactory, "metafactory",
                         "Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodHandle;Ljava/lang/invoke/MethodType;")) {
    return nullptr;
  }
  if (!can_have_site_class(caller)) return nullptr;
  LambdaShape shape;
  if (!TRY(LambdaReader(thread, caller, site, shape).read(has_flags))) return nullptr;

  LambdaClass written = write_lambda_class(shape);
  Class& type = *TRY(define_site_class(thread, caller, written.name, written.bytes));
  if (written.instance != 0) preset_constant(type, written.instance, TRY(new_instance(thread, type)));
  return type.methods.data();
}

}  // namespace ijen
