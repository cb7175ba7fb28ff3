#pragma once

#include <string>
#include <utility>
#include <vector>

namespace ijen {

// Those that the VM gives the library at its start.
std::vector<std::pair<std::string, std::string>> system_properties();

}  // namespace ijen
