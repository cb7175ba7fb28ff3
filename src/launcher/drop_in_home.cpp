#include "launcher/drop_in_home.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "base/text.h"
#include "base/user_cache.h"
#include "launcher/files.h"

namespace ijen {
namespace {

constexpr std::string_view kVmPath = "/lib/server/libjvm.so";

// By default jshell drives a second VM through a debugger agent.
constexpr std::string_view kJshell = R"script(#!/bin/sh
engine=--execution=local
for argument; do
  case $argument in --execution* | -execution*) engine= ;; esac
done
exec "$(readlink -f "$0")-tool" $engine "$@"
)script";

// The new JDK may lack a tool or a library that the old one had.
void remove_earlier_jdk(const std::string& home) {
  for (const std::string& name : list_directory(home + "/bin")) {
    if (name != "ijen") unlink(concat(home, "/bin/", name).c_str());
  }
  for (const std::string& directory : {home, home + "/lib"}) {
    for (const std::string& name : list_directory(directory)) {
      std::string path = concat(directory, '/', name);
      if (char first; readlink(path.c_str(), &first, 1) == 1) unlink(path.c_str());
    }
  }
}

}  // namespace

void fill_home(const std::string& home, const InstalledJdk& jdk) {
  std::remove((home + "/release").c_str());
  make_directories(home + "/bin");
  make_directories(home + "/lib/server");
  remove_earlier_jdk(home);
  auto link = [&](const std::string& entry) { make_link(home + entry, jdk.home() + entry); };
  for (const std::string& name : list_directory(jdk.home())) {
    if (name != "bin" && name != "lib" && name != "release") link("/" + name);
  }
  for (const std::string& name : list_directory(jdk.home() + "/lib")) {
    if (name != "server" && name != "jvm.cfg") link("/lib/" + name);
  }
  // Copies, because a link would resolve to the JDK's own home and run the VM there.
  for (const std::string& name : list_directory(jdk.home() + "/bin")) {
    std::optional<std::string> program = read_file(concat(jdk.home(), "/bin/", name));
    if (!program) continue;
    write_file(concat(home, "/bin/", name, name == "jshell" ? "-tool" : ""), *program, 0755);
    if (name == "jshell") write_file(home + "/bin/jshell", kJshell, 0755);
  }
  write_file(home + "/lib/jvm.cfg", "-server KNOWN\n-client IGNORE\n", 0644);
  // Last, since it marks the home as whole.
  write_file(home + "/release", jdk.release(), 0644);
}

bool is_home_for(const std::string& home, const InstalledJdk& jdk) {
  return is_same_file(home + "/lib/modules", jdk.home() + "/lib/modules") &&
         read_file(home + "/release") == jdk.release();
}

std::string cached_home(const std::string& own_home, const InstalledJdk& jdk) {
  size_t key = std::hash<std::string>()(concat(own_home, '\n', jdk.home(), '\n', jdk.release()));
  std::string cache = user_cache_directory();
  if (cache.empty()) fail("no place for a JDK home: set XDG_CACHE_HOME or HOME");
  std::string home = concat(cache, "/home-", key);
  if (is_home_for(home, jdk)) return home;

  // Made aside and then renamed, so that no process sees half a home. Of several at once, the first wins.
  make_directories(cache);
  chmod(cache.c_str(), S_IRWXU);
  std::string scratch = home + ".XXXXXX";
  if (mkdtemp(scratch.data()) == nullptr) fail_with_errno("create a directory in", cache);
  fill_home(scratch, jdk);
  make_link(concat(scratch, kVmPath), concat(own_home, kVmPath));
  if (std::rename(scratch.c_str(), home.c_str()) != 0) {
    remove_tree(scratch);
    if (!is_home_for(home, jdk)) fail(concat(home, " is damaged; remove it"));
  }
  return home;
}

}  // namespace ijen
