#pragma once

#include <string>
#include <utility>
#include <vector>

namespace ijen {

// Those that the VM gives the library at its start.
std::vector<std::pair<std::string, std::string>> system_properties();

std::string java_command();       // The main class or jar and its arguments, if a launcher said.
std::string vm_arguments_text();  // With a space between each two.

}  // namespace ijen
