#include "launcher/installed_jdk.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/jdk_version.h"
#include "base/text.h"
#include "launcher/files.h"

namespace ijen {
namespace {

std::string advice() { return concat("; set JAVA_HOME to a JDK ", kSupportedJdks); }

std::optional<std::string> java_on_path() {
  const char* variable = std::getenv("PATH");
  for (std::string_view rest = variable != nullptr ? variable : ""; !rest.empty();) {
    std::string_view directory = rest.substr(0, rest.find(':'));
    rest.remove_prefix(std::min(rest.size(), directory.size() + 1));
    std::string java = concat(directory.empty() ? "." : directory, "/java");
    if (access(java.c_str(), X_OK) == 0) return real_path(java);
  }
  return std::nullopt;
}

// "17.0.2" and "17-ea" give "17"; "1.8.0_402" gives "8".
std::string feature_version(std::string_view version) {
  if (version.starts_with("1.")) version.remove_prefix(2);
  return std::string(version.substr(0, version.find_first_not_of("0123456789")));
}

}  // namespace

InstalledJdk InstalledJdk::at(const std::string& home, std::string_view origin) {
  InstalledJdk jdk;
  // Every entry of a drop-in home's lib is a link, so this finds the JDK behind one.
  std::optional<std::string> image = real_path(home + "/lib/modules");
  jdk.home_ = image ? parent_of(*image, 2) : home;
  jdk.release_ = read_file(jdk.home_ + "/release").value_or("");
  std::string version = feature_version(jdk.release_value("JAVA_VERSION"));
  if (!version.empty() && !JdkVersion{std::atoi(version.c_str())}.is_supported()) {
    fail(concat(home, " (", origin, ") is JDK ", version, ", which Ijen does not support", advice()));
  }
  if (version.empty() || !image) fail(concat(home, " (", origin, ") is not a JDK", advice()));
  return jdk;
}

InstalledJdk InstalledJdk::from_environment() {
  const char* java_home = std::getenv("JAVA_HOME");
  if (java_home != nullptr && *java_home != 0) return at(java_home, "from JAVA_HOME");
  std::optional<std::string> java = java_on_path();
  if (!java) fail(concat("no JDK found: JAVA_HOME is not set and there is no java on PATH", advice()));
  return at(parent_of(*java, 2), "from java on PATH");
}

std::string InstalledJdk::release_value(std::string_view key) const {
  std::string lines = "\n" + release_;
  std::string opening = concat('\n', key, "=\"");
  size_t start = lines.find(opening);
  if (start == std::string::npos) return "";
  start += opening.size();
  return lines.substr(start, lines.find('"', start) - start);
}

}  // namespace ijen
