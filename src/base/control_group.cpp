#include "base/control_group.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <cstdlib>

#include "base/function_ref.h"
#include "base/text.h"

namespace ijen {
namespace {

std::string read_small_file(const std::string& path) {
  int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return "";
  char text[4096];
  ssize_t length = read(file, text, sizeof text);
  close(file);
  return {text, static_cast<size_t>(std::max<ssize_t>(length, 0))};
}

// Zero or less for a missing file, "max" and "-1", which all mean no limit.
int64_t read_number(const std::string& path) { return std::strtoll(read_small_file(path).c_str(), nullptr, 10); }

// Each line of /proc/self/cgroup is "id:controllers:path"; version 2 has one line, with no controllers. A container
// often mounts its own group as the top, and then the deeper directories do not exist, which is harmless.
void for_each_group(std::string_view root, std::string_view controller,
                    FunctionRef<void(const std::string& directory, bool is_version_2)> visit) {
  std::string lines = read_small_file(concat(root, "/proc/self/cgroup"));
  for (std::string_view rest = lines; !rest.empty();) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    size_t first = line.find(':'), second = line.find(':', first + 1);
    if (second == std::string_view::npos) continue;
    std::string_view controllers = line.substr(first + 1, second - first - 1);
    if (!controllers.empty() && concat(',', controllers, ',').find(concat(',', controller, ',')) == std::string::npos) {
      continue;
    }
    std::string mount = concat(root, "/sys/fs/cgroup", controllers.empty() ? "" : concat('/', controller));
    std::string_view path = line.substr(second + 1);
    for (; path.size() > 1 && path.front() == '/'; path = path.substr(0, path.rfind('/'))) {
      visit(concat(mount, path), controllers.empty());
    }
    visit(mount, controllers.empty());
  }
}

}  // namespace

size_t control_group_memory_limit(std::string_view root) {
  size_t limit = SIZE_MAX;
  for_each_group(root, "memory", [&](const std::string& directory, bool is_version_2) {
    int64_t bytes = read_number(directory + (is_version_2 ? "/memory.max" : "/memory.limit_in_bytes"));
    if (bytes > 0) limit = std::min<size_t>(limit, bytes);
  });
  return limit;
}

int control_group_processor_limit(std::string_view root) {
  int64_t limit = INT_MAX;
  for_each_group(root, "cpu", [&](const std::string& directory, bool is_version_2) {
    std::string text = read_small_file(directory + (is_version_2 ? "/cpu.max" : "/cpu.cfs_quota_us"));
    char* after_quota = nullptr;
    int64_t quota = std::strtoll(text.c_str(), &after_quota, 10);
    if (quota <= 0) return;
    int64_t period =
        is_version_2 ? std::strtoll(after_quota, nullptr, 10) : read_number(directory + "/cpu.cfs_period_us");
    if (period > 0) limit = std::min(limit, (quota + period - 1) / period);
  });
  return static_cast<int>(limit);
}

}  // namespace ijen
