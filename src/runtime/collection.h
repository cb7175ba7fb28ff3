#pragma once

#include <string>

#include "runtime/thread.h"

// Where the heap meets the runtime: roots, weak tables and references.
namespace ijen {

// Reserves the heap and the metaspace as `options` say. Returns a message for the user if it cannot, else "".
std::string create_heap();
void collect_garbage(Thread& thread);  // A full collection.
void collect_for_code(Thread& thread);
void collect_while_idle(Thread& thread);  // One that also returns all the memory it can.
void retire_buffer(Thread& thread);       // Before a thread ends.

// Zeroed memory with `first_word` (the header, and an array's length) in place, for when the thread's buffer has no
// room. If it is outside the young generation, its cards are dirty.
Result<Ref> allocate_slowly(Thread& thread, size_t bytes, uint64_t first_word);

// While one exists, this thread's allocations succeed on a full heap. It is for the few objects that the program
// believes it has already: those that deoptimization rebuilds.
class HeapOverdraft {
 public:
  HeapOverdraft();
  ~HeapOverdraft();
  HeapOverdraft(const HeapOverdraft&) = delete;
  HeapOverdraft& operator=(const HeapOverdraft&) = delete;

  bool is_drawn = false;  // The heap has proved full, so collecting again would only take time.

 private:
  HeapOverdraft* outer_;
};

void renew_object_stack(Thread& thread);  // Never collects: on a full Eden the old one stays.

uint64_t bytes_allocated_by(const Thread& thread);  // The current thread or a stopped one.
uint64_t bytes_allocated_in_all();                  // With the world stopped.

// Blocks until the collector has put something on the list of pending references.
void wait_for_pending_references(Thread& thread);

enum class SoftReferences : uint8_t { Keep, Clear };
void collect_for_metaspace(Thread& thread, SoftReferences soft_references);

// For tables in higher layers; call at boot. A weak table's visitor sets the slots of dead objects to null.
void add_root_source(void (*visit)(SlotVisitor));
void add_weak_table(void (*visit)(SlotVisitor));
void visit_global_roots(SlotVisitor visitor);  // Those of the root sources, with the world stopped.

}  // namespace ijen
