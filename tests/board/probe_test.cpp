// The probe, on the scripted driver, whose every launch takes 18 ms.
#include <gtest/gtest.h>

#include "os/library.hpp"
#include "probe/measure.hpp"

namespace clwhy::probe {

TEST(Probe, WithoutTimeItMeasuresTheLeastThatServesAndSaysSo) {
  cl_device_id device = nullptr;
  clGetDeviceIDs(nullptr, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  std::string error;
  void* library = os::load_opencl(error);  // the scripted one, which this program links
  ASSERT_TRUE(library) << error;
  const Ceilings measured = measure_ceilings(library, device, std::chrono::seconds(0));
  const std::optional<Ceilings> stored = parse_ceilings(to_line(measured));
  ASSERT_TRUE(stored);
  EXPECT_GT(stored->bytes_per_second, 0);
  EXPECT_GT(stored->flops_per_second, 0);
  EXPECT_EQ(stored->integer_operations_per_second, 0);
  EXPECT_GT(stored->kernels_skipped, 0);
  EXPECT_EQ(describe(*stored).back().first, "Perhaps too low, since time ran out for");
}

}  // namespace clwhy::probe
