#include "cli/run_compressor.hpp"

#include <zstd.h>

#include <algorithm>

namespace clwhy::cli {
namespace {

// Our processor time may be taken from the program, so compression earns a twentieth of a core.
constexpr int64_t compression_share = 20, max_compression_credit_ns = 10'000'000;
constexpr int thorough_zstd_level = 1, hasty_zstd_level = -50;

}  // namespace

ThriftyCompressor::ThriftyCompressor()
    : zstd_(ZSTD_createCCtx(), ZSTD_freeCCtx),
      credit_ns_(max_compression_credit_ns),
      credited_at_ns_(os::monotonic_ns()) {}

std::string_view ThriftyCompressor::compress(std::string_view batch) {
  const uint64_t began = os::monotonic_ns();
  credit_ns_ +=
      static_cast<int64_t>(began - std::exchange(credited_at_ns_, began)) / compression_share;
  credit_ns_ = std::clamp(credit_ns_, -max_compression_credit_ns, max_compression_credit_ns);
  packed_.resize(std::max(packed_.size(), ZSTD_compressBound(batch.size())));
  const size_t size =
      ZSTD_compressCCtx(zstd_.get(), packed_.data(), packed_.size(), batch.data(), batch.size(),
                        credit_ns_ > 0 ? thorough_zstd_level : hasty_zstd_level);
  credit_ns_ -= static_cast<int64_t>(os::monotonic_ns() - began);
  return {packed_.data(), ZSTD_isError(size) ? 0 : size};
}

}  // namespace clwhy::cli
