#pragma once

#include <type_traits>
#include <utility>

namespace ijen {

// A borrowed callable, for parameters. Unlike std::function it never allocates and is cheap to compile.
template <class Signature>
class FunctionRef;

template <class R, class... Parameters>
class FunctionRef<R(Parameters...)> {
 public:
  template <class F>
  requires(!std::is_same_v<std::decay_t<F>, FunctionRef>) FunctionRef(const F& callable)
      : callable_(&callable), call_([](const void* target, Parameters... arguments) -> R {
          return (*static_cast<const F*>(target))(std::forward<Parameters>(arguments)...);
        }) {}

  R operator()(Parameters... arguments) const { return call_(callable_, std::forward<Parameters>(arguments)...); }

 private:
  const void* callable_;
  R (*call_)(const void*, Parameters...);
};

}  // namespace ijen
