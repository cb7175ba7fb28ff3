#include "jdk/callers.h"

#include <vector>

#include "jdk/entry.h"
#include "jdk/reflection.h"
#include "runtime/allocation.h"
#include "runtime/class_loader.h"
#include "runtime/exceptions.h"
#include "runtime/mirror.h"
#include "runtime/optimized_code.h"
#include "runtime/stack_trace.h"
#include "runtime/stack_view.h"

namespace ijen {
namespace {

constinit KnownField thread_inherited_context{"java/lang/Thread", "inheritedAccessControlContext"};
constinit KnownClass protection_domain_class{"java/security/ProtectionDomain"};

constexpr std::string_view kContext = "java/security/AccessControlContext";
constinit KnownClass context_class{kContext};
constinit KnownField context_domains{kContext, "context"};
constinit KnownField context_privileged_context{kContext, "privilegedContext"};
constinit KnownField context_is_privileged{kContext, "isPrivileged"};
constinit KnownField context_is_authorized{kContext, "isAuthorized"};

bool is_boot_class(const Class& type, std::string_view name) { return type.name == name && type.loader->is_boot(); }

bool extends_boot_class(const Class& type, std::string_view name) {
  for (const Class* super = type.super; super != nullptr; super = super->super) {
    if (is_boot_class(*super, name)) return true;
  }
  return false;
}

// Frames that only pass a call on, and so are never anyone's caller.
bool is_go_between(const Method& method) {
  return method.has_hint(hint::kLambdaForm) ||
         (is_boot_class(*method.holder, "java/lang/reflect/Method") && method.name() == "invoke") ||
         extends_boot_class(*method.holder, "jdk/internal/reflect/MethodAccessorImpl");
}

Result<Ref> class_context(Thread& thread) {
  std::vector<Class*> classes;
  walk_java_frames(thread, [&](JavaFrame frame) {
    if (frame.method->kind == MethodKind::Bytecode && !is_go_between(*frame.method)) {
      classes.push_back(frame.method->holder);
    }
    return true;
  });
  return new_class_array(thread, classes);
}

Ref latest_user_defined_loader(Thread& thread) {
  Ref loader;
  walk_java_frames(thread, [&](JavaFrame frame) {
    const Class& holder = *frame.method->holder;
    if (!holder.loader->is_privileged() && !holder.is_magic_accessor) loader = holder.loader->java_loader();
    return !loader;
  });
  return loader;
}

// The classes on the stack down to the newest doPrivileged, whose caller stands for everything older.
struct PrivilegeScan {
  std::vector<Class*> classes;  // Each has a protection domain, and no two neighbours share one.
  Ref context;
  bool is_privileged = false;

  void add(Class& type) {
    Ref domain = protection_domain_of(type);
    if (domain && (classes.empty() || protection_domain_of(*classes.back()) != domain)) classes.push_back(&type);
  }

  bool visit(const Frame& frame) {
    if (frame.kind() == FrameKind::Optimized) {
      for (const Scope* scope = frame.site().scope; scope != nullptr; scope = scope->caller) {
        add(*scope->method->holder);
      }
      return true;
    }
    const Method& method = *position_of(frame).method;
    if (!is_privileged_boundary(method)) {
      add(*method.holder);
      return true;
    }
    // executePrivileged(action, context, caller) keeps the last two live until it returns.
    UnoptimizedFrame& locals = UnoptimizedFrame::of(frame.base);
    is_privileged = true;
    context = locals.slot(1).as<Ref>();
    if (auto caller = locals.slot(2).as<Ref>()) add(class_of_mirror(caller));
    return false;
  }
};

Ref inherited_context(Thread& thread) { return thread_inherited_context.get(thread.current_thread); }

}  // namespace

Result<Ref> caller_class(Thread& thread) {
  int depth = 0;
  bool is_sensitive = true;
  Ref caller;
  walk_java_frames(thread, [&](JavaFrame frame) {
    if (depth++ < 2) return is_sensitive = frame.method->has_hint(hint::kCallerSensitive);
    if (!is_go_between(*frame.method)) caller = frame.method->holder->mirror;
    return !caller;
  });
  if (!is_sensitive)
    return throw_new(thread, "java/lang/InternalError", "CallerSensitive annotation expected at frame 1");
  return caller;
}

Result<Ref> stack_access_control_context(Thread& thread) {
  PrivilegeScan scan;
  std::vector<uint64_t> copy;
  StackView(thread).for_each_frame([&](const Frame& frame) { return scan.visit(frame); }, &copy);
  if (scan.classes.empty() && scan.is_privileged && !scan.context) return Ref();  // Only trusted code.

  Root privileged_context(thread, scan.context);
  Root domains(thread);
  if (!scan.classes.empty()) {
    Class* domain_class = TRY(protection_domain_class.load(thread));
    domains = TRY(new_object_array(thread, *domain_class, static_cast<int32_t>(scan.classes.size())));
    for (size_t i = 0; i < scan.classes.size(); ++i) domains->set_element(i, protection_domain_of(*scan.classes[i]));
  }
  Class* type = TRY(context_class.initialized(thread));
  Ref context = TRY(new_instance(thread, *type));
  context_domains.set(context, domains.get());
  context_privileged_context.set(context, privileged_context.get());
  context_is_privileged.set(context, scan.is_privileged);
  context_is_authorized.set(context, true);
  return context;
}

JVM_ENTRY jobject JVM_GetCallerClass(JNIEnv* env) { return enter(env, caller_class); }
JVM_ENTRY jobject JVM_GetClassContext(JNIEnv* env) { return enter(env, class_context); }
JVM_ENTRY jobject JVM_LatestUserDefinedLoader(JNIEnv* env) { return enter(env, latest_user_defined_loader); }
JVM_ENTRY jobject JVM_GetStackAccessControlContext(JNIEnv* env, jclass /*unused*/) {
  return enter(env, stack_access_control_context);
}
JVM_ENTRY jobject JVM_GetInheritedAccessControlContext(JNIEnv* env, jclass /*unused*/) {
  return enter(env, inherited_context);
}

}  // namespace ijen
