#include "heap/log.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <ctime>

#include "base/bits.h"
#include "base/futex.h"
#include "base/options.h"
#include "base/text.h"
#include "heap/statistics.h"
#include "heap/work.h"

namespace ijen {
namespace {

constexpr const char* kCauses[] = {"Allocation Failure",
                                   "Large Allocation",
                                   "System.gc()",
                                   "Stress",
                                   "Metadata GC Threshold",
                                   "Metadata GC Clear Soft References",
                                   "CodeCache GC Threshold",
                                   "Idle"};

int output = STDOUT_FILENO;

void write_line(const char* tags, const std::string& text) {
  double seconds = static_cast<double>(monotonic_nanoseconds() - heap_start_time()) / 1e9;
  dprintf(output, "[%.3fs][info][%-*s] %s\n", seconds, options.log_gc_details ? 12 : 0, tags, text.c_str());
}

std::string change(const Usage& before, const Usage& after) {
  auto sizes = [](const Usage& usage) {
    return concat(usage.used / kKilobyte, "K(", usage.committed / kKilobyte, "K)");
  };
  return concat(sizes(before), "->", sizes(after));
}

}  // namespace

void (*pause_listener)(Extent, Cause) = nullptr;

const char* cause_name(Cause cause) { return kCauses[static_cast<int>(cause)]; }

std::string open_collection_log() {
  if (options.gc_log == "stderr") output = STDERR_FILENO;
  if (!options.log_gc || options.gc_log == "stdout" || options.gc_log == "stderr") return "";
  std::string path = options.gc_log;
  if (size_t place = path.find("%p"); place != std::string::npos) path.replace(place, 2, concat(getpid()));
  if (size_t place = path.find("%t"); place != std::string::npos) {
    char text[32];
    time_t now = time(nullptr);
    tm local;
    path.replace(place, 2, text, strftime(text, sizeof text, "%Y-%m-%d_%H-%M-%S", localtime_r(&now, &local)));
  }
  output = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
  return output < 0 ? concat("Error opening log file '", path, "': ", std::strerror(errno)) : "";
}

void log_start() {
  if (!options.log_gc_details) return;
  write_line("gc,init", concat("Heap Max Capacity: ", heap_usage().maximum / kMegabyte, 'M'));
  write_line("gc,init", concat("Parallel Workers: ", worker_limit()));
}

void log_pause(Extent extent, Cause cause) {
  const CollectorStatistics& pause = collector_statistics(extent);
  const HeapUsage &before = pause.before_last, &after = pause.after_last;
  uint64_t number = collector_statistics(Extent::Young).count + collector_statistics(Extent::Full).count - 1;
  std::string prefix = concat("GC(", number, ") ");
  if (options.log_gc_details) {
    write_line("gc,heap", concat(prefix, "Eden: ", change(before.eden, after.eden)));
    write_line("gc,heap", concat(prefix, "Survivor: ", change(before.survivor, after.survivor)));
    write_line("gc,heap", concat(prefix, "Old: ", change(before.old, after.old)));
    write_line("gc,metaspace",
               concat(prefix, "Metaspace: ", change(pause.metaspace_before_last, pause.metaspace_after_last)));
  }
  char text[160];
  std::snprintf(text, sizeof text, "Pause %s (%s) %zuM->%zuM(%zuM) %.3fms", extent == Extent::Young ? "Young" : "Full",
                cause_name(cause), before.used() / kMegabyte, after.used() / kMegabyte, after.committed() / kMegabyte,
                static_cast<double>(pause.last_end - pause.last_start) / 1e6);
  write_line("gc", prefix + text);
}

}  // namespace ijen
