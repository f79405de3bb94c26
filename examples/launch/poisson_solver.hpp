// Conjugate gradients for Poisson's equation on a square grid. The step lengths stay on the device,
// so an iteration is enqueued without waiting for the one before.
#pragma once

#include <clwhy/launch.hpp>
#include <cmath>
#include <utility>

namespace example {

/// q = A p, for the five-point Laplacian with zeros around the grid.
inline constexpr const char* laplacian_source = R"(
__kernel void laplacian(__global float* q, __global const float* p, int side) {
  const int x = get_global_id(0), y = get_global_id(1), at = y * side + x;
  const float west = x > 0 ? p[at - 1] : 0.0f, east = x < side - 1 ? p[at + 1] : 0.0f;
  const float north = y > 0 ? p[at - side] : 0.0f, south = y < side - 1 ? p[at + side] : 0.0f;
  q[at] = 4 * p[at] - west - east - north - south;
})";

class PoissonSolver {
 public:
  PoissonSolver(const clwhy::Queue& queue, std::size_t side)
      : queue_(queue), context_(queue.context()), side_(side), length_(side * side) {}

  /// Starts to solve A x = b, from x = 0.
  void start(const clwhy::Buffer<float>& b) {
    queue_.fill(x_, 0.0f);
    queue_.copy(b, r_);
    queue_.copy(b, p_);
    dot_.set_args(r_, r_).submit(queue_, length_, rr_);
  }

  void iterate() {
    laplacian_.set_args(q_, p_, side_).submit(queue_, {side_, side_});
    dot_.set_args(p_, q_).submit(queue_, length_, pq_);
    update_residual_.set_args(r_, q_, rr_, pq_).submit(queue_, length_, next_rr_);
    advance_.set_args(x_, p_, r_, rr_, pq_, next_rr_).submit(queue_, length_);
    std::swap(rr_, next_rr_);
  }

  /// The length of b - A x. This is the only call that waits.
  float residual() const { return std::sqrt(queue_.to_vector(rr_)[0]); }
  const clwhy::Buffer<float>& solution() const { return x_; }

 private:
  // Once the residual is exactly 0, further iterations must change nothing.
  static constexpr const char* ratio =
      "float ratio(float a, float b) { return b > 0 ? a / b : 0; }";

  clwhy::Queue queue_;
  clwhy::Context context_;
  std::size_t side_;
  std::size_t length_;

  clwhy::Kernel laplacian_ = context_.build(laplacian_source).kernel("laplacian");
  clwhy::Reduction<float> dot_ = context_.dot<float>();
  // A map may write, so one pass both updates the residual and measures it.
  clwhy::Reduction<float> update_residual_ = context_.reduction<float>(
      "update_residual", "float* r, const float* q, const float* rr, const float* pq",
      "r[i] -= ratio(*rr, *pq) * q[i]; return r[i] * r[i];", "a + b", "0", ratio);
  clwhy::Elementwise advance_ = context_.elementwise(
      "advance",
      "float* x, float* p, const float* r, const float* rr, const float* pq, const float* next_rr",
      "x[i] += ratio(*rr, *pq) * p[i]; p[i] = r[i] + ratio(*next_rr, *rr) * p[i];", ratio);

  clwhy::Buffer<float> x_ = context_.buffer<float>(length_);
  clwhy::Buffer<float> r_ = context_.buffer<float>(length_);  // The residual,
  clwhy::Buffer<float> p_ = context_.buffer<float>(length_);  // the direction of search,
  clwhy::Buffer<float> q_ = context_.buffer<float>(length_);  // and A p.
  clwhy::Buffer<float> rr_ = context_.buffer<float>(1);       // Their dot products.
  clwhy::Buffer<float> next_rr_ = context_.buffer<float>(1);
  clwhy::Buffer<float> pq_ = context_.buffer<float>(1);
};

}  // namespace example
