#pragma once

#include <vector>

#include "cache/image_file.h"

namespace ijen::cache {

PortableCode portable_code_of(SavedCode& saved);

// Lays the code out for address_map::kSavedCode, in this order, and its sites for address_map::kSavedSites. Gives how
// many of the pieces there was room for.
size_t write_code(std::span<const PortableCode* const> pieces, ImageOutput& out, ImageFooter& footer);

}  // namespace ijen::cache
