#pragma once

#include <string_view>

#include "heap/root_set.h"

// [DESIGN] Interned strings
// An open-addressed table of hashes and weak references. Look-ups take no lock: an entry appears in one store, and a
// table that has been outgrown is kept until the next collection, by when nobody is reading it. The entries of young
// strings are listed apart, so a young collection does not pay for the size of the table.
namespace ijen {

// A string as String.value holds it. Text that fits Latin-1 is never held as UTF-16, so equal strings have equal bytes.
struct StringBytes {
  std::string_view bytes;
  bool is_utf16 = false;

  static StringBytes of(Ref string);
  bool operator==(const StringBytes&) const = default;
};

// Neither collects.
Ref find_interned(StringBytes text);
Ref add_interned(Ref string);  // Returns the equal string that was there already, if any.

void visit_interned_strings(SlotVisitor visitor, Extent extent);

}  // namespace ijen
