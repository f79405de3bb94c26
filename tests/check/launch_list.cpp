// launch-list FILE OPTIONS REPEATS LAUNCH...: builds a source, and runs each launch on new memory.
//
// A launch is "KERNEL GLOBAL LOCAL ARGUMENT...". Sizes are like 64x4, and a local size of 0 is left
// to the driver. An argument is a number (a float if it has a point), or one of these, where N
// counts words of four bytes:
//   int:N float:N zero:N   a buffer of 0, 1, 2...; of values from 0.5 to 1.5; of zeros
//   empty:N out:N          one that nothing wrote; the same, and it is read back
//   local:N svm:N image:WxH sampler:none sampler:clamp null
//   same:I                 the buffer of argument I, from 0
// For each launch it prints the kernel, a hash of what is read back, and the shortest time in ms.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <vector>

#include "common/rig.hpp"

namespace {

using example::check;

std::vector<size_t> sizes_in(std::string text) {
  std::replace(text.begin(), text.end(), 'x', ' ');
  std::istringstream words(text);
  std::vector<size_t> sizes;
  for (size_t size = 0; words >> size;) sizes.push_back(size);
  return sizes;
}

struct Memory {
  cl_mem buffer = nullptr;
  size_t bytes_read_back = 0;
};

Memory make_buffer(const example::Rig& rig, const std::string& kind, size_t words) {
  if (kind == "empty" || kind == "out")
    return {rig.buffer(4 * words), kind == "out" ? 4 * words : 0};
  std::vector<cl_uint> data(words);
  for (size_t i = 0; i < words; i++) {
    const float value = 0.5F + static_cast<float>(i * 37 % 101) / 101;
    if (kind == "int") data[i] = i;
    if (kind == "float") std::memcpy(&data[i], &value, 4);
  }
  return {rig.buffer(4 * words, CL_MEM_COPY_HOST_PTR, data.data()), 4 * words};
}

void add_argument(const example::Rig& rig, cl_kernel kernel, const std::string& word,
                  std::vector<Memory>& all) {
  const cl_uint index = all.size();
  const std::string kind = word.substr(0, word.find(':')), rest = word.substr(word.find(':') + 1);
  const size_t count = std::strtoul(rest.c_str(), nullptr, 10);
  const auto set = [&](const auto& value) {
    CHECK(clSetKernelArg(kernel, index, sizeof value, &value));
  };
  Memory& memory = all.emplace_back();
  if (word == "null") return set(memory.buffer);
  if (kind == word)
    return word.find('.') == std::string::npos ? set(std::stoi(word)) : set(std::stof(word));
  if (kind == "same") return set(all.at(count).buffer);
  if (kind == "local") return CHECK(clSetKernelArg(kernel, index, 4 * count, nullptr));
  if (kind == "svm")
    return CHECK(clSetKernelArgSVMPointer(kernel, index, clSVMAlloc(rig.context, 0, 4 * count, 0)));
  if (kind == "sampler")
    return set(clCreateSampler(rig.context, CL_FALSE,
                               rest == "none" ? CL_ADDRESS_NONE : CL_ADDRESS_CLAMP_TO_EDGE,
                               CL_FILTER_NEAREST, nullptr));
  if (kind == "image") {
    const std::vector<size_t> size = sizes_in(rest);
    const cl_image_format format{CL_RGBA, CL_FLOAT};
    const cl_image_desc description{CL_MEM_OBJECT_IMAGE2D, size.at(0), size.at(1)};
    std::vector<cl_float4> pixels(size[0] * size[1]);
    return set(clCreateImage(rig.context, CL_MEM_COPY_HOST_PTR, &format, &description,
                             pixels.data(), nullptr));
  }
  memory = make_buffer(rig, kind, count);
  set(memory.buffer);
}

void run_launch(const example::Rig& rig, cl_command_queue queue, cl_program program,
                const char* text, int repeats) {
  std::istringstream words(text);
  std::string name, global_text, local_text;
  words >> name >> global_text >> local_text;
  const std::vector<size_t> global = sizes_in(global_text), local = sizes_in(local_text);
  cl_kernel kernel = rig.kernel(program, name.c_str());
  std::vector<Memory> all;
  for (std::string word; words >> word;) add_argument(rig, kernel, word, all);
  cl_ulong shortest = UINT64_MAX;
  for (int round = 0; round < repeats; round++) {
    cl_event event = nullptr;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, global.size(), nullptr, global.data(),
                                 local.at(0) ? local.data() : nullptr, 0, nullptr, &event));
    CHECK(clWaitForEvents(1, &event));
    cl_ulong start = 0, end = 0;
    CHECK(
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, nullptr));
    CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr));
    shortest = std::min(shortest, end - start);
    CHECK(clReleaseEvent(event));
  }
  std::string contents;
  for (const Memory& memory : all) {
    contents.resize(contents.size() + memory.bytes_read_back);
    if (memory.bytes_read_back)
      CHECK(clEnqueueReadBuffer(queue, memory.buffer, CL_TRUE, 0, memory.bytes_read_back,
                                contents.data() + contents.size() - memory.bytes_read_back, 0,
                                nullptr, nullptr));
    if (memory.buffer) CHECK(clReleaseMemObject(memory.buffer));
  }
  CHECK(clReleaseKernel(kernel));
  std::printf("%s %zx %.4f\n", name.c_str(), std::hash<std::string>()(contents),
              static_cast<double>(shortest) / 1e6);
  std::fflush(stdout);
}

}  // namespace

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): a bad list may abort
  if (count < 5) return 2;
  const char* platform = std::getenv("PLATFORM");
  const example::Rig rig(platform ? platform : "");
  std::ostringstream source;
  source << std::ifstream(words[1]).rdbuf();
  cl_program program = rig.build(source.str(), words[2]);
  cl_command_queue queue = rig.new_queue(CL_QUEUE_PROFILING_ENABLE);
  for (int i = 4; i < count; i++) run_launch(rig, queue, program, words[i], std::stoi(words[3]));
}
