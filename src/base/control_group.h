#pragma once

#include <cstddef>
#include <string_view>

// The limits that a container puts on this process, under either version of Linux's control groups.
namespace ijen {

// The tightest limit among the process's group and its ancestors. `root` stands for "/", for tests.
size_t control_group_memory_limit(std::string_view root = "");  // SIZE_MAX if there is none.
int control_group_processor_limit(std::string_view root = "");  // Rounded up; INT_MAX if there is none.

}  // namespace ijen
