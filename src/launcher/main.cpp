// The ijen command: picks the JDK and its drop-in home, and leaves the arguments to that JDK's launcher library.
#include <dlfcn.h>
#include <sys/resource.h>
#include <unistd.h>

#include <climits>
#include <cstdio>

#include "base/text.h"
#include "launcher/drop_in_home.h"
#include "launcher/files.h"

namespace ijen {
namespace {

// The JDK's launcher adds the options of `java` below this.
constexpr const char* kHelp = R"(Ijen is a Java virtual machine. It runs the class library of the JDK in JAVA_HOME,
or else of the one behind `java` on PATH.

    --home        print a JDK home in which every tool and child JVM runs on Ijen
    --prepare     make this installation that home, with a base image, for all users
    -Xexplain     report where the program's time and memory went
    -Xcache:<off|readonly|list|clear|dir=PATH>
                  control the start-up cache
    -Xtier:<interpreter|baseline|optimizer>
                  the highest tier to use

`man ijen` has more. Otherwise it takes the arguments of `java`:
)";

// libjli's list of strings.
struct ArgumentList {
  char** elements;
  size_t size;
  size_t capacity;
};

class LauncherLibrary {
 public:
  explicit LauncherLibrary(const std::string& path) : handle_(dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL)) {
    if (handle_ == nullptr) fail(dlerror());
  }

  template <class R, class... Types>
  R call(const char* name, Types... arguments) const {
    void* function = dlsym(handle_, name);
    if (function == nullptr) fail(dlerror());
    return reinterpret_cast<R (*)(Types...)>(function)(arguments...);
  }

 private:
  void* handle_;
};

// The library would take the mark for part of an argument, and then complain of something else.
void refuse_byte_order_mark(const char* file_argument, const ArgumentList& contents) {
  std::string_view first = contents.size > 0 ? contents.elements[0] : "";
  if (first.starts_with("\xEF\xBB\xBF") || first.starts_with("\xFF\xFE") || first.starts_with("\xFE\xFF")) {
    fail(concat(file_argument, " starts with a byte-order mark; save it as UTF-8 without one"));
  }
}

// Puts JDK_JAVA_OPTIONS first and replaces each @file by its contents.
std::vector<char*> expand_arguments(const LauncherLibrary& library, int argc, char** argv) {
  library.call<void>("JLI_InitArgProcessing", /*is_tool=*/false, /*disable_argument_files=*/false);
  std::vector<char*> arguments{argv[0]};
  auto append = [&](const ArgumentList& list) {
    arguments.insert(arguments.end(), list.elements, list.elements + list.size);
  };
  auto* from_environment = library.call<ArgumentList*>("JLI_List_new", size_t{1});
  library.call<bool>("JLI_AddArgsFromEnvVar", from_environment, "JDK_JAVA_OPTIONS");
  append(*from_environment);
  for (int i = 1; i < argc; ++i) {
    if (const auto* expanded = library.call<ArgumentList*>("JLI_PreprocessArg", argv[i], /*expand_source=*/true)) {
      refuse_byte_order_mark(argv[i], *expanded);
      append(*expanded);
    } else {
      arguments.push_back(argv[i]);
    }
  }
  return arguments;
}

// The library finds the home, and so the VM, from the path of this program.
int launch_here(const InstalledJdk& jdk, int argc, char** argv) {
  LauncherLibrary library(jdk.home() + "/lib/libjli.so");
  std::vector<char*> arguments = expand_arguments(library, argc, argv);
  int count = static_cast<int>(arguments.size());
  arguments.push_back(nullptr);
  std::string version = jdk.release_value("JAVA_RUNTIME_VERSION");
  return library.call<int>("JLI_Launch", count, arguments.data(), /*tool_argument_count=*/0, nullptr,
                           /*tool_class_path_count=*/0, nullptr, version.c_str(), "0.0", "ijen", "openjdk",
                           /*is_tool=*/false, /*expand_wildcards=*/true, /*is_windowed=*/false, 0);
}

[[noreturn]] void launch_from(const std::string& home, char** argv) {
  std::string java = home + "/bin/java";
  argv[0] = java.data();
  execv(java.c_str(), argv);
  fail_with_errno("run", java);
}

[[noreturn]] void prepare(const std::string& home, const InstalledJdk& jdk) {
  fill_home(home, jdk);
  std::string base = concat("-Xcache:base=", home, "/lib/server/base.image"), jar = "-jar";
  std::string training = home + "/lib/server/training.jar";
  char* arguments[] = {nullptr, base.data(), jar.data(), training.data(), nullptr};
  launch_from(home, arguments);
}

// The JDK's launcher library would overflow it. Java threads have stacks of their own.
void refuse_tiny_stack() {
  constexpr rlim_t kSmallestStack = 64 << 10;
  rlimit stack{};
  if (getrlimit(RLIMIT_STACK, &stack) == 0 && stack.rlim_cur < kSmallestStack) fail("ulimit -s must be at least 64");
}

std::string find_own_home() {
  char path[PATH_MAX];
  ssize_t length = readlink("/proc/self/exe", path, sizeof path);
  if (length < 0) fail_with_errno("read", "/proc/self/exe");
  std::string home = parent_of(std::string_view(path, length), 2);
  // Without this check the library would settle for the JDK's own home, and so for its VM.
  if (access((home + "/lib/server/libjvm.so").c_str(), R_OK) != 0) {
    fail(concat("the VM is missing from ", home, "/lib/server; link to this command rather than copy it"));
  }
  return home;
}

}  // namespace
}  // namespace ijen

int main(int argc, char** argv) {
  using namespace ijen;
  refuse_tiny_stack();
  std::string_view request = argc == 2 ? argv[1] : "";
  if (request == "--help") {
    std::puts(kHelp);
    std::fflush(stdout);
  }
  InstalledJdk jdk = InstalledJdk::from_environment();
  std::string own_home = find_own_home();
  if (request == "--prepare") prepare(own_home, jdk);
  std::string home = is_home_for(own_home, jdk) ? own_home : cached_home(own_home, jdk);
  if (request == "--home") return std::puts(home.c_str()) < 0 ? 1 : 0;
  if (home != own_home) launch_from(home, argv);
  return launch_here(jdk, argc, argv);
}
