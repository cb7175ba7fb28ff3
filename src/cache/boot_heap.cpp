#include "cache/boot_heap.h"

#include <algorithm>

#include "base/check.h"
#include "base/hash.h"
#include "base/options.h"
#include "cache/identity.h"
#include "cache/module_tables.h"
#include "runtime/calls.h"
#include "runtime/class_loader.h"

namespace ijen::cache {
namespace {

constexpr std::string_view kBuiltinLoader = "jdk/internal/loader/BuiltinClassLoader";
constexpr std::string_view kReadyLoaders = "jdk/internal/loader/ArchivedClassLoaders";
constexpr std::string_view kReadyLayer = "jdk/internal/module/ArchivedBootLayer";
constexpr std::string_view kBootstrap = "jdk/internal/module/ModuleBootstrap";

constinit KnownClass ready_loaders_class{kReadyLoaders}, ready_layer_class{kReadyLayer};
constinit KnownField ready_loaders{kReadyLoaders, "archivedClassLoaders"};
constinit KnownField ready_layer{kReadyLayer, "archivedBootLayer"};
constinit KnownField boot_layer{"java/lang/System", "bootLayer"};

// The properties that options for modules become.
constexpr std::string_view kRootProperties[] = {"jdk.module.main", "jdk.module.addmods."};
constexpr std::string_view kEdgeProperties[] = {"jdk.module.addreads.", "jdk.module.addexports.",
                                                "jdk.module.addopens.", "jdk.module.enable.native.access.",
                                                "jdk.module.illegal.native.access"};

// What the library sets up again, and the VM's own pointers.
constexpr struct {
  std::string_view holder, name;
} kLeftOutFields[] = {{kBuiltinLoader, "ucp"},
                      {"java/lang/ClassLoader", "classLoaderValueMap"},
                      {"java/lang/ClassLoader", "vmLoader"},
                      {"java/lang/Module", "vmModule"}};

Class* loaded(std::string_view name) { return KnownClass(name).if_loaded(); }

// They look for the ready ones as they start.
bool have_loaders_started() {
  Class* type = ready_loaders_class.if_loaded();
  return type != nullptr && type->is_initialized();
}
constexpr std::string_view kNeededEarly = "the class loaders were needed before it";

// The return types of these steps differ between JDKs.
Result<void> call_step(Thread& thread, std::string_view name, Handle argument) {
  std::span<Method> methods = loaded(kBootstrap)->methods;
  auto step = std::ranges::find_if(methods, [&](const Method& method) {
    return method.name() == name && method.descriptor().find(';') == method.descriptor().rfind(';');
  });
  IJEN_CHECK(step != methods.end());
  TRY(call_method(thread, *step, argument));
  return {};
}

}  // namespace

BootHeap::BootHeap(const Image& image) : image_(image), roots_key_(library_identity()) {
  uint64_t edges = 0;
  for (const auto& property : options.properties) {
    const std::string &name = property.first, &value = property.second;
    if (!name.starts_with("jdk.module.") && !name.starts_with("jdk.system.module.")) continue;
    auto is_among = [&](std::span<const std::string_view> prefixes) {
      return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
    };
    if (is_among(kRootProperties)) {
      has_roots_ = true;
      roots_key_ = hash_text(value, hash_text(name, roots_key_));
    } else if (is_among(kEdgeProperties)) {
      edges = hash_text(value, hash_text(name, edges));
    } else {
      obstacle_ = "an option finds, limits, patches or traces modules";
    }
  }
  options_key_ = roots_key_ ^ edges;
  if (!options.boot_class_path_append.empty()) obstacle_ = "the boot class path is extended";
  // The library asserts that a ready graph comes with no options at all.
  auto is_for_library = [](const AssertionDirective& directive) { return directive.name.starts_with("jdk"); };
  if (options.system_assertions || std::ranges::any_of(options.assertion_directives, is_for_library))
    obstacle_ = "the library's assertions are on";
}

std::string_view BootHeap::problem() const {
  return obstacle_.empty() ? "the image has none for this JDK and these modules" : obstacle_;
}

Result<void> BootHeap::restore(Thread& thread) {
  const ImageFooter& footer = image_.footer();
  if (have_loaders_started()) obstacle_ = kNeededEarly;
  if (!obstacle_.empty() || (footer.boot_key != roots_key_ && footer.boot_key != options_key_)) return {};

  RecordReader tables(image_.bytes(footer.boot_tables));
  GraphReader graph;
  TRY(graph.prepare(thread, tables));
  if (have_loaders_started()) {
    obstacle_ = kNeededEarly;
    return {};
  }
  Ref loaders_holder = TRY(ready_loaders_class.initialized(thread))->mirror;
  Ref layer_holder = TRY(ready_layer_class.initialized(thread))->mirror;
  if (!graph.place(image_, footer.boot_objects)) return {};
  ready_loaders.set(loaders_holder, graph.object_at(tables.number()));
  ready_layer.set(layer_holder, graph.object_at(tables.number()));
  define_modules(graph, tables);
  is_restored_ = true;
  return graph.initialize_classes(thread);
}

Result<void> BootHeap::apply_options(Thread& thread) const {
  Root layer(thread, boot_layer.get(loaded("java/lang/System")->mirror));
  if (has_roots_) {
    // Reading the option also takes it out of the system properties.
    static constinit KnownMethod read_added_modules{kBootstrap, "addModules", "()Ljava/util/Set;"};
    TRY(call_method(thread, read_added_modules));
    Root configuration(thread, KnownField("java/lang/ModuleLayer", "cf").get(layer.get()));
    TRY(call_step(thread, "checkIncubatingStatus", configuration));
  }
  if (options_key_ == roots_key_) return {};
  for (std::string_view step : {"addExtraReads", "addExtraExportsAndOpens", "addEnableNativeAccess"})
    TRY(call_step(thread, step, layer));
  return {};
}

Result<void> BootHeap::capture(Thread& thread) {
  if (!obstacle_.empty()) return {};
  static constinit KnownMethod offer_loaders{kReadyLoaders, "archive", "()V"};
  static constinit KnownMethod offer_layer{kReadyLayer, "archive", "(Ljava/lang/ModuleLayer;)V"};
  TRY(call_method(thread, offer_loaders));
  TRY(call_method(thread, offer_layer, Root(thread, boot_layer.get(loaded("java/lang/System")->mirror))));

  std::vector<const Field*> left_out;
  for (auto [holder, name] : kLeftOutFields)
    left_out.push_back(loaded(holder)->instance_field_at(KnownField(holder, name).offset()));
  Ref roots[] = {ready_loaders.get(ready_loaders_class.if_loaded()->mirror),
                 ready_layer.get(ready_layer_class.if_loaded()->mirror)};
  // The module system's own classes take their constants from the graph.
  GraphWriter graph(left_out, [](const Class& type) {
    return !type.name.starts_with("jdk/internal/loader/") && !type.name.starts_with("jdk/internal/module/");
  });
  RecordWriter tables;
  if (!graph.write(roots, tables, objects_)) return {};
  for (Ref root : roots) tables.number(graph.place_of(root));
  auto loader_in = [&](std::string_view field) {
    return &ClassLoader::of(KnownField(kReadyLoaders, field).get(roots[0]));
  };
  ClassLoader* loaders[] = {&ClassLoader::boot(), loader_in("platformLoader"), loader_in("appLoader")};
  write_modules(loaders, graph, tables);
  tables_ = std::move(tables.bytes);
  return {};
}

void BootHeap::write(ImageOutput& out, ImageFooter& footer) const {
  if (is_captured()) footer.boot_key = options_key_;
  footer.boot_tables = out.append(is_captured() ? Bytes(tables_) : image_.bytes(image_.footer().boot_tables));
  footer.boot_objects = out.append(is_captured() ? Bytes(objects_) : image_.bytes(image_.footer().boot_objects));
}

}  // namespace ijen::cache
