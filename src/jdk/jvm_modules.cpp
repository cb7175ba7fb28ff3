// The JVM_* functions for modules and packages. The library has checked their arguments against its own records.
#include <vector>

#include "base/text.h"
#include "jdk/native_interface.h"
#include "runtime/allocation.h"
#include "runtime/class_loader.h"
#include "runtime/exceptions.h"
#include "runtime/known.h"
#include "runtime/module.h"
#include "runtime/strings.h"

namespace ijen {
namespace {

void change_exports(JNIEnv* env, jobject from, jstring package_name, FunctionRef<void(Package&)> change) {
  in_vm<void>(env, [&](Thread& thread) -> Result<void> {
    Module& module = Module::of(ref_of(from));
    if (!module.is_named() || module.is_open) return {};
    std::string name = replaced(to_utf8(ref_of(package_name)), '.', '/');
    Package* package = module.loader->find_package(name);
    if (package == nullptr || package->module != &module) {
      return throw_new(thread, "java/lang/IllegalArgumentException",
                       concat("Package ", name, " not found in from_module ", module.name));
    }
    change(*package);
    return {};
  });
}

}  // namespace

JVM_ENTRY void JVM_DefineModule(JNIEnv* env, jobject module, jboolean is_open, jstring version, jstring location,
                                jobjectArray packages) {
  in_vm<void>(env, [&](Thread& thread) {
    return define_module(thread, handle_of(module), is_open != 0, handle_of(version), handle_of(location),
                         handle_of(packages));
  });
}

JVM_ENTRY void JVM_SetBootLoaderUnnamedModule(JNIEnv* env, jobject module) {
  in_vm<void>(env, [&](Thread&) { set_boot_unnamed_module(ref_of(module)); });
}

// A null `read` stands for every unnamed module.
JVM_ENTRY void JVM_AddReadsModule(JNIEnv* env, jobject reader, jobject read) {
  in_vm<void>(env, [&](Thread&) {
    Module& module = Module::of(ref_of(reader));
    if (read == nullptr) {
      module.reads_all_unnamed = true;
    } else {
      add_reads(module, Module::of(ref_of(read)));
    }
  });
}

JVM_ENTRY void JVM_AddModuleExports(JNIEnv* env, jobject from, jstring package_name, jobject to) {
  change_exports(env, from, package_name,
                 [&](Package& package) { add_qualified_export(package, Module::of(ref_of(to))); });
}

JVM_ENTRY void JVM_AddModuleExportsToAll(JNIEnv* env, jobject from, jstring package_name) {
  change_exports(env, from, package_name, [](Package& package) { package.exported_to_all = true; });
}

JVM_ENTRY void JVM_AddModuleExportsToAllUnnamed(JNIEnv* env, jobject from, jstring package_name) {
  change_exports(env, from, package_name, [](Package& package) { package.exported_to_unnamed = true; });
}

// Where the boot loader found the package, if it has loaded a class of it.
JVM_ENTRY jstring JVM_GetSystemPackage(JNIEnv* env, jstring name) {
  return in_vm<jstring>(env, [&](Thread& thread) -> Result<Ref> {
    Package* package = ClassLoader::boot().find_package(to_utf8(ref_of(name)));
    if (package == nullptr || !package->has_classes) return Ref();
    return new_string(thread, package->module->is_named() ? package->module->location : package->source);
  });
}

JVM_ENTRY jobjectArray JVM_GetSystemPackages(JNIEnv* env) {
  return in_vm<jobjectArray>(env, [&](Thread& thread) -> Result<Ref> {
    std::vector<std::string_view> names;
    ClassLoader::boot().for_each_package([&](Package& package) {
      if (package.has_classes && !package.name.empty()) names.push_back(package.name);
    });
    Root array(thread, TRY(new_object_array(thread, *core.string, static_cast<int32_t>(names.size()))));
    for (size_t i = 0; i < names.size(); ++i) {
      Ref name = TRY(new_string(thread, names[i]));
      array->set_element(i, name);
    }
    return array.get();
  });
}

}  // namespace ijen
