// The compiler's thread and its queue.

#include "optimizer/optimizer.h"

#include <algorithm>
#include <cstdio>
#include <vector>

#include "base/options.h"
#include "optimizer/back_end.h"
#include "optimizer/passes.h"
#include "runtime/code_space.h"
#include "runtime/collection.h"
#include "runtime/engine.h"
#include "runtime/feedback.h"
#include "runtime/optimized_code.h"
#include "runtime/safepoint.h"
#include "runtime/stack_trace.h"
#include "runtime/tiering.h"

namespace ijen {
namespace {

// Every deoptimization teaches something, so a method gets here only if it defeats the compiler in some new way.
constexpr uint32_t kMostDeoptimizations = 400;

// A program that ends sooner would not gain from having lukewarm methods optimized.
constexpr int64_t kShortRunNanoseconds = 400'000'000;

struct Request {
  Method* method;
  int osr_bci;
  uint32_t heat;  // When it was made.
  int64_t time;
  ClassPins pins;
};

// Heat for each nanosecond of waiting: what is running now goes before what was hot earlier.
double urgency(const Request& request, int64_t now) {
  constexpr int64_t kBenefitOfDoubt = 2'000'000;
  double gained =
      static_cast<double>(request.method->feedback->heat) - request.heat + options.optimizer_threshold / 8.0;
  return gained / static_cast<double>(now - request.time + kBenefitOfDoubt);
}

class CompileQueue {
 public:
  static CompileQueue& instance() {
    static auto* queue = new CompileQueue;
    return *queue;
  }

  void add(Thread& thread, Method& method, int osr_bci) {
    FeedbackVector& feedback = *method.feedback;
    VmLock lock(thread, mutex_);
    has_thread_ =
        has_thread_ || start_service_thread("Optimizer", [](Thread& compiler) { instance().serve(compiler); });
    // At the limit on processes, the method stays in baseline code and asks again after a while.
    if (!has_thread_) {
      feedback.heat = feedback.heat_at_last_call = 0;
      return;
    }
    if (!feedback.queued.exchange(true)) {
      requests_.push_back({&method, osr_bci, feedback.heat, monotonic_nanoseconds()});
      requests_.back().pins.add(*method.holder);
      mutex_.notify_all();
    }
    while (!options.background_compilation && feedback.queued) mutex_.wait(thread);
  }

  void visit_roots(SlotVisitor visitor) const {
    if (current_ != nullptr) current_->visit_roots(visitor);
  }

 private:
  Request take(Thread& thread) {
    VmLock lock(thread, mutex_);
    while (requests_.empty()) {
      bool is_young = monotonic_nanoseconds() < youth_ends_;
      set_optimizer_idle(!is_young && options.background_compilation && has_spare_processor_);
      mutex_.wait(thread, is_young ? Deadline{youth_ends_} : Deadline{});
    }
    if (requests_.size() > 1) set_optimizer_idle(false);
    int64_t now = monotonic_nanoseconds();
    auto best = std::max_element(requests_.begin(), requests_.end(),
                                 [&](const Request& a, const Request& b) { return urgency(a, now) < urgency(b, now); });
    std::swap(*best, requests_.back());
    Request request = std::move(requests_.back());
    requests_.pop_back();
    return request;
  }

  void serve(Thread& thread) {
    has_spare_processor_ = available_processors() > 1;
    for (;;) {
      Request request = take(thread);
      compile(thread, *request.method, request.osr_bci);
      VmLock lock(thread, mutex_);
      request.method->feedback->queued = false;
      if (!options.background_compilation) mutex_.notify_all();
    }
  }

  void compile(Thread& thread, Method& method, int osr_bci) {
    if (osr_bci == kEntryBci ? method.feedback->optimized != nullptr : find_osr_entry(method, osr_bci) != nullptr)
      return;
    int64_t start = monotonic_nanoseconds();
    ir::Compilation compilation(thread, method, osr_bci);
    current_ = &compilation;
    ir::run_pipeline(compilation);
    int64_t middle = monotonic_nanoseconds();

    OptimizedCode* code = nullptr;
    if (!compilation.has_failed()) {
      SafeRegion region(thread);
      code = generate_code(compilation.graph);
    }
    if (code == nullptr && !compilation.has_failed()) {
      compilation.fail(method, "the code space is full");
      // Cold code will make room, so it may warm up again.
      method.feedback->not_optimizable = false;
      method.feedback->heat = method.feedback->heat_at_last_call = 0;
      ++method.feedback->deoptimizations;
    }
    if (code != nullptr) compilation.record_dependencies(*code);
    bool is_installed = code != nullptr && install_code(thread, *code, compilation.assumptions.span());
    current_ = nullptr;
    if (code != nullptr && !is_installed) free_code(code->start, code->size);
    std::string_view outcome = is_installed ? "installed" : code != nullptr ? "out of date" : compilation.failure();
    if (observer != nullptr) observer->optimized(compilation, is_installed ? code : nullptr, outcome, start);
    if (!options.log_compilation) return;
    size_t bytecodes = 0;
    for (const ir::Activation& activation : compilation.graph.activations.span().subspan(1))
      bytecodes += activation.method->code().bytes().size();
    std::fprintf(stderr, "[optimize] %s @%d: %.*s, %zu bytecodes, %u nodes, %u bytes, %ld + %ld us, %zu KB\n",
                 method.qualified_name().c_str(), osr_bci, static_cast<int>(outcome.size()), outcome.data(), bytecodes,
                 compilation.graph.node_count, code != nullptr ? code->size : 0, (middle - start) / 1000,
                 (monotonic_nanoseconds() - middle) / 1000, compilation.arena.bytes_reserved() / 1024);
  }

  VmMutex mutex_;
  std::vector<Request> requests_;
  bool has_thread_ = false;
  const int64_t youth_ends_ = monotonic_nanoseconds() + kShortRunNanoseconds;
  bool has_spare_processor_ = false;
  ir::Compilation* current_ = nullptr;  // Changes only while the compiler's thread holds off safepoints.
};

void request_optimization(Thread& thread, Method& method, int osr_bci) {
  FeedbackVector& feedback = *method.feedback;
  if (method.is_replaced() && osr_bci == kEntryBci) return;
  if (feedback.queued && options.background_compilation) return;
  if (!options.optimize_only.empty() && method.qualified_name().find(options.optimize_only) == std::string::npos)
    return;
  if (may_optimize(method)) return CompileQueue::instance().add(thread, method, osr_bci);
  feedback.not_optimizable = true;
}

}  // namespace

bool may_optimize(const Method& method) {
  if (&method == object_constructor || is_privileged_boundary(method)) return false;
  return method.feedback->deoptimizations < kMostDeoptimizations;
}

void start_optimizer() {
  prepare_back_end();
  engine.request_optimization = request_optimization;
  add_root_source([](SlotVisitor visitor) { CompileQueue::instance().visit_roots(visitor); });
}

}  // namespace ijen
