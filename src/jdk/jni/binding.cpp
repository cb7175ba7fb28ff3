#include "jdk/jni/binding.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdio>

#include "base/jdk_version.h"
#include "base/options.h"
#include "base/text.h"
#include "jdk/builtins.h"
#include "jdk/jni/functions.h"
#include "jdk/jni/native_call.h"
#include "jdk/jvmti/agents.h"
#include "jdk/tools/tools.h"
#include "runtime/calls.h"
#include "runtime/class_loader.h"
#include "runtime/member_lookup.h"
#include "runtime/strings.h"

namespace ijen {
namespace {

constinit KnownMethod find_native{"java/lang/ClassLoader", "findNative",
                                  "(Ljava/lang/ClassLoader;Ljava/lang/String;)J"};
constinit KnownMethod find_permitted_native{
    "java/lang/ClassLoader", "findNative",
    "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J"};

void* java_library = nullptr;

NativeHandler find_builtin(const Method& method) {
  if (!method.holder->loader->is_boot()) return nullptr;
  // A row without a name is for every native method of its class.
  std::string_view holder = method.holder->name, name = method.name();
  for (auto table :
       {object_builtins, thread_builtins, unsafe_builtins, system_builtins, reflection_builtins, method_handle_builtins,
        stack_builtins, stack_walker_builtins, memory_builtins, class_source_builtins, foreign_builtins,
        direct_accessor_builtins, virtual_thread_builtins, thread_snapshot_builtins, tools::counter_builtins}) {
    for (const Builtin& entry : table()) {
      if ((entry.name != name && !entry.name.empty()) || entry.holder != holder) continue;
      if (entry.descriptor.empty() || entry.descriptor == method.descriptor()) return entry.handler;
    }
  }
  return nullptr;
}

// JNI specification, "Resolving Native Method Names". False for a name whose mangled form could be another's.
bool append_mangled(std::string& symbol, std::string_view text) {
  bool after_underscore = true;
  for (size_t i = 0; i < text.size();) {
    auto take = [&] { return static_cast<uint8_t>(text[i++]); };
    unsigned unit = take();
    if (unit >= 0x80) {
      bool has_three_bytes = unit >= 0xE0;
      unit = (unit & 0x1F) << 6 | (take() & 0x3F);
      if (has_three_bytes) unit = unit << 6 | (take() & 0x3F);
    }
    if (after_underscore && unit >= '0' && unit <= '3') return false;
    after_underscore = unit == '/';
    if ((unit >= '0' && unit <= '9') || ((unit | 0x20) >= 'a' && (unit | 0x20) <= 'z')) {
      symbol += static_cast<char>(unit);
    } else if (unit == '/' || unit == '_' || unit == ';' || unit == '[') {
      symbol += unit == '/' ? "_" : unit == '_' ? "_1" : unit == ';' ? "_2" : "_3";
    } else {
      symbol += "_0";
      for (int shift = 12; shift >= 0; shift -= 4) symbol += "0123456789abcdef"[unit >> shift & 15];
    }
  }
  return true;
}

// The short name and the long one; none if the method cannot be named.
std::vector<std::string> symbols_of(const Method& method) {
  std::string symbol = "Java_";
  if (!append_mangled(symbol, method.holder->name) || !append_mangled(symbol += '_', method.name())) return {};
  std::vector<std::string> symbols{symbol};
  std::string_view descriptor = method.descriptor();
  std::string_view parameters = descriptor.substr(1, descriptor.size() - return_type(descriptor).size() - 2);
  if (append_mangled(symbol += "__", parameters)) symbols.push_back(symbol);
  return symbols;
}

Result<Value> ask_loader(Thread& thread, Method& method, std::string_view symbol) {
  Root loader(thread, method.holder->loader->java_loader());
  Root entry(thread, TRY(new_string(thread, symbol)));
  if (!jdk_version.checks_native_access_for_jni()) return call_method(thread, find_native, loader, entry);
  Root name(thread, TRY(new_string(thread, method.name())));
  return call_method(thread, find_permitted_native, loader, Handle(&method.holder->mirror), entry, name);
}

Result<void*> find_function(Thread& thread, Method& method) {
  std::vector<std::string> symbols = symbols_of(method);
  if (const Method* wrapper = wrapper_of_native(method))
    std::ranges::copy(symbols_of(*wrapper), back_inserter(symbols));
  ClassLoader& loader = *method.holder->loader;
  for (const std::string& symbol : symbols) {
    if (void* function = loader.is_boot() ? find_in_java_library(symbol.c_str()) : nullptr) return function;
  }
  for (const std::string& symbol : symbols) {
    if (void* function = TRY(ask_loader(thread, method, symbol)).as<void*>()) return function;
  }
  for (const std::string& symbol : symbols) {
    if (void* function = find_in_agents(symbol.c_str())) return function;
  }
  return throw_new(thread, "java/lang/UnsatisfiedLinkError", concat('\'', method.source_signature(), '\''));
}

void set_handler(Method& method, NativeHandler handler) {
  __atomic_store_n(&method.native_handler, handler, __ATOMIC_RELEASE);
}

// A null function unbinds the method. The next call links it again, and finds what is stored here.
void rebind(Method& method, void* function) {
  set_handler(method, link_native);
  prepare_native_call(method, function);
}

Result<bool> register_one(Thread& thread, Class& type, const JNINativeMethod& entry) {
  Method* method = type.file != nullptr ? find_method(type, entry.name, entry.signature) : nullptr;
  if (method == nullptr) {
    return throw_new(
        thread, "java/lang/NoSuchMethodError",
        concat("Method '", type.java_name(), '.', entry.name, entry.signature, "' name or signature does not match"));
  }
  if (Method* wrapped = method->kind == MethodKind::Bytecode ? native_wrapped_by(*method) : nullptr) method = wrapped;
  if (method->kind != MethodKind::Native) {
    return throw_new(thread, "java/lang/NoSuchMethodError",
                     concat("Method '", method->source_signature(), "' is not declared as native"));
  }
  rebind(*method, entry.fnPtr);
  return true;
}

jint register_natives(JNIEnv* env, jclass mirror, const JNINativeMethod* entries, jint count) {
  return in_java<jint>(env, [&](Thread& thread) {
    for (jint i = 0; i < count; ++i) {
      if (!register_one(thread, class_of_mirror(mirror), entries[i]).ok()) return JNI_ERR;
    }
    return JNI_OK;
  });
}

jint unregister_natives(JNIEnv* env, jclass mirror) {
  return in_vm<jint>(env, [&](Thread& /*thread*/) {
    for (Method& method : class_of_mirror(mirror).methods) {
      if (method.kind == MethodKind::Native && bound_function(method) != nullptr) rebind(method, nullptr);
    }
    return JNI_OK;
  });
}

}  // namespace

std::string load_java_library() {
  java_library = dlopen((options.java_home + "/lib/libjava.so").c_str(), RTLD_LAZY);
  return java_library != nullptr ? "" : dlerror();
}

void* find_in_java_library(const char* symbol) { return dlsym(java_library, symbol); }

Result<Value> call_jni_function(Thread& thread, Method& method, Arguments arguments) {
  void* function = bound_function(method);
  if (function == nullptr) function = TRY(find_function(thread, method));
  return prepare_native_call(method, function)(thread, method, arguments);
}

Result<Value> link_native(Thread& thread, Method& method, Arguments arguments) {
  const Method* wrapper = wrapper_of_native(method);
  NativeHandler handler = find_builtin(wrapper != nullptr ? *wrapper : method);
  if (handler == nullptr) {
    void* function = bound_function(method);
    handler = prepare_native_call(method, function != nullptr ? function : TRY(find_function(thread, method)));
    if (options.log_jni) std::printf("[jni] linked %s\n", method.qualified_name().c_str());
  }
  set_handler(method, handler);
  return handler(thread, method, arguments);
}

void add_binding_functions(JniFunctions& table) {
  table.RegisterNatives = register_natives;
  table.UnregisterNatives = unregister_natives;
}

}  // namespace ijen
