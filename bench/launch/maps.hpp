// The maps y = f(x, y) under test, and the peers that compute them.
#pragma once

#include <clwhy/launch.hpp>
#include <functional>
#include <string>
#include <vector>

namespace clwhy::bench {

struct Map {
  std::string name;
  std::string body;  ///< In terms of x[i] and y[i].
  bool reads_y;
  void (*openmp)(float* y, const float* x, std::size_t n);
};

const std::vector<Map>& all_maps();

/// boost::compute::transform over the first `n` elements.
std::function<void()> boost_transform(const Map& map, const Queue& queue, const Buffer<float>& y,
                                      const Buffer<float>& x, std::size_t n);

struct MapOptions {
  std::vector<std::string> names;
  bool small = false;
  bool large = false;
  bool sweep = false;
  bool verbose = false;  ///< Print every variant of the sweep.
};

/// Prints a Markdown table, and the ratios that the targets are stated in.
void compare_maps(const Context& context, const MapOptions& options);
void compare_overhead(const Context& context);
/// How long each call that can stall takes while the device is busy, beside the C API's usual way.
void compare_stalls(const Context& context);

}  // namespace clwhy::bench
