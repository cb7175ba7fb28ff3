#pragma once

#include <cstdint>
#include <string>

// Hashes of what an image depends on.
namespace ijen::cache {

uint64_t build_identity();    // The VM's own file.
uint64_t machine_identity();  // The processor, the options and the addresses that saved code takes for granted.
uint64_t library_identity();  // The JDK's module image, as the very file that it is now.

// Equal for the runs that should learn from each other: those of one main class or jar, on one VM and JDK.
std::string image_name();

}  // namespace ijen::cache
