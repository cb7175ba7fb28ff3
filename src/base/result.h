#pragma once

#include <type_traits>
#include <utility>

namespace ijen {

// Says that a Java exception now waits on the current thread, where the collector sees it.
struct [[nodiscard]] Thrown {};

template <class T>
class [[nodiscard]] Result {
 public:
  template <class U>
  requires std::is_convertible_v<U, T> Result(U&& value) : value_(std::forward<U>(value)), ok_(true) {}
  Result(Thrown /*unused*/) {}

  bool ok() const { return ok_; }
  T value() { return std::move(value_); }

 private:
  T value_{};
  bool ok_ = false;
};

// Success is `return {};`.
template <>
class [[nodiscard]] Result<void> {
 public:
  Result() = default;
  Result(Thrown /*unused*/) : ok_(false) {}

  bool ok() const { return ok_; }
  void value() {}

 private:
  bool ok_ = true;
};

}  // namespace ijen

// Yields the value of a Result, or returns its failure from the enclosing function.
#define TRY(...)                                                        \
  ({                                                                    \
    auto try_result = (__VA_ARGS__);                                    \
    if (__builtin_expect(!try_result.ok(), 0)) return ::ijen::Thrown{}; \
    try_result.value();                                                 \
  })
