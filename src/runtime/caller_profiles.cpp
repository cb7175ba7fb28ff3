#include "runtime/caller_profiles.h"

#include "runtime/constant_pool.h"
#include "runtime/dispatch.h"
#include "runtime/engine.h"

namespace ijen {
namespace {

constexpr uint32_t kFewestCalls = 200;  // At the root's site, so that the copy will see enough.
constexpr uint32_t kRareSite = 8;       // One that runs on fewer than this share of its method's calls.
constexpr size_t kLargestCallee = 250;  // Bytes of bytecode; a larger one would hardly be inlined.
constexpr int kDeepest = 4;
constexpr int kMostProfiles = 12;

static_assert(offsetof(CallerProfile, entry) == offsetof(Method, entry));

struct CallSite {
  int bci;
  uint32_t count;
  Method* target;         // Null if the receivers vary.
  uint64_t cached_entry;  // Zero if the call needs no dispatch.
};

// The sites that have run, as the method's shared vector knows them.
template <class Visit>
void for_each_call_site(const Method& method, const Visit& visit) {
  FeedbackVector& vector = *method.feedback;
  Bytes code = method.code().bytes();
  for (Instruction call(code, 0); call.bci() < std::ssize(code); call = Instruction(code, call.next_bci())) {
    Bytecode bytecode = call.raw_bytecode();
    if (!is_invoke(bytecode)) continue;
    PoolEntry entry = pool_slot(method.origin(), call).load();
    if ((entry.ready & ready_bit(bytecode)) == 0) continue;
    if (!has_receiver_slot(bytecode)) {
      visit(CallSite{call.bci(), vector.call_count(call.bci()), entry.as<Method>(), 0});
      continue;
    }
    const ReceiverSlot& slot = vector.receivers(call.bci());
    uint64_t first = slot.first;
    if ((entry.flags & PoolEntry::kNeedsDispatch) == 0) {
      visit(CallSite{call.bci(), slot.count, entry.as<Method>(), 0});
    } else if (first != 0) {
      // The entry may name a profile in place of the method.
      Method* target = find_target(*from_low_address<Class>(first), *entry.as<Method>());
      visit(CallSite{call.bci(), slot.total(), slot.more == nullptr ? target : nullptr, first});
    }
  }
}

class Planner {
 public:
  explicit Planner(FeedbackVector& root) : root_(root), holder_(*root.method->holder) {}

  void run() {
    for_each_call_site(*root_.method, [&](const CallSite& site) {
      if (site.count < kFewestCalls || !is_worth_copying(site.target, 1)) return;
      const FeedbackVector& shared = *site.target->feedback;
      // Optimized code does not count, so it may have any number of other callers.
      if (shared.optimized != nullptr || shared.calls > 2 * site.count) redirect(root_, site, 1);
    });
  }

 private:
  static bool is_common(const Method& method, const CallSite& site) {
    return site.count >= method.feedback->calls / kRareSite;
  }

  // Whether it, or what it calls, has a common site with several targets.
  bool is_worth_copying(const Method* method, int depth) const {
    if (method == nullptr || method->kind != MethodKind::Bytecode || method->feedback.acquire() == nullptr)
      return false;
    if (depth > kDeepest || method->code().bytes().size() > kLargestCallee || method == root_.method) return false;
    if (method->is_replaced()) return false;
    // The copy must not outlive the callee.
    if (method->holder->lifetime != nullptr && method->holder->lifetime != holder_.lifetime) return false;
    bool found = false;
    for_each_call_site(*method, [&](const CallSite& site) {
      found =
          found || (is_common(*method, site) && (site.target == nullptr || is_worth_copying(site.target, depth + 1)));
    });
    return found;
  }

  void redirect(FeedbackVector& caller, const CallSite& site, int depth) {
    if (++made_ > kMostProfiles) return;
    Method& method = *site.target;
    // The copy needs the method's own code for its handlers, and that may have been freed.
    if (method.code().handler_count() != 0 && method.feedback->baseline == nullptr) return;
    FeedbackVector& vector = FeedbackVector::make(method, *root_.method);
    BaselineCode* code = engine.compile_baseline(vector);
    if (code == nullptr) return;
    vector.baseline = code;
    for_each_call_site(method, [&](const CallSite& inner) {
      if (is_common(method, inner) && is_worth_copying(inner.target, depth + 1)) redirect(vector, inner, depth + 1);
    });
    auto* profile = holder_.arena().make<CallerProfile>(
        CallerProfile{code->code, &method, &vector, &caller, site.bci, root_.profiles});
    root_.profiles.publish(profile);
    if (site.cached_entry == 0) {
      caller.direct_callee(site.bci) = low_address(profile);
    } else {
      caller.receivers(site.bci).first = static_cast<uint32_t>(site.cached_entry) | uint64_t{low_address(profile)}
                                                                                        << 32;
    }
  }

  FeedbackVector& root_;
  const Class& holder_;
  int made_ = 0;
};

}  // namespace

void start_caller_profiles(FeedbackVector& root) {
  if (!root.has_planned_profiles.exchange(true)) Planner(root).run();
}

void for_each_vector(const Class& type, FunctionRef<void(FeedbackVector&)> visit) {
  auto visit_versions = [&](const Method* method) {
    for (; method != nullptr; method = method->successor()) {
      if (method->feedback == nullptr) continue;
      visit(*method->feedback);
      for (CallerProfile* profile = method->feedback->profiles; profile != nullptr; profile = profile->next)
        visit(*profile->vector);
    }
  };
  for (const Method& method : type.methods) visit_versions(&method);
  visit_versions(type.unboxed_entry);
}

FeedbackVector* find_caller_profile(const FeedbackVector& root, const FeedbackVector* caller, int bci,
                                    const Method& callee) {
  for (const CallerProfile* profile = root.profiles.acquire(); profile != nullptr; profile = profile->next) {
    if (profile->caller == caller && profile->bci == bci && profile->method == &callee) return profile->vector;
  }
  return nullptr;
}

}  // namespace ijen
