#include "cache/page_forecast.h"

#include <pthread.h>

#include "base/bits.h"
#include "base/futex.h"
#include "heap/virtual_memory.h"

namespace ijen::cache {
namespace {

constexpr size_t kClassesOfEveryRun = 480;
// Mapping a file waits while pages are being fetched.
constexpr size_t kLongestStep = 64 * kKilobyte;

// Joins neighbouring ranges into steps.
class Fetcher {
 public:
  ~Fetcher() { flush(); }

  // Threads that race to define classes leave a few records out of order.
  void add(uintptr_t start, uintptr_t end) {
    if (start == 0 || end <= start || end <= end_) return;
    uintptr_t page = start / kPageSize * kPageSize;
    if (page > end_ || end_ - start_ >= kLongestStep) {
      flush();
      start_ = std::max(page, end_);
    }
    end_ = align_up(std::min(end, start + kLongestStep), kPageSize);
  }

 private:
  void flush() const {
    if (end_ > start_) populate_pages(start_, end_);
  }

  uintptr_t start_ = 0, end_ = 0;
};

std::span<const ClassRecord> expected;

void* fetch(void* /*unused*/) {
  Fetcher classes, members;
  for (size_t number = 1; number + 1 < expected.size(); ++number) {
    const ClassRecord &record = expected[number], &next = expected[number + 1];
    if (record.age != 0) continue;
    classes.add(record.type, record.type + sizeof(Class));
    members.add(record.members, next.members);
  }
  return nullptr;
}

}  // namespace

void fetch_expected_pages(const Image& image, bool is_own) {
  expected = image.classes();
  if (!is_own) expected = expected.first(std::min(expected.size(), kClassesOfEveryRun));
  pthread_t thread;
  if (!expected.empty() && available_processors() > 1 && pthread_create(&thread, nullptr, fetch, nullptr) == 0)
    pthread_detach(thread);
}

}  // namespace ijen::cache
