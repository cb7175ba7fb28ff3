#pragma once

#include <atomic>
#include <string>
#include <string_view>

#include "runtime/class.h"
#include "runtime/value.h"

namespace ijen {

class FeedbackVector;
class Method;
struct LinkedSite;

// Runs a native method, in the VM, with the method's frame on the stack. The method's lock, if any, is held.
using NativeHandler = Result<Value> (*)(Thread&, Method&, Arguments);

enum class MethodKind : uint8_t {
  Bytecode,
  Native,
  Abstract,
  // The rest are made by the VM, one for each descriptor. They have no frame: they pick a method and jump to it.
  InvokeBasic,   // To the receiver's form.vmentry.
  LinkToStatic,  // These four go to the MemberName in the last argument.
  LinkToSpecial,
  LinkToVirtual,
  LinkToInterface,
  LinkedSite,  // To site->target, with site->appendix as one more argument.
  Reflective,  // To site->target; see reflective_sites.h.
};

// What the library linked an invokedynamic instruction, or a call of a signature-polymorphic method, to.
struct LinkedSite {
  Method* target;
  Ref* appendix;  // A root, or null if the target takes none.
};

class Method {
 public:
  static constexpr uint16_t kNoVtableIndex = 0xFFFF;

  // Every call goes through this: the interpreter, baseline code, optimized code or a stub.
  std::atomic<const uint8_t*> entry{nullptr};
  union {
    const uint8_t* code_body = nullptr;  // Bytecode: free of subroutines once the class is linked.
    NativeHandler native_handler;
    LinkedSite* site;
  };
  Low<Class> holder;
  Low<FeedbackVector> feedback;  // Null until the method warms up; it also holds the method's compiled code.
  int32_t budget = 0;            // Calls and loop iterations left before the tiering policy looks again.
  uint16_t flags = 0;
  uint16_t hints = 0;
  uint16_t index = 0;  // In holder->methods.
  uint16_t vtable_index = kNoVtableIndex;
  uint16_t argument_slots = 0;  // With the receiver.
  MethodKind kind = MethodKind::Bytecode;
  Kind result = Kind::Void;
  bool is_overridden = false;                  // By a method of a linked class; changed only inside change_hierarchy.
  uint8_t intrinsic = 0;                       // For the optimizer's use.
  uint8_t saved_code_tries = 0;                // How often to ask the start-up cache for code before warming up.
  Low<const char> made_name, made_descriptor;  // Of a method that the VM made, each ending with a zero byte.
  uint32_t hash = 0;                           // member_hash of a declared method.
  struct Versions {                            // Low addresses, zero until a redefinition; see class_versions.h.
    uint32_t origin, successor;
  };
  union {
    void* native_code = nullptr;  // Native: how to call its JNI function, once bound.
    Versions versions;            // Bytecode.
  };

  // The version of the holder whose file and pool the bytecode's constants are in.
  Class& origin() const {
    return kind == MethodKind::Bytecode && versions.origin != 0 ? *from_low_address<Class>(versions.origin) : *holder;
  }
  Method* successor() const {
    return kind == MethodKind::Bytecode ? from_low_address<Method>(versions.successor) : nullptr;
  }
  bool is_replaced() const { return successor() != nullptr; }
  // The method whose code a call of this one runs.
  Method& current() {
    Method* method = this;
    while (method->is_replaced()) method = method->successor();
    return *method;
  }

  std::string_view name() const;
  std::string_view descriptor() const;
  const MemberInfo& member_info() const { return holder->file->methods()[index]; }
  Code code() const { return Code(code_body); }
  std::string qualified_name() const;    // "p.C.m", for logs and filters.
  std::string source_signature() const;  // "int p.C.m(long)", for messages.

  bool is_static() const { return (flags & acc::kStatic) != 0; }
  bool is_private() const { return (flags & acc::kPrivate) != 0; }
  bool is_final() const { return (flags & acc::kFinal) != 0; }
  bool is_abstract() const { return (flags & acc::kAbstract) != 0; }
  bool is_synchronized() const { return (flags & acc::kSynchronized) != 0; }
  bool has_hint(uint16_t hint_bit) const { return (hints & hint_bit) != 0; }
  // Whether a virtual or interface call of this method depends on the receiver's class: through the vtable if it
  // has an index, else through the receiver's selector table.
  bool needs_dispatch() const {
    return vtable_index != kNoVtableIndex || (holder->is_interface() && !is_static() && !is_private());
  }
};

// "int p.C.m(long)" for a method that need not exist. `holder` is a Java name, or empty.
std::string source_signature(std::string_view holder, std::string_view name, std::string_view descriptor);

}  // namespace ijen
