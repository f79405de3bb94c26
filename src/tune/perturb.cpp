#include "tune/perturb.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace clwhy::tune {
namespace {

// From 0 to 1.
double next_fraction(uint64_t& seed) {
  seed = seed * 6364136223846793005 + 1442695040888963407;
  return static_cast<double>(seed >> 11) * 0x1p-53;
}

template <class Float>
void jitter(std::string& bytes, bool is_mild, uint64_t& seed) {
  for (char *at = bytes.data(), *end = at + bytes.size(); at + sizeof(Float) <= end;
       at += sizeof(Float)) {
    Float value;
    std::memcpy(&value, at, sizeof value);
    const double fraction = next_fraction(seed);
    // A tiny number may be an integer that is kept among floats.
    if (std::isnormal(value))
      value = static_cast<Float>(value * (1 - fraction * (is_mild ? 0x1p-14 : 0x1p-2)));
    else if (!is_mild && (value == 0 || !std::isfinite(value)))
      value = static_cast<Float>(0.25 + fraction / 2);
    std::memcpy(at, &value, sizeof value);
  }
}

// Integers may be indexes, so they only change places.
void shuffle_neighbours(std::string& bytes, size_t element, uint64_t& seed) {
  for (size_t at = 0; at + 2 * element <= bytes.size(); at += element)
    if (next_fraction(seed) < 0.5)
      std::swap_ranges(&bytes[at], &bytes[at + element], &bytes[at + element]);
}

size_t element_bytes(const experiment::Subject& subject, const experiment::Store& store) {
  for (size_t i = 0; i < subject.arguments.size(); i++)
    if (subject.arguments[i].object == store.root)
      return subject.model.function_of(subject.launch)->parameter(i).type.size;
  return 0;
}

}  // namespace

std::vector<std::string> perturbed(const experiment::Subject& subject,
                                   const experiment::Inputs& inputs, uint32_t perturbation) {
  const bool has_floats = std::ranges::any_of(subject.stores, &experiment::Store::float_bytes);
  std::vector<std::string> all(subject.stores.size());
  uint64_t seed = 1;
  for (size_t i = 0; i < all.size(); i++) {
    const experiment::Store& store = subject.stores[i];
    const size_t element = has_floats || perturbation ? 0 : element_bytes(subject, store);
    if (store.float_bytes || element) all[i] = inputs.of(i);
    if (store.float_bytes == 4) jitter<float>(all[i], perturbation, seed);
    if (store.float_bytes == 8) jitter<double>(all[i], perturbation, seed);
    if (element) shuffle_neighbours(all[i], element, seed);
  }
  return all;
}

}  // namespace clwhy::tune
