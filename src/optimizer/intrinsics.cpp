#include "optimizer/intrinsics.h"

#include "base/check.h"
#include "optimizer/back_end.h"
#include "runtime/class_loader.h"

namespace ijen::ir {
namespace {

// Method::intrinsic caches the search: one of these, or kFirst plus a row's position among all tables.
constexpr uint8_t kNotSearched = 0, kNone = 1, kFirst = 2;

constexpr std::span<const Intrinsic> (*kTables[])() = {number_intrinsics, object_intrinsics, thread_intrinsics,
                                                       array_intrinsics,  unsafe_intrinsics, leaf_intrinsics};

bool matches(const Intrinsic& row, const Method& method) {
  if (row.holder != method.holder->name || !method.descriptor().starts_with(row.descriptor)) return false;
  return row.name.ends_with('*') ? method.name().starts_with(row.name.substr(0, row.name.size() - 1))
                                 : method.name() == row.name;
}

uint8_t search(const Method& method) {
  if (!method.holder->loader->is_boot()) return kNone;
  int number = kFirst;
  for (auto table : kTables) {
    if (table == leaf_intrinsics && !has_all_operations()) break;
    for (const Intrinsic& row : table()) {
      IJEN_CHECK(number <= UINT8_MAX);
      if (matches(row, method)) return number;
      ++number;
    }
  }
  return kNone;
}

}  // namespace

bool build_intrinsic(Parser& parser, const Invocation& call) {
  Method& target = *call.target;
  if (target.intrinsic == kNotSearched) target.intrinsic = search(target);
  if (target.intrinsic == kNone) return false;
  size_t position = target.intrinsic - kFirst;
  for (auto table : kTables) {
    if (position < table().size()) return table()[position].build({parser, parser.builder, parser.builder.graph, call});
    position -= table().size();
  }
  return false;
}

}  // namespace ijen::ir
