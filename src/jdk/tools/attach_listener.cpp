// The attach protocol. A request is five texts that each end with a zero byte: "1", an operation and three arguments.
// The answer is a status on a line of its own, then text until the connection closes.
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "base/options.h"
#include "base/text.h"
#include "jdk/java_threads.h"
#include "jdk/tools/tools.h"
#include "runtime/exceptions.h"

namespace ijen::tools {
namespace {

constexpr size_t kLongestRequest = 64 * 1024;
constexpr timeval kPatience{10, 0};  // With a tool that neither writes nor reads, since others wait behind it.

using Request = std::array<std::string, 5>;

std::atomic<int> listener{-1};
constinit Mutex opening_mutex;

std::string socket_path() { return concat("/tmp/.java_pid", getpid()); }
bool is_trusted(uid_t user) { return user == geteuid() || user == 0; }

bool is_trusted_file(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && is_trusted(status.st_uid);
}

// A tool connects as soon as it sees the name, so the socket gets it last.
int open_socket() {
  std::string draft = socket_path() + ".tmp";
  sockaddr_un address{.sun_family = AF_UNIX};
  draft.copy(address.sun_path, sizeof address.sun_path - 1);
  unlink(draft.c_str());
  int opened = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (opened < 0) return -1;
  if (fchmod(opened, S_IRUSR | S_IWUSR) == 0 &&
      bind(opened, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 &&
      lchown(draft.c_str(), geteuid(), getegid()) == 0 && listen(opened, SOMAXCONN) == 0 &&
      std::rename(draft.c_str(), socket_path().c_str()) == 0) {
    return opened;
  }
  std::perror(concat("Ijen: cannot create ", socket_path()).c_str());
  unlink(draft.c_str());
  close(opened);
  return -1;
}

bool read_request(int connection, Request& request) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || !is_trusted(peer.uid)) return false;
  for (int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(connection, SOL_SOCKET, option, &kPatience, sizeof kPatience);
  size_t part = 0;
  for (size_t total = 0; part < request.size() && total < kLongestRequest;) {
    char buffer[1024];
    ssize_t count = TEMP_FAILURE_RETRY(read(connection, buffer, sizeof buffer));
    if (count <= 0) return false;
    total += count;
    for (ssize_t i = 0; i < count && part < request.size(); ++i) {
      if (buffer[i] != 0) request[part] += buffer[i];
      part += buffer[i] == 0 ? 1 : 0;
    }
  }
  return part == request.size();
}

void write_all(int connection, std::string_view text) {
  for (ssize_t count = 0; !text.empty() && count >= 0; text.remove_prefix(std::max<ssize_t>(count, 0))) {
    count = TEMP_FAILURE_RETRY(send(connection, text.data(), text.size(), MSG_NOSIGNAL));
  }
}

std::string answer(Thread& thread, const Request& request) {
  if (request[0] != "1") return "101\n";  // The status that says so.
  Result<std::string> output = run_operation(thread, request[1], std::span(request).last<3>());
  if (output.ok()) return "0\n" + output.value();
  std::string description = describe_exception(take_exception(thread));
  return concat("-1\n", description.substr(0, description.find("\n\t")), '\n');
}

void serve(Thread& thread) {
  const int own_listener = listener;
  SafeRegion region(thread);
  while (listener == own_listener) {
    int connection = accept4(own_listener, nullptr, nullptr, SOCK_CLOEXEC);
    if (connection < 0) {
      usleep(10'000);  // The process may be out of descriptors for a while.
      continue;
    }
    if (Request request; read_request(connection, request)) {
      thread.leave_safe_region();
      std::string text = answer(thread, request);
      thread.enter_safe_region();
      write_all(connection, text);
    }
    close(connection);
  }
  close(own_listener);
}

}  // namespace

bool is_attach_requested() {
  std::string trigger = concat(".attach_pid", getpid());
  return options.allow_attach && (is_trusted_file(trigger) || is_trusted_file("/tmp/" + trigger));
}

Result<void> start_attach_listener(Thread& thread) {
  // Cleaners of /tmp remove the sockets of processes that run for long.
  if (listener >= 0 && is_trusted_file(socket_path())) return {};
  {
    MutexLock lock(opening_mutex);
    int opened = open_socket();
    if (opened < 0) return {};
    if (int old = listener.exchange(opened); old >= 0) shutdown(old, SHUT_RDWR);
  }
  return start_system_thread(thread, "Attach Listener", serve);
}

void remove_stale_attach_socket() {
  MutexLock lock(opening_mutex);
  if (listener < 0) unlink(socket_path().c_str());
}

void remove_attach_socket() {
  if (listener >= 0) unlink(socket_path().c_str());
}

}  // namespace ijen::tools
