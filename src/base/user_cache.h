#pragma once

#include <pwd.h>
#include <unistd.h>

#include <cstdlib>

#include "base/text.h"

namespace ijen {

// Where Ijen keeps what it can make again. Empty if the user has no home.
inline std::string user_cache_directory() {
  if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache != nullptr && *cache == '/')
    return concat(cache, "/ijen");
  const char* user_home = std::getenv("HOME");
  if (user_home == nullptr || *user_home != '/') {
    const passwd* user = getpwuid(getuid());
    if (user == nullptr) return "";
    user_home = user->pw_dir;
  }
  return concat(user_home, "/.cache/ijen");
}

}  // namespace ijen
