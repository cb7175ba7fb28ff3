#pragma once

#include "cache/object_graph.h"

// The VM's side of the modules in a stored graph: their packages, and what they read and export.
namespace ijen::cache {

// Never collects.
void write_modules(std::span<ClassLoader* const> loaders, const GraphWriter& graph, RecordWriter& out);
void define_modules(const GraphReader& graph, RecordReader& in);

}  // namespace ijen::cache
