#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "classfile/class_file.h"

namespace ijen {
class Thread;
}

// What boot and the JDK layer see of the start-up cache. The runtime sees StartupCache.
namespace ijen::cache {

// Sets startup_cache, unless the options rule it out. The heap and the stubs must exist, and no class. For
// -Xcache:list and -Xcache:clear it ends the process.
void start();
void library_has_started();  // What is initialized by now is so in every run.
void finish();               // Saves, if that is worth it. The world is stopped for good.

// Just before and after the library starts its module system. The second throws if an option for modules is malformed.
Result<void> restore_modules(Thread& thread);
Result<void> modules_have_started(Thread& thread);

// These two need startup_cache to be set.
bool find_inflated_class(uint64_t deflated_hash, std::vector<uint8_t>& out);
void inflated_class(uint64_t deflated_hash, Bytes bytes);

// A few sentences on what came from the cache, and why the rest did not.
std::vector<std::string> describe();

}  // namespace ijen::cache
