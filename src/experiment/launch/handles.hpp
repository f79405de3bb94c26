// Owning handles and checked calls, for code that runs in a child process.
#pragma once

#include <fmt/core.h>

#include <stdexcept>

#include "experiment/engine/driver.hpp"
#include "opencl/names.hpp"
#include "probe/session.hpp"

namespace clwhy::experiment {

using probe::Owned;

class DriverRefused : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void require(cl_int status, std::string_view what) {
  if (status != CL_SUCCESS)
    throw DriverRefused(fmt::format("{} gave {}", what, opencl::error_name(status)));
}

// Calls a function that returns a handle, and takes the place for its status last.
template <class Handle, class Create, class... Arguments>
Owned<Handle> create(std::string_view what, cl_int(CL_API_CALL* release)(Handle), Create function,
                     Arguments... arguments) {
  if (!function) throw DriverRefused(fmt::format("the OpenCL library is too old for {}", what));
  cl_int status = CL_SUCCESS;
  Owned<Handle> made(function(arguments..., &status), release);
  require(status, what);
  return made;
}

}  // namespace clwhy::experiment
