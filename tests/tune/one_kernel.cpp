// Launches one kernel, as the command line describes it:
//
//   one-kernel SOURCE_FILE KERNEL OPTIONS GLOBAL LOCAL REPEATS ARGUMENT...
//
// Sizes are like 640x480, or - for none. An argument is floats:N (of varied values), zeros:N,
// counting:N (ints), half:A (the upper half of argument A's buffer), image:WxH, sampler:, int:V,
// float:V or local:BYTES. printed:N is floats:N, whose hash is printed at the end.
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

#include "common/rig.hpp"

namespace {

std::vector<size_t> sizes_in(const char* text) {
  std::vector<size_t> sizes;
  for (char* end = nullptr; *text && *text != '-'; text = *end ? end + 1 : end)
    sizes.push_back(strtoull(text, &end, 10));
  return sizes;
}

std::vector<float> varied_floats(size_t count) {
  std::vector<float> values(count);
  for (size_t i = 0; i < count; i++) values[i] = 1 + static_cast<float>(i * 7 % 1021) / 1021;
  return values;
}

template <class T>
cl_mem written(const example::Rig& rig, const std::vector<T>& values) {
  const size_t bytes = values.size() * sizeof(T);
  cl_mem buffer = rig.buffer(bytes);
  CHECK(clEnqueueWriteBuffer(rig.queue, buffer, CL_TRUE, 0, bytes, values.data(), 0, nullptr,
                             nullptr));
  return buffer;
}

cl_mem make_memory(const example::Rig& rig, const std::string& kind,
                   const std::vector<size_t>& sizes, const std::vector<cl_mem>& earlier) {
  if (kind == "floats" || kind == "printed") return written(rig, varied_floats(sizes[0]));
  if (kind == "half") {
    size_t bytes = 0;
    CHECK(clGetMemObjectInfo(earlier[sizes[0]], CL_MEM_SIZE, sizeof bytes, &bytes, nullptr));
    const cl_buffer_region region{bytes / 2, bytes / 2};
    return clCreateSubBuffer(earlier[sizes[0]], 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
  }
  if (kind == "image") {
    const cl_image_format format{CL_RGBA, CL_FLOAT};
    const cl_image_desc description{CL_MEM_OBJECT_IMAGE2D, sizes[0], sizes[1]};
    return clCreateImage(rig.context, CL_MEM_COPY_HOST_PTR, &format, &description,
                         varied_floats(4 * sizes[0] * sizes[1]).data(), nullptr);
  }
  std::vector<int> values(sizes[0]);
  if (kind == "counting") std::iota(values.begin(), values.end(), 0);
  return written(rig, values);
}

// Returns the buffers to print.
std::vector<cl_mem> pass_arguments(const example::Rig& rig, cl_kernel kernel,
                                   const std::vector<std::string>& words) {
  std::vector<cl_mem> memories(words.size()), printed;
  for (cl_uint i = 0; i < words.size(); i++) {
    const std::string kind = words[i].substr(0, words[i].find(':'));
    const char* value = words[i].c_str() + kind.size() + 1;
    const auto pass = [&](const auto& it) { CHECK(clSetKernelArg(kernel, i, sizeof it, &it)); };
    if (kind == "int")
      pass(atoi(value));
    else if (kind == "float")
      pass(strtof(value, nullptr));
    else if (kind == "local")
      CHECK(clSetKernelArg(kernel, i, atoi(value), nullptr));
    else if (kind == "sampler")
      pass(clCreateSampler(rig.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST,
                           nullptr));
    else
      pass(memories[i] = make_memory(rig, kind, sizes_in(value), memories));
    if (kind == "printed") printed.push_back(memories[i]);
  }
  return printed;
}

void print_hash(const example::Rig& rig, cl_mem buffer) {
  size_t size = 0;
  CHECK(clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, nullptr));
  std::string bytes(size, '\0');
  CHECK(
      clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, 0, size, bytes.data(), 0, nullptr, nullptr));
  printf("%zx\n", std::hash<std::string>()(bytes));
}

}  // namespace

int main(int argc, char** argv) {
  FILE* file = argc >= 7 ? fopen(argv[1], "rb") : nullptr;
  if (!file) return 2;
  std::string source(1 << 16, '\0');
  source.resize(fread(source.data(), 1, source.size(), file));
  fclose(file);

  const example::Rig rig("");
  cl_kernel kernel = rig.kernel(rig.build(source, argv[3]), argv[2]);
  const std::vector<cl_mem> printed = pass_arguments(rig, kernel, {argv + 7, argv + argc});
  const std::vector<size_t> global = sizes_in(argv[4]), local = sizes_in(argv[5]);
  for (int left = atoi(argv[6]); left > 0; left--) {
    CHECK(clEnqueueNDRangeKernel(rig.queue, kernel, global.size(), nullptr, global.data(),
                                 local.empty() ? nullptr : local.data(), 0, nullptr, nullptr));
    CHECK(clFinish(rig.queue));
  }
  for (cl_mem buffer : printed) print_hash(rig, buffer);
}
