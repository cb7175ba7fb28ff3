#pragma once

#include <cstddef>
#include <cstdint>

namespace ijen {

// The bytes of addresses that `ulimit -v` and `ulimit -d` let the process map, or SIZE_MAX.
size_t address_space_limit();

// For memory that the VM cannot do without. It is no bug of the VM's, so this says so and exits.
[[noreturn]] void out_of_native_memory();

// Makes `new` fail in that way, and keeps the C library from using up a limited address space. Call it first of all.
void prepare_native_memory();

}  // namespace ijen
