// Arguments and handles as 64-bit words, and hashes of words.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace clwhy::recorder {

template <class T>
[[gnu::always_inline]] inline uint64_t to_word(T value) {
  if constexpr (std::is_pointer_v<T>)
    return reinterpret_cast<uintptr_t>(value);
  else
    return static_cast<uint64_t>(value);
}

template <class T>
[[gnu::always_inline]] inline T from_word(uint64_t word) {
  if constexpr (std::is_pointer_v<T>)
    return reinterpret_cast<T>(static_cast<uintptr_t>(word));
  else
    return static_cast<T>(word);
}

constexpr uint64_t mix(uint64_t hash, uint64_t word) {
  // `hash` may be a raw address, whose low bits must not cancel those of a nearby `word`.
  hash = (hash * 0xff51afd7ed558ccd ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 32;
}

constexpr uint64_t mix_text(uint64_t hash, const char* text) {
  for (; *text; text++) hash = mix(hash, static_cast<unsigned char>(*text));
  return hash;
}

}  // namespace clwhy::recorder
