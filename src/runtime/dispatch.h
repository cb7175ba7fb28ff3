#pragma once

#include "runtime/method.h"

// [DESIGN] Selector tables
// Interface calls and subtype tests that the display cannot answer share one open-addressed table in each class. The
// key is the address of an interface's Method or of a Class; the value is the Method to run, or 1 or 0. Entries are
// added on first use, so linking builds no interface tables and a look-up takes constant time however many interfaces
// the class has. Class::selectors is the table's address (low half) and its byte mask (high half), changed together.
namespace ijen {

class DeadMetadata;

constexpr uint32_t kSelectorMultiplier = 0x9E3779B1;
constexpr int kSelectorShift = 13;
// ANDed with the mask, this is the byte offset of the first entry to try. An entry is key (low half) and value.
constexpr uint32_t selector_hash(uint32_t key) { return key * kSelectorMultiplier >> kSelectorShift; }

// What Class::selectors holds at first: a table with one empty entry.
uint64_t empty_selector_table();

// None of these collects.
bool is_secondary_subtype(Class& type, Class& super);
// The method that a call of `resolved`, which needs dispatch, runs; null if the call must throw.
Method* find_target(Class& receiver, Method& resolved);
// The same for any method. If the call must throw instead (a null `receiver` stands for a null reference),
// the result is a stand-in that throws when generated code calls it.
Method* dispatch(Thread& thread, Class* receiver, Method& resolved);

void forget_dead_selectors(Class& type, const DeadMetadata& dead);  // With the world stopped.

}  // namespace ijen
