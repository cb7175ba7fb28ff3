#pragma once

#include "cache/class_table.h"

// [DESIGN] Running saved code
// A method gets its saved code at its first call. That code is somewhat slower than what this run could compile, and
// it gathers no feedback. In a short job neither matters. But once the job looks long, a method whose saved code is
// sampled often goes back to the lower tiers, and so do the callees of any method that is warming up there. They then
// reach the optimizer with a profile of this run alone, and peak speed is what it would be without a cache.
namespace ijen::cache {

// The image's code, and what has become of it in this run.
class CodeTable {
 public:
  // Before `time`, saved code stays however hot it is.
  CodeTable(const Image& image, const ClassTable& classes, int64_t peak_time);

  void announce(Class& type) const;  // Makes its methods ask for their code.
  StartupCache::Offer offer(Thread& thread, Method& method, int bci);
  const OptimizedCode* find(const uint8_t* pc) const;
  void for_each_class(const OptimizedCode& code, FunctionRef<void(const Class&)> visit) const;
  bool has_failed_too_often(const OptimizedCode& code, Surprise surprise);
  void sample(Thread& thread, bool is_in_loop);
  void profile_callees(FeedbackVector& caller);

  void invalidate_users_of(Thread& thread, uint16_t number);

  enum class Fate : uint8_t {
    Unused,
    Used,
    Surprised,  // It has failed a guard, and would be better compiled again.
    Wrong,      // It does not suit this program.
  };
  Fate fate_of(const MethodRecord& record) const;
  void abandon(Thread& thread, Fate fate);  // All the code, for the rest of the run.
  bool is_abandoned() const { return common_fate_ != Fate::Unused; }
  size_t installed_count() const { return installed_count_; }

 private:
  enum class Status : uint8_t { Waiting, Installed, Withdrawn, Refused };
  struct Use {
    std::atomic<Status> status{Status::Waiting};
    uint8_t failures = 0, early_arrivals = 0, samples = 0;
  };

  Use& use_of(const OptimizedCode& code) { return uses_[reinterpret_cast<const SavedCode*>(&code) - code_.data()]; }
  bool seeks_peak() const;
  void withdraw(Method& method, int bci);
  void withdraw_with_callees(Method& method, int bci);
  void invalidate_if(Thread& thread, FunctionRef<bool(const SavedCode&)> is_doomed);

  const Image& image_;
  const ClassTable& classes_;
  const std::span<SavedCode> code_;
  std::vector<Use> uses_;
  std::vector<std::atomic<bool>> has_no_users_;  // By class number: all the code that knows it is invalid.
  const int64_t peak_time_;
  std::atomic<Fate> common_fate_{Fate::Unused};
  std::atomic<size_t> installed_count_{0};
};

}  // namespace ijen::cache
