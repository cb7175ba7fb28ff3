#pragma once

#include <string>

#include "runtime/thread.h"

// Where the heap meets the runtime: roots, weak tables and references.
namespace ijen {

// Reserves the heap and the metaspace as `options` say. Returns a message for the user if it cannot, else "".
std::string create_heap();
void collect_garbage(Thread& thread);  // A full collection.
void retire_buffer(Thread& thread);    // Before a thread ends.

// For tables in higher layers; call at boot. A weak table's visitor sets the slots of dead objects to null.
void add_root_source(void (*visit)(SlotVisitor));
void add_weak_table(void (*visit)(SlotVisitor));

}  // namespace ijen
