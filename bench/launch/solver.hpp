// The dot product and the example's conjugate-gradient solver, beside Boost.Compute.
#pragma once

#include <clwhy/launch.hpp>
#include <functional>

namespace clwhy::bench {

/// boost::compute::reduce, as the dot product of two buffers.
std::function<float()> boost_dot(const Queue& queue, const Buffer<float>& x,
                                 const Buffer<float>& y);

/// The example's solver on Boost.Compute. The function solves afresh, and returns the residual.
std::function<float()> boost_solver(const Queue& queue, const Buffer<float>& b, std::size_t side,
                                    int iterations);

/// Each prints a Markdown table, and throws if the library's result is not the host's.
void compare_dots(const Context& context);
void compare_solvers(const Context& context);

}  // namespace clwhy::bench
