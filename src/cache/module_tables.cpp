#include "cache/module_tables.h"

#include "runtime/class_loader.h"
#include "runtime/loading_lock.h"
#include "runtime/module.h"

namespace ijen::cache {
namespace {

// Each member's index plus one, then zero.
void write_set(const ModuleSet& set, std::span<Module* const> modules, RecordWriter& out) {
  for (size_t i = 0; i < modules.size(); ++i) {
    if (set.contains(*modules[i])) out.number(i + 1);
  }
  out.number(0);
}

void read_set(ModuleSet& set, MetaArena& arena, std::span<Module* const> modules, RecordReader& in) {
  while (size_t number = in.number()) set.add_new(arena, *modules[number - 1]);
}

}  // namespace

void write_modules(std::span<ClassLoader* const> loaders, const GraphWriter& graph, RecordWriter& out) {
  std::vector<Module*> modules;
  std::unordered_map<const Module*, std::vector<Package*>> packages;
  for (ClassLoader* loader : loaders) {
    for (Module* module = loader->named_modules; module != nullptr; module = module->next_in_loader)
      modules.insert(modules.begin(), module);
    loader->for_each_package([&](Package& package) { packages[package.module].push_back(&package); });
  }
  out.number(modules.size());
  for (const Module* module : modules) {
    out.number(graph.place_of(module->java_module()));
    for (std::string_view text : {module->name, module->version, module->location}) out.text(text);
    out.number(module->is_open);
  }
  for (const Module* module : modules) {
    out.number(module->reads_all_unnamed);
    write_set(module->reads, modules, out);
    out.number(packages[module].size());
    for (const Package* package : packages[module]) {
      out.text(package->name);
      out.number(package->exported_to_all);
      out.number(package->exported_to_unnamed);
      write_set(package->exported_to, modules, out);
    }
  }
}

void define_modules(const GraphReader& graph, RecordReader& in) {
  struct Heading {
    Ref java_module;
    ModuleFacts facts;
    ClassLoader* loader;
  };
  std::vector<Heading> headings(in.number());
  for (auto& [java_module, facts, loader] : headings) {
    java_module = graph.object_at(in.number());
    facts = {in.text(), in.text(), in.text(), in.number() != 0};
    loader = &loader_of_module(java_module);
  }
  // Other threads are loading classes already, and must not find java.base without its packages.
  MutexLock lock(loading_mutex);
  std::vector<Module*> modules;
  modules.reserve(headings.size());
  for (auto& [java_module, facts, loader] : headings) modules.push_back(&add_module(*loader, java_module, facts));
  for (Module* module : modules) {
    MetaArena& arena = module->loader->arena;
    module->reads_all_unnamed = in.number() != 0;
    read_set(module->reads, arena, modules, in);
    for (size_t count = in.number(); count > 0; --count) {
      Package& package = module->loader->package_for(in.text(), *module);
      package.exported_to_all.store(in.number() != 0, std::memory_order_relaxed);
      package.exported_to_unnamed.store(in.number() != 0, std::memory_order_relaxed);
      read_set(package.exported_to, arena, modules, in);
    }
  }
}

}  // namespace ijen::cache
