#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <new>
#include <span>
#include <type_traits>
#include <utility>

namespace ijen {

// Memory for one thread's task, freed as a whole. Destructors do not run.
class Arena {
 public:
  Arena() = default;
  ~Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  // 8-aligned and not zeroed.
  void* allocate(size_t bytes) {
    bytes = (bytes + 7) & ~size_t{7};
    if (bytes > static_cast<size_t>(end_ - top_)) add_chunk(bytes);
    return std::exchange(top_, top_ + bytes);
  }

  template <class T, class... Arguments>
  T* make(Arguments&&... arguments) {
    static_assert(std::is_trivially_destructible_v<T>);
    return new (allocate(sizeof(T))) T(std::forward<Arguments>(arguments)...);
  }
  template <class T>
  std::span<T> make_array(size_t count, const T& value = T()) {
    static_assert(std::is_trivially_destructible_v<T>);
    T* elements = static_cast<T*>(allocate(count * sizeof(T)));
    for (size_t i = 0; i < count; ++i) new (elements + i) T(value);
    return {elements, count};
  }
  template <class T>
  std::span<std::remove_const_t<T>> copy(std::span<T> from) {
    auto* elements = static_cast<std::remove_const_t<T>*>(allocate(from.size_bytes()));
    if (!from.empty()) std::memcpy(static_cast<void*>(elements), from.data(), from.size_bytes());
    return {elements, from.size()};
  }

  size_t bytes_reserved() const { return reserved_; }

 private:
  struct Chunk {
    Chunk* previous;
  };

  void add_chunk(size_t bytes);

  uint8_t* top_ = nullptr;
  uint8_t* end_ = nullptr;
  Chunk* chunks_ = nullptr;
  size_t reserved_ = 0;
};

// A growable array of plain values in an arena. Growing leaves the old elements readable, so a span of it stays safe.
template <class T>
class ArenaVector {
 public:
  explicit ArenaVector(Arena& arena) : arena_(&arena) {}
  ArenaVector(ArenaVector&& other) noexcept : arena_(other.arena_) { *this = std::move(other); }
  ArenaVector& operator=(ArenaVector&& other) noexcept {
    std::swap(arena_, other.arena_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }

  T* data() const { return data_; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](size_t index) const { return data_[index]; }
  T& front() const { return data_[0]; }
  T& back() const { return data_[size_ - 1]; }
  std::span<T> span() const { return {data_, size_}; }

  void reserve(size_t count) {
    if (count <= capacity_) return;
    T* old = std::exchange(data_, static_cast<T*>(arena_->allocate(count * sizeof(T))));
    if (size_ != 0) std::memcpy(static_cast<void*>(data_), old, size_ * sizeof(T));
    capacity_ = count;
  }
  void push_back(const T& value) {
    if (size_ == capacity_) reserve(capacity_ == 0 ? 2 : 2 * size_t{capacity_});
    new (data_ + size_++) T(value);
  }
  T pop_back() { return data_[--size_]; }
  void clear() { size_ = 0; }
  void resize(size_t count, const T& value = T()) {
    if (count > capacity_) reserve(count > 2 * size_t{capacity_} ? count : 2 * size_t{capacity_});
    for (size_t i = size_; i < count; ++i) new (data_ + i) T(value);
    size_ = count;
  }
  void assign(std::span<const T> values) {
    clear();
    reserve(values.size());
    for (const T& value : values) push_back(value);
  }
  void insert(size_t index, T value) {
    push_back(value);
    std::memmove(static_cast<void*>(data_ + index + 1), data_ + index, (size_ - 1 - index) * sizeof(T));
    data_[index] = value;
  }
  void erase(size_t index) {
    std::memmove(static_cast<void*>(data_ + index), data_ + index + 1, (--size_ - index) * sizeof(T));
  }
  template <class Predicate>
  void erase_if(Predicate doomed) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < size_; ++i) {
      if (!doomed(data_[i])) data_[kept++] = data_[i];
    }
    size_ = kept;
  }
  // size() if it is absent.
  size_t index_of(const T& value) const {
    size_t index = 0;
    while (index < size_ && !(data_[index] == value)) ++index;
    return index;
  }
  bool contains(const T& value) const { return index_of(value) < size_; }

 private:
  Arena* arena_;
  T* data_ = nullptr;
  uint32_t size_ = 0;
  uint32_t capacity_ = 0;
};

}  // namespace ijen
