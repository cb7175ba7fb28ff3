#pragma once

#include <vector>

#include "cache/class_table.h"

// A feedback vector as bytes: its counts in the order of their instructions, with classes by their numbers.
namespace ijen::cache {

std::vector<uint8_t> encode_feedback(FeedbackVector& vector, const Census& census);

// Adds the counts to the method's vector. A receiver that this run lacks is left out. Never collects.
void add_feedback(Bytes encoded, FeedbackVector& vector, const ClassTable& classes);

// How many branches and calls the vector has counted.
uint64_t counted_steps(FeedbackVector& vector);

}  // namespace ijen::cache
