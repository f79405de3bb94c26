#include "maps.hpp"

#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/function.hpp>
#include <boost/compute/iterator/buffer_iterator.hpp>

namespace clwhy::bench {

std::function<void()> boost_transform(const Map& map, const Queue& queue, const Buffer<float>& y,
                                      const Buffer<float>& x, std::size_t n) {
  namespace compute = boost::compute;
  std::string body = map.body;
  for (std::size_t at = 0; (at = body.find("[i]")) != std::string::npos;) body.erase(at, 3);
  const std::string source = "float element(float x" +
                             std::string(map.reads_y ? ", float y) {" : ") { float y;") + body +
                             " return y; }";
  return [n, reads_y = map.reads_y, peer = compute::command_queue(queue.get()),
          ys = compute::buffer(y.get()), xs = compute::buffer(x.get()),
          unary = compute::make_function_from_source<float(float)>("element", source),
          binary = compute::make_function_from_source<float(float, float)>("element",
                                                                           source)]() mutable {
    const auto from = compute::make_buffer_iterator<float>(xs, 0);
    const auto to = compute::make_buffer_iterator<float>(ys, 0);
    if (reads_y) {
      compute::transform(from, from + n, to, to, binary, peer);
    } else {
      compute::transform(from, from + n, to, unary, peer);
    }
  };
}

}  // namespace clwhy::bench
