// Compresses a run's frames, with less effort the busier the program keeps us.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "record/drain/output.hpp"

struct ZSTD_CCtx_s;

namespace clwhy::cli {

class ThriftyCompressor final : public drain::Compressor {
 public:
  ThriftyCompressor();
  std::string_view compress(std::string_view batch) override;

 private:
  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> zstd_;
  std::vector<char> packed_;
  int64_t credit_ns_;
  uint64_t credited_at_ns_;
};

}  // namespace clwhy::cli
