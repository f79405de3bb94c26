#include <boost/compute/algorithm/copy.hpp>
#include <boost/compute/algorithm/fill.hpp>
#include <boost/compute/algorithm/transform_reduce.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/functional.hpp>
#include <memory>

#include "../../examples/launch/poisson_solver.hpp"
#include "solver.hpp"

namespace clwhy::bench {
namespace {

namespace compute = boost::compute;

// Written by hand, and fused as the example's are. In a lambda or closure, Boost.Compute would put
// each step length into the source, and compile twice in every iteration.
constexpr const char* update_source = R"(
__kernel void update_residual(__global float* r, __global const float* q, float alpha) {
  const size_t i = get_global_id(0);
  r[i] -= alpha * q[i];
}
__kernel void advance(__global float* x, __global float* p, __global const float* r, float alpha,
                      float beta) {
  const size_t i = get_global_id(0);
  x[i] += alpha * p[i];
  p[i] = r[i] + beta * p[i];
})";

// Its inner_product of floats runs in a single work-item, so this is the quick way: what
// transform_reduce does, with the result on the host.
template <class Iterator>
float boost_dot_of(Iterator x, Iterator y, std::size_t n, compute::command_queue& queue) {
  float result = 0;
  const auto products =
      compute::make_transform_iterator(compute::make_zip_iterator(boost::make_tuple(x, y)),
                                       compute::detail::unpack(compute::multiplies<float>()));
  compute::reduce(products, products + n, &result, compute::plus<float>(), queue);
  return result;
}

class BoostSolver {
 public:
  BoostSolver(const Queue& queue, const Buffer<float>& b, std::size_t side)
      : queue_(queue.get()), b_(b.get()), side_(side), length_(side * side) {}

  float solve(int iterations) {
    const auto b = compute::make_buffer_iterator<float>(b_, 0);
    compute::fill(x_.begin(), x_.end(), 0.0f, queue_);
    compute::copy(b, b + length_, r_.begin(), queue_);
    compute::copy(b, b + length_, p_.begin(), queue_);
    float rr = dot(r_, r_);
    const std::size_t grid[] = {side_, side_};
    laplacian_.set_args(q_, p_, static_cast<cl_int>(side_));
    for (int n = 0; n < iterations; ++n) {
      queue_.enqueue_nd_range_kernel(laplacian_, 2, nullptr, grid, nullptr);
      const float alpha = rr / dot(p_, q_);
      update_residual_.set_args(r_, q_, alpha);
      queue_.enqueue_1d_range_kernel(update_residual_, 0, length_, 0);
      const float next_rr = dot(r_, r_);
      advance_.set_args(x_, p_, r_, alpha, next_rr / rr);
      queue_.enqueue_1d_range_kernel(advance_, 0, length_, 0);
      rr = next_rr;
    }
    queue_.finish();
    return std::sqrt(rr);
  }

 private:
  using Vector = compute::vector<float>;

  float dot(const Vector& a, const Vector& b) {
    return boost_dot_of(a.begin(), b.begin(), length_, queue_);
  }

  compute::command_queue queue_;
  compute::buffer b_;
  std::size_t side_;
  std::size_t length_;
  compute::context context_ = queue_.get_context();
  compute::program program_ = compute::program::build_with_source(
      std::string(example::laplacian_source) + update_source, context_);
  compute::kernel laplacian_{program_, "laplacian"};
  compute::kernel update_residual_{program_, "update_residual"};
  compute::kernel advance_{program_, "advance"};
  Vector x_{length_, context_};
  Vector r_{length_, context_};
  Vector p_{length_, context_};
  Vector q_{length_, context_};
};

}  // namespace

std::function<float()> boost_dot(const Queue& queue, const Buffer<float>& x,
                                 const Buffer<float>& y) {
  return [n = x.size(), peer = compute::command_queue(queue.get()), xs = compute::buffer(x.get()),
          ys = compute::buffer(y.get())]() mutable {
    return boost_dot_of(compute::make_buffer_iterator<float>(xs, 0),
                        compute::make_buffer_iterator<float>(ys, 0), n, peer);
  };
}

std::function<float()> boost_solver(const Queue& queue, const Buffer<float>& b, std::size_t side,
                                    int iterations) {
  return [solver = std::make_shared<BoostSolver>(queue, b, side), iterations] {
    return solver->solve(iterations);
  };
}

}  // namespace clwhy::bench
