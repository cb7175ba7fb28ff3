#pragma once

namespace ijen {

// Fills the optimizer's part of `engine`. Its thread starts with the first request.
void start_optimizer();

}  // namespace ijen
