#include "runtime/optimized_code.h"

#include <algorithm>
#include <mutex>

#include "base/check.h"
#include "heap/lifetime.h"
#include "runtime/code_space.h"
#include "runtime/engine.h"
#include "runtime/feedback.h"
#include "runtime/lasting.h"
#include "runtime/site_format.h"
#include "runtime/thread.h"
#include "runtime/x64/call_patching.h"

namespace ijen {
namespace {

// For each page of the code space, a list of the optimized code on it. Lists only grow at the head, so a signal
// handler can read them.
struct PageLink {
  Low<OptimizedCode> code;
  Low<PageLink> next;
};
constexpr int kPageShift = 12;
constinit Low<PageLink> code_by_page[(address_map::kSavedCode - address_map::kCode) >> kPageShift];

// Guards the page lists and what feedback vectors say about optimized code.
constinit std::mutex registry_lock;

size_t page_of(const uint8_t* pc) { return (reinterpret_cast<uintptr_t>(pc) - address_map::kCode) >> kPageShift; }

site_format::Reader details_of(const Site& site) {
  return site_format::Reader(site.code->details.get() + site.details_offset);
}

}  // namespace

const uint8_t* Site::landing_pad() const {
  if (kind == SiteKind::Guard || code->is_invalid()) return nullptr;
  uint64_t offset = details_of(*this).next();
  return offset == 0 ? nullptr : code->start.get() + offset;
}

uint32_t Site::frame_size() const { return code->frame_size; }

// Saved code needs no feedback vector, and the start-up cache keeps track of it.
void OptimizedCode::publish() {
  if (is_saved()) {
    std::lock_guard lock(registry_lock);
    if (is_in_use() && osr_bci == kEntryBci) method->entry.store(start, std::memory_order_release);
    return;
  }
  FeedbackVector& feedback = FeedbackVector::of(*method);
  std::lock_guard lock(registry_lock);
  for (size_t page = page_of(start); page <= page_of(start.get() + size - 1); ++page) {
    code_by_page[page].publish(method->holder->arena().make<PageLink>(PageLink{this, code_by_page[page]}));
  }
  if (osr_bci == kEntryBci) {
    feedback.optimized.publish(this);
    method->entry.store(start, std::memory_order_release);
  } else {
    next_osr = feedback.osr_list;
    feedback.osr_list.publish(this);
  }
}

bool OptimizedCode::retire() {
  std::lock_guard lock(registry_lock);
  if (state_ != State::InUse) return false;
  state_ = State::Retired;
  if (is_saved()) {
    const uint8_t* own = start;
    method->entry.compare_exchange_strong(own, lower_tier_entry(*method));
    return true;
  }
  FeedbackVector& feedback = *method->feedback;
  if (osr_bci != kEntryBci) {
    Low<OptimizedCode>* link = &feedback.osr_list;
    while (*link != this) link = &(*link)->next_osr;
    link->publish(next_osr);
  } else if (feedback.optimized == this) {
    feedback.optimized.publish(nullptr);
  }
  if (feedback.optimized == nullptr) return_to_lower_tier(*method);
  return true;
}

bool wake_code(FeedbackVector& vector) {
  Method& method = *vector.method;
  if (method.entry != engine.interpreter_entry || (vector.optimized == nullptr && vector.baseline == nullptr))
    return false;
  std::lock_guard lock(registry_lock);
  const OptimizedCode* optimized = vector.optimized;
  const BaselineCode* baseline = vector.baseline.acquire();
  if (optimized == nullptr && baseline == nullptr) return false;
  const uint8_t* asleep = engine.interpreter_entry;
  method.entry.compare_exchange_strong(asleep, optimized != nullptr ? optimized->start.get() : baseline->code);
  return optimized != nullptr;
}

void OptimizedCode::invalidate() {
  if (is_invalid()) return;
  retire();
  state_ = State::Invalid;
  patch_code(start, size, [&] {
    for (const Site& site : sites) {
      if (site.kind != SiteKind::Guard)
        replace_marker_with_call(start.get() + site.return_offset, deoptimization_entry);
    }
  });
}

bool OptimizedCode::is_needed() const {
  if (has_frames) return true;
  return state_ == State::InUse && !is_unreached(method->holder->lifetime) &&
         std::none_of(lifetimes.begin(), lifetimes.end(), is_unreached) &&
         std::all_of(constants.begin(), constants.end(),
                     [](const Ref* constant) { return static_cast<bool>(*constant); });
}

void sweep_optimized_code() {
  size_t pages = align_up(code_space_used(), 1 << kPageShift) >> kPageShift;
  for (size_t page = 0; page < pages; ++page) {
    for (Low<PageLink>* link = &code_by_page[page]; *link != nullptr;) {
      OptimizedCode& code = *(*link)->code;
      bool is_last_page = page_of(code.start.get() + code.size - 1) == page;
      if (code.is_needed()) {
        if (is_last_page) code.has_frames = false;
        link = &(*link)->next;
        continue;
      }
      link->publish((*link)->next);
      if (!is_last_page) continue;
      code.invalidate();
      free_code(code.start, code.size);
    }
  }
}

void invalidate_code_of_replaced_methods() {
  if (startup_cache != nullptr) startup_cache->abandon_code(*Thread::current());
  size_t pages = align_up(code_space_used(), 1 << kPageShift) >> kPageShift;
  for (size_t page = 0; page < pages; ++page) {
    for (const PageLink* link = code_by_page[page]; link != nullptr; link = link->next) {
      OptimizedCode& code = *link->code;
      if (page_of(code.start) != page || code.is_invalid()) continue;
      if (std::ranges::any_of(code.bodies, [](const Method* body) { return body->is_replaced(); })) code.invalidate();
    }
  }
}

const OptimizedCode* optimized_code_at(const uint8_t* pc) {
  if (page_of(pc) >= std::size(code_by_page))
    return startup_cache != nullptr ? startup_cache->saved_code_at(pc) : nullptr;
  for (const PageLink* link = code_by_page[page_of(pc)].acquire(); link != nullptr; link = link->next) {
    const uint8_t* start = link->code->start;
    if (pc >= start && pc < start + link->code->size) return link->code;
  }
  return nullptr;
}

const Site& overwritten_site(const uint8_t* return_address) {
  const OptimizedCode* code = optimized_code_at(return_address);
  IJEN_CHECK(code != nullptr);
  auto offset = static_cast<uint32_t>(return_address - code->start.get());
  auto site = std::partition_point(code->sites.begin(), code->sites.end(),
                                   [&](const Site& other) { return other.return_offset < offset; });
  IJEN_CHECK(site != code->sites.end() && site->return_offset == offset);
  return *site;
}

const uint8_t* null_fault_continuation(const uint8_t* pc) {
  const OptimizedCode* code = optimized_code_at(pc);
  if (code == nullptr) return nullptr;
  auto offset = static_cast<uint32_t>(pc - code->start.get());
  auto fault = std::partition_point(code->null_faults.begin(), code->null_faults.end(),
                                    [&](const NullFault& other) { return other.offset < offset; });
  if (fault == code->null_faults.end() || fault->offset != offset) return nullptr;
  return code->start.get() + fault->continuation_offset;
}

const uint8_t* find_osr_entry(Method& method, int bci) {
  FeedbackVector* feedback = method.feedback.acquire();
  if (feedback == nullptr) return nullptr;
  for (OptimizedCode* code = feedback->osr_list.acquire(); code != nullptr; code = code->next_osr.acquire()) {
    if (code->osr_bci == bci) return code->start;
  }
  return nullptr;
}

}  // namespace ijen
