// Agents that change classes: the load hook, redefinition, retransformation, and prefixes for native methods.
#include <cstdlib>

#include "base/text.h"
#include "jdk/jvmti/agents.h"
#include "jdk/jvmti/environment.h"
#include "runtime/calls.h"
#include "runtime/class_hooks.h"
#include "runtime/class_versions.h"
#include "runtime/mirror.h"
#include "runtime/module.h"
#include "runtime/redefinition.h"

namespace ijen::jvmti {
namespace {

constinit KnownMethod let_module_read_agents{"jdk/internal/module/Modules", "transformedByAgent",
                                             "(Ljava/lang/Module;)V"};

// Passes a class file from one environment's hook to the next.
class Transformation {
 public:
  Transformation(Thread& thread, ClassLoader& loader, const ClassDefinition& definition, Class* redefined)
      : thread_(thread), loader_(loader), definition_(definition), redefined_(redefined) {}

  // Those that cannot retransform come first, and a retransformation starts from what they made.
  RewrittenClass run(bool is_retransformation) {
    RewrittenClass result;
    if (!is_retransformation) offer_to_each(false);
    std::vector<uint8_t> before = rewritten_;
    if (offer_to_each(true)) {
      Bytes given = before.empty() ? definition_.bytes : before;
      result.before_retransformers.assign(given.begin(), given.end());
    }
    result.bytes = std::move(rewritten_);
    return result;
  }

 private:
  bool offer_to_each(bool can_retransform) {
    bool has_changed = false;
    for (Environment* each = Environment::first(); each != nullptr; each = each->next) {
      if ((each->capabilities.can_retransform_classes != 0) == can_retransform) has_changed |= offer_to(*each);
    }
    return has_changed;
  }

  bool offer_to(Environment& environment) {
    jvmtiEventClassFileLoadHook hook = environment.callbacks.ClassFileLoadHook;
    if (hook == nullptr || !environment.wants(JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, thread_)) return false;
    NativeCall call(thread_);
    jobject mirror = new_local_reference(thread_, redefined_ != nullptr ? redefined_->mirror : Ref());
    jobject loader = new_local_reference(thread_, loader_.java_loader());
    jobject domain = new_local_reference(thread_, definition_.protection_domain.get());
    std::string name(definition_.name);
    Bytes bytes = rewritten_.empty() ? definition_.bytes : rewritten_;
    jint size = 0;
    unsigned char* result = nullptr;
    SafeRegion region(thread_);
    hook(&environment.env, &thread_.jni->env, static_cast<jclass>(mirror), loader,
         name.empty() ? nullptr : name.c_str(), domain, static_cast<jint>(bytes.size()), bytes.data(), &size, &result);
    if (result == nullptr) return false;
    rewritten_.assign(result, result + std::max(size, 0));
    // An empty answer must fail in the parser, not pass for no answer.
    if (rewritten_.empty()) rewritten_.push_back(0);
    std::free(result);
    return true;
  }

  Thread& thread_;
  ClassLoader& loader_;
  const ClassDefinition& definition_;
  Class* redefined_;
  std::vector<uint8_t> rewritten_;
};

// Rewritten code calls the agent's classes, which are on the class path or the boot path.
void open_way_to_agents(Thread& thread, Module& module) {
  Module& of_boot_path = ClassLoader::boot().unnamed_module();
  if (!module.is_named() || module.reads.contains(of_boot_path)) return;
  add_reads(module, of_boot_path);  // First, since the call loads classes, which may be rewritten too.
  NativeCall call(thread);
  static_cast<void>(call_method(thread, let_module_read_agents, Root(thread, module.java_module())));
}

RewrittenClass rewrite_new_class(Thread& thread, Module& module, const ClassDefinition& definition) {
  RewrittenClass result = Transformation(thread, *module.loader, definition, nullptr).run(false);
  if (!result.bytes.empty()) open_way_to_agents(thread, module);
  return result;
}

jvmtiError error_code(RedefinitionError error) {
  using enum RedefinitionError;
  switch (error) {
    case None: return JVMTI_ERROR_NONE;
    case Unmodifiable: return JVMTI_ERROR_UNMODIFIABLE_CLASS;
    case OutOfMemory: return JVMTI_ERROR_OUT_OF_MEMORY;
    case Format: return JVMTI_ERROR_INVALID_CLASS_FORMAT;
    case Version: return JVMTI_ERROR_UNSUPPORTED_VERSION;
    case Name: return JVMTI_ERROR_NAMES_DONT_MATCH;
    case Hierarchy: return JVMTI_ERROR_UNSUPPORTED_REDEFINITION_HIERARCHY_CHANGED;
    case ClassModifiers: return JVMTI_ERROR_UNSUPPORTED_REDEFINITION_CLASS_MODIFIERS_CHANGED;
    case Relations: return JVMTI_ERROR_UNSUPPORTED_REDEFINITION_CLASS_ATTRIBUTE_CHANGED;
    case Fields: return JVMTI_ERROR_UNSUPPORTED_REDEFINITION_SCHEMA_CHANGED;
    case MethodAdded: return JVMTI_ERROR_UNSUPPORTED_REDEFINITION_METHOD_ADDED;
    case MethodDeleted: return JVMTI_ERROR_UNSUPPORTED_REDEFINITION_METHOD_DELETED;
    case MethodModifiers: return JVMTI_ERROR_UNSUPPORTED_REDEFINITION_METHOD_MODIFIERS_CHANGED;
    case Verification: return JVMTI_ERROR_FAILS_VERIFICATION;
  }
  return JVMTI_ERROR_INTERNAL;
}

// A definition without bytes is a retransformation.
jvmtiError replace_classes(Thread& thread, std::span<const jvmtiClassDefinition> given) {
  std::vector<Redefinition> redefinitions;
  for (const jvmtiClassDefinition& each : given) {
    Class* type = class_if_valid(each.klass);
    if (type == nullptr) return JVMTI_ERROR_INVALID_CLASS;
    if (!is_modifiable(*type)) return JVMTI_ERROR_UNMODIFIABLE_CLASS;
    redefinitions.push_back({type, Bytes(each.class_bytes, std::max(each.class_byte_count, 0))});
  }
  std::vector<std::vector<uint8_t>> initial(given.size());
  std::vector<RewrittenClass> rewritten(given.size());
  for (size_t i = 0; i < given.size(); ++i) {
    auto& [type, bytes] = redefinitions[i];
    bool is_retransformation = bytes.data() == nullptr;
    if (is_retransformation) bytes = initial[i] = initial_class_file(*type);
    Root domain(thread, protection_domain_of(*type));
    ClassDefinition definition{.name = type->name, .bytes = bytes, .protection_domain = domain};
    rewritten[i] = Transformation(thread, *type->loader, definition, type).run(is_retransformation);
    if (!rewritten[i].bytes.empty()) bytes = rewritten[i].bytes;
    open_way_to_agents(thread, type->module());
  }
  RedefinitionError error = redefine_classes(thread, redefinitions);
  for (size_t i = 0; i < given.size() && error == RedefinitionError::None; ++i) {
    set_initial_class_file(*redefinitions[i].type, rewritten[i].before_retransformers);
  }
  return error_code(error);
}

jvmtiError redefine(jvmtiEnv* env, jint count, const jvmtiClassDefinition* definitions) {
  if (Environment::of(env).capabilities.can_redefine_classes == 0) return JVMTI_ERROR_MUST_POSSESS_CAPABILITY;
  if (count < 0) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
  if (definitions == nullptr) return JVMTI_ERROR_NULL_POINTER;
  std::span given(definitions, count);
  for (const jvmtiClassDefinition& each : given) {
    if (each.class_bytes == nullptr) return JVMTI_ERROR_NULL_POINTER;
  }
  return in_started_vm([&](Thread& thread) { return replace_classes(thread, given); });
}

jvmtiError retransform(jvmtiEnv* env, jint count, const jclass* classes) {
  if (Environment::of(env).capabilities.can_retransform_classes == 0) return JVMTI_ERROR_MUST_POSSESS_CAPABILITY;
  if (count < 0) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
  if (classes == nullptr) return JVMTI_ERROR_NULL_POINTER;
  std::vector<jvmtiClassDefinition> given;
  for (jclass mirror : std::span(classes, count)) given.push_back({mirror, 0, nullptr});
  return in_started_vm([&](Thread& thread) { return replace_classes(thread, given); });
}

jvmtiError set_prefixes(jvmtiEnv* env, jint count, char** prefixes) {
  Environment& environment = Environment::of(env);
  if (environment.capabilities.can_set_native_method_prefix == 0) return JVMTI_ERROR_MUST_POSSESS_CAPABILITY;
  if (count < 0) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
  if (count > 0 && prefixes == nullptr) return JVMTI_ERROR_NULL_POINTER;
  MutexLock lock(state_mutex);
  environment.native_prefixes.assign(prefixes, prefixes + count);
  return JVMTI_ERROR_NONE;
}

// In the order in which transformers apply them.
std::vector<std::string> all_prefixes() {
  std::vector<std::string> prefixes;
  MutexLock lock(state_mutex);
  for (const Environment* each = Environment::first(); each != nullptr; each = each->next) {
    prefixes.insert(prefixes.end(), each->native_prefixes.begin(), each->native_prefixes.end());
  }
  return prefixes;
}

}  // namespace

void set_load_hook(bool is_wanted) { class_hooks.rewrite = is_wanted ? rewrite_new_class : nullptr; }

void add_transformation_functions(Functions& table) {
  table.RedefineClasses = redefine;
  table.RetransformClasses = retransform;
  table.SetNativeMethodPrefixes = set_prefixes;
  table.SetNativeMethodPrefix = [](jvmtiEnv* env, const char* prefix) {
    return set_prefixes(env, prefix != nullptr ? 1 : 0, const_cast<char**>(&prefix));
  };
}

}  // namespace ijen::jvmti

namespace ijen {

Method* wrapper_of_native(const Method& native) {
  if (jvmti::Environment::first() == nullptr) return nullptr;
  std::string_view name = native.name();
  for (std::vector<std::string> prefixes = jvmti::all_prefixes(); !prefixes.empty(); prefixes.pop_back()) {
    if (name.starts_with(prefixes.back())) name.remove_prefix(prefixes.back().size());
  }
  Method* wrapper = native.holder->declared_method(name, native.descriptor());
  return wrapper != nullptr && wrapper->kind == MethodKind::Bytecode ? wrapper : nullptr;
}

Method* native_wrapped_by(const Method& wrapper) {
  for (Method& method : wrapper.holder->methods) {
    if (method.kind == MethodKind::Native && wrapper_of_native(method) == &wrapper) return &method;
  }
  return nullptr;
}

}  // namespace ijen
