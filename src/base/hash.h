#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

// Hashes that are the same in every run, and wide enough to stand for what was hashed.
namespace ijen {

uint64_t hash_bytes(const void* bytes, size_t count, uint64_t seed = 0);

inline uint64_t hash_text(std::string_view text, uint64_t seed = 0) {
  return hash_bytes(text.data(), text.size(), seed);
}

inline uint64_t hash_words(std::initializer_list<uint64_t> words) {
  return hash_bytes(words.begin(), words.size() * sizeof(uint64_t));
}

}  // namespace ijen
