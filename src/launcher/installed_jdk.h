#pragma once

#include <string>
#include <string_view>

namespace ijen {

// A JDK that Ijen can run. A drop-in home counts as the JDK behind it.
class InstalledJdk {
 public:
  // Both end the process with a message if there is no such JDK.
  static InstalledJdk at(const std::string& home, std::string_view origin);
  static InstalledJdk from_environment();  // JAVA_HOME, else `java` on PATH.

  const std::string& home() const { return home_; }
  const std::string& release() const { return release_; }  // The file of that name, which changes with each update.
  std::string release_value(std::string_view key) const;

 private:
  std::string home_;
  std::string release_;
};

}  // namespace ijen
