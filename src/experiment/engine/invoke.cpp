#include "experiment/engine/invoke.hpp"

#include <type_traits>
#include <utility>

#include "experiment/script/support.hpp"

namespace clwhy::experiment {
namespace {

template <class T>
T from_word(uint64_t word) {
  if constexpr (std::is_pointer_v<T>)
    return reinterpret_cast<T>(static_cast<uintptr_t>(word));
  else
    return static_cast<T>(word);
}

template <class R, class... A, size_t... I>
uint64_t apply_words(R (*function)(A...), [[maybe_unused]] const uint64_t* words,
                     std::index_sequence<I...>) {
  if constexpr (std::is_void_v<R>) {
    function(from_word<A>(words[I])...);
    return 0;
  } else if constexpr (std::is_pointer_v<R>) {
    return reinterpret_cast<uintptr_t>(function(from_word<A>(words[I])...));
  } else {
    return function(from_word<A>(words[I])...);
  }
}

template <class R, class... A>
std::optional<uint64_t> call_with_words(R (*function)(A...), const uint64_t* words) {
  if (!function) return std::nullopt;
  return apply_words(function, words, std::index_sequence_for<A...>());
}

}  // namespace

std::optional<uint64_t> invoke(const Cl& cl, cl_platform_id platform, trace::Api api,
                               const uint64_t* arguments) {
  const auto fetch = [&](const char* name) {
    const auto address_of = cl.clGetExtensionFunctionAddressForPlatform;
    return address_of ? address_of(platform, name) : nullptr;
  };
  switch (api) {
#define CLWHY_CORE_CASE(name, action, signature) \
  case trace::Api::name: return call_with_words(cl.name, arguments);
    CLWHY_CORE_API(CLWHY_CORE_CASE)
#undef CLWHY_CORE_CASE
#define CLWHY_USM_CASE(name) \
  case trace::Api::name:     \
    return call_with_words(reinterpret_cast<name##_fn>(fetch(#name)), arguments);
    CLWHY_REPLAYED_EXTENSIONS(CLWHY_USM_CASE)
#undef CLWHY_USM_CASE
    default: return std::nullopt;
  }
}

}  // namespace clwhy::experiment
