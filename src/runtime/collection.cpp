#include "runtime/collection.h"

#include "base/check.h"
#include "base/options.h"
#include "heap/heap.h"
#include "heap/references.h"
#include "runtime/boot_path.h"
#include "runtime/exceptions.h"
#include "runtime/idleness.h"
#include "runtime/intern_table.h"
#include "runtime/known.h"
#include "runtime/monitor_queues.h"
#include "runtime/observer.h"
#include "runtime/safepoint.h"
#include "runtime/unloading.h"
#include "runtime/virtual_threads.h"

namespace ijen {
namespace {

constinit KnownClass reference_class{"java/lang/ref/Reference"};
constinit KnownField reference_referent{"java/lang/ref/Reference", "referent"};
constinit KnownField reference_next{"java/lang/ref/Reference", "next"};
constinit KnownField reference_discovered{"java/lang/ref/Reference", "discovered"};
constinit KnownClass soft_reference_class{"java/lang/ref/SoftReference"};
constinit KnownField soft_reference_timestamp{"java/lang/ref/SoftReference", "timestamp"};
constinit KnownField soft_reference_clock_field{"java/lang/ref/SoftReference", "clock"};

class Tables {
 public:
  void add(void (*visit)(SlotVisitor)) {
    IJEN_CHECK(count_ < std::size(tables_));
    tables_[count_++] = visit;
  }
  void visit(SlotVisitor visitor) const {
    for (size_t i = 0; i < count_; ++i) tables_[i](visitor);
  }

 private:
  void (*tables_[16])(SlotVisitor) = {};
  size_t count_ = 0;
};

Tables root_sources, weak_tables;
std::atomic<uint32_t> pending_signal{0};
std::atomic<uint64_t> stress_allocations{0}, allocated_by_ended_threads{0};

void visit_shared_roots(SlotVisitor visitor, Extent extent) {
  root_sources.visit(visitor);
  visit_virtual_waiters(visitor, extent);
  visit_threads_to_unblock(visitor);
}

class RuntimeRoots final : public RootSet {
 public:
  void visit_strong(SlotVisitor visitor, Extent extent) override {
    for_each_thread([&](Thread& thread) { thread.visit_roots(visitor); });
    visit_shared_roots(visitor, extent);
  }

  void visit_weak(SlotVisitor visitor, Extent extent) override {
    visit_interned_strings(visitor, extent);
    weak_tables.visit(visitor);
  }

  void visit_in_use(LifetimeVisitor visit_lifetime, SlotVisitor visit_weak_root) override {
    visit_code_in_use(visit_lifetime, visit_weak_root);
  }
  void visit_hidden_lifetimes(Ref object, LifetimeVisitor visit_lifetime, SlotVisitor visit_weak_root) override {
    ijen::visit_hidden_lifetimes(object, visit_lifetime, visit_weak_root);
  }
  void end_unreached_lifetimes() override { unload_unreached_classes(); }
};

// Everything around a collection. The world is stopped.
void run_collection(FunctionRef<void(RootSet&)> body) {
  WorkScope work(Work::Collecting);
  for_each_thread([](Thread& thread) {
    retire(thread.buffer, thread.allocated_bytes);
    thread.object_stack = {};
  });
  if (reference_class.if_loaded() != nullptr) {
    reference_layout.referent = reference_referent.offset();
    reference_layout.next = reference_next.offset();
    reference_layout.discovered = reference_discovered.offset();
  }
  Class* soft_class = soft_reference_class.if_loaded();
  if (soft_class != nullptr) reference_layout.timestamp = soft_reference_timestamp.offset();

  release_module_image();
  RuntimeRoots roots;
  body(roots);

  sort_virtual_waiters_by_age();
  if (soft_class != nullptr && soft_class->mirror) {
    soft_reference_clock_field.set(soft_class->mirror, soft_reference_clock());
  }
  if (pending_references) {
    ++pending_signal;
    futex_wake_all(pending_signal);
  }
}

void collect_now(Thread& thread, Extent extent, Cause cause) {
  with_world_stopped(thread, [&] { run_collection([&](RootSet& roots) { collect(roots, extent, cause); }); });
}

void apply_stress(Thread& thread) {
  if (++stress_allocations % options.stress_gc == 0) collect_now(thread, Extent::Young, Cause::Stress);
}

thread_local HeapOverdraft* overdraft = nullptr;

Ref with_first_word(Ref object, uint64_t first_word) {
  if (object) object.set(0, first_word);
  return object;
}

// Null if the heap is full.
Ref allocate_or_collect(Thread& thread, size_t bytes, uint64_t first_word) {
  auto attempt = [&] {
    return with_first_word(try_allocate(thread.buffer, thread.allocated_bytes, bytes), first_word);
  };
  Root object(thread, attempt());
  if (object) return object.get();
  with_world_stopped(thread, [&] {
    // Another thread may have collected while this one waited for its turn.
    object = attempt();
    if (object) return;
    run_collection([&](RootSet& roots) { object = with_first_word(collect_and_allocate(roots, bytes), first_word); });
    if (object) thread.allocated_bytes += bytes;
  });
  watch_for_idleness();
  return object.get();
}

}  // namespace

std::string create_heap() { return reserve_heap(); }

void collect_garbage(Thread& thread) { collect_now(thread, Extent::Full, Cause::Explicit); }

void collect_for_code(Thread& thread) { collect_now(thread, Extent::Full, Cause::CodeSpace); }

void collect_while_idle(Thread& thread) { collect_now(thread, Extent::Full, Cause::Idle); }

void visit_global_roots(SlotVisitor visitor) { visit_shared_roots(visitor, Extent::Full); }

void collect_for_metaspace(Thread& thread, SoftReferences soft_references) {
  collect_now(thread, Extent::Full, soft_references == SoftReferences::Clear ? Cause::FullMetaspace : Cause::Metaspace);
}

void retire_buffer(Thread& thread) {
  retire(thread.buffer, thread.allocated_bytes);
  allocated_by_ended_threads += std::exchange(thread.allocated_bytes, 0);
}

void renew_object_stack(Thread& thread) {
  constexpr size_t kBytes = 4 * kKilobyte;
  // The first word stays unused, so that no object of the heap ends where the stack begins.
  if (Ref start = try_allocate(thread.buffer, thread.allocated_bytes, kBytes)) {
    thread.object_stack = {uint64_t{start.bits()} + 1, start.bits() + kBytes / 8};
  }
}

uint64_t bytes_allocated_by(const Thread& thread) {
  return thread.allocated_bytes - ((thread.buffer.end - thread.buffer.top) << 3);
}

uint64_t bytes_allocated_in_all() {
  uint64_t total = allocated_by_ended_threads;
  for_each_thread([&](Thread& thread) { total += bytes_allocated_by(thread); });
  return total;
}

Result<Ref> allocate_slowly(Thread& thread, size_t bytes, uint64_t first_word) {
  if (options.stress_gc != 0) apply_stress(thread);
  Ref object = overdraft != nullptr && overdraft->is_drawn ? Ref() : allocate_or_collect(thread, bytes, first_word);
  if (!object && overdraft != nullptr) {
    overdraft->is_drawn = true;
    object = with_first_word(allocate_past_limit(bytes), first_word);
  }
  if (!object) return throw_out_of_memory(thread, "Java heap space");
  if (object.shape().shape_kind != ShapeKind::PrimitiveArray) record_stores(object.address(), bytes / sizeof(Ref));
  if (observer != nullptr) observer->allocated(thread, object);
  return object;
}

HeapOverdraft::HeapOverdraft() : outer_(std::exchange(overdraft, this)) {}
HeapOverdraft::~HeapOverdraft() { overdraft = outer_; }

void wait_for_pending_references(Thread& thread) {
  while (!pending_references) {
    uint32_t seen = pending_signal;
    SafeRegion region(thread);
    futex_wait(pending_signal, seen);
  }
}

void add_root_source(void (*visit)(SlotVisitor)) { root_sources.add(visit); }

void add_weak_table(void (*visit)(SlotVisitor)) { weak_tables.add(visit); }

}  // namespace ijen
