#pragma once

#include <string>

#include "launcher/installed_jdk.h"

// [DESIGN] Drop-in home
// A JDK's launchers take their home from their own real path and load lib/server/libjvm.so from there. So a directory
// with copies of them, links to the rest of the JDK and our VM in that place is a JDK that runs on Ijen, child
// processes included, and the installed one stays untouched. The command and the VM live in such a home, made by the
// build; for any other JDK, or after an update, one is made in the user's cache and links to the same VM.
namespace ijen {

// Adds everything but the VM, and replaces what an earlier call left.
void fill_home(const std::string& home, const InstalledJdk& jdk);

bool is_home_for(const std::string& home, const InstalledJdk& jdk);

// The home in the user's cache for `jdk` and the VM in `own_home`, made now if need be.
std::string cached_home(const std::string& own_home, const InstalledJdk& jdk);

}  // namespace ijen
