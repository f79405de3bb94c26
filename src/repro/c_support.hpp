// The helpers that a reproducer's C calls.
#pragma once

#include <string>
#include <string_view>

namespace clwhy::replay {

// The text of support.h, with only the helpers that `program` names.
std::string support_header(std::string_view program);

// The environment in which no driver keeps compiled kernels.
inline constexpr std::pair<const char*, const char*> cold_cache_settings[] = {
    {"POCL_KERNEL_CACHE", "0"}, {"CUDA_CACHE_DISABLE", "1"}, {"MESA_SHADER_CACHE_DISABLE", "true"}};

extern const std::string_view repro_cmake_lists;

}  // namespace clwhy::replay
