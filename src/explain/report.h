#pragma once

#include "explain/findings.h"

namespace ijen::explain {

std::string summary_text(Recording& recording, std::span<const Finding> findings);
// docs/explain-json.md describes it.
std::string report_json(Recording& recording, Notes& notes, std::span<const Finding> findings);
std::string report_page(std::string_view json);

}  // namespace ijen::explain
