// Each kind of image, argument, program and allocation.
#include <CL/cl_ext.h>

#include <atomic>
#include <cstring>
#include <fstream>
#include <iterator>

#include "cases.hpp"

namespace example {
namespace {

// Fields that the image's type does not use hold junk, as they do in many programs.
void layered_images(Rig& rig, bool /*fixed*/) {
  constexpr size_t junk = size_t{1} << 46;
  struct Shape {
    cl_image_desc desc;
    size_t whole[3];
  };
  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  for (const Shape& shape : {Shape{{CL_MEM_OBJECT_IMAGE1D, 9, junk, junk, junk}, {9, 1, 1}},
                             {{CL_MEM_OBJECT_IMAGE1D_ARRAY, 9, junk, junk, 5, 48, 48}, {9, 5, 1}},
                             {{CL_MEM_OBJECT_IMAGE2D_ARRAY, 9, 5, junk, 3, 48, 288}, {9, 5, 3}},
                             {{CL_MEM_OBJECT_IMAGE3D, 9, 5, 3, junk, 48, 288}, {9, 5, 3}}}) {
    cl_int status;
    cl_mem image = clCreateImage(rig.context, CL_MEM_COPY_HOST_PTR, &format, &shape.desc,
                                 numbers(20).data(), &status);
    CHECK(status);
    const size_t* whole = shape.whole;
    const size_t corner[3] = {}, inside[] = {2, whole[1] > 1, whole[2] > 1},
                 part[] = {4, whole[1] / 2 + 1, whole[2] / 2 + 1};
    const size_t slice = whole[2] > 1 ? 128 : whole[1] > 1 ? 32 : 0;
    CHECK(clEnqueueWriteImage(rig.queue, image, CL_TRUE, corner, part, 32, slice,
                              numbers(21).data(), 0, nullptr, nullptr));
    size_t row_pitch, slice_pitch;
    auto* mapped = static_cast<char*>(
        clEnqueueMapImage(rig.queue, image, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, inside, part,
                          &row_pitch, &slice_pitch, 0, nullptr, nullptr, &status));
    CHECK(status);
    if (shape.desc.image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY) row_pitch = slice_pitch;
    for (size_t z = 0; z < part[2]; z++)
      for (size_t y = 0; y < part[1]; y++)
        std::memcpy(mapped + z * slice_pitch + y * row_pitch, numbers(z * 9 + y).data(), 16);
    CHECK(clEnqueueUnmapMemObject(rig.queue, image, mapped, 0, nullptr, nullptr));
    const cl_uint color[] = {1, 2, 3, 4};
    const size_t two[] = {2, 1, 1};
    CHECK(clEnqueueFillImage(rig.queue, image, color, corner, two, 0, nullptr, nullptr));
    CHECK(clEnqueueReadImage(rig.queue, image, CL_TRUE, corner, whole, 0, 0, numbers(0).data(), 0,
                             nullptr, nullptr));
    cl_mem copy = rig.buffer(4 * whole[0] * whole[1] * whole[2]);
    CHECK(
        clEnqueueCopyImageToBuffer(rig.queue, image, copy, corner, whole, 0, 0, nullptr, nullptr));
    read_back(rig, copy, 4 * whole[0] * whole[1] * whole[2]);
  }
}

// The kernel's name makes a C type of `cl` + `_kernel`.
void arguments(Rig& rig, bool /*fixed*/) {
  cl_kernel kernel = rig.kernel(rig.build(R"(
      typedef struct { uchar r, g, b; } Pixel;
      typedef struct { long far; int table[300]; } Large;
      typedef global uint* Words;
      kernel void cl(Words out, constant uint* table, char small, short3 three, float2 two, long wide,
                     uint16 many, Pixel pixel, Large large, local uint* shared, global uint* absent,
                     read_only image1d_buffer_t line) {
        size_t i = get_global_id(0) - 64, at = get_local_id(0);
        shared[at] = table[i] + small + three.z + as_uint(two.y) + (wide >> 20) + many.sf + pixel.b +
                     large.table[299] + (absent ? 1 : 2) + read_imageui(line, (int)i).x;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = shared[15 - at];
      })"),
                                "cl");
  const unsigned char pixel[] = {7, 8, 9};
  char large[1208];
  std::memcpy(large, numbers(22).data(), sizeof large);
  cl_mem out = rig.buffer(256), table = filled(rig, 23), absent = nullptr;
  set_arguments(kernel, out, table, cl_char{-3}, cl_short3{{1, 2, -3}}, cl_float2{{0.5F, -1e-40F}},
                cl_long{INT64_MIN + 5}, cl_uint16{{1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 3, 4, 5, 6}},
                pixel, large);
  CHECK(clSetKernelArg(kernel, 9, 64, nullptr));
  CHECK(clSetKernelArg(kernel, 10, sizeof absent, &absent));
  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  cl_image_desc desc{CL_MEM_OBJECT_IMAGE1D_BUFFER, 64};
  desc.buffer = filled(rig, 24);
  cl_mem line = clCreateImage(rig.context, 0, &format, &desc, nullptr, nullptr);
  CHECK(clSetKernelArg(kernel, 11, sizeof line, &line));
  const size_t offset = 64, global = 64, local = 16;
  CHECK(
      clEnqueueNDRangeKernel(rig.queue, kernel, 1, &offset, &global, &local, 0, nullptr, nullptr));
  read_back(rig, out, 256);
}

cl_program unbuilt(Rig& rig, const char* source) {
  return clCreateProgramWithSource(rig.context, 1, &source, nullptr, nullptr);
}

// The two parts share a header with no guard, and differ in a macro and a static function.
void linked(Rig& rig, bool /*fixed*/) {
  cl_program header = unbuilt(rig, "typedef struct { uint bits; } Word;\nuint stir(Word word);\n");
  const char* name = "parts/word.h";
  const auto compiled = [&](const char* source, const char* options) {
    cl_program part = unbuilt(rig, source);
    CHECK(clCompileProgram(part, 0, nullptr, options, 1, &header, &name, nullptr, nullptr));
    return part;
  };
  const cl_program parts[] = {
      compiled("#include \"parts/word.h\"\nstatic uint key(void) { return KEY; }\n"
               "uint stir(Word word) { return word.bits * key(); }",
               "-DKEY=3"),
      compiled("#include \"parts/word.h\"\nstatic uint key(void) { return KEY; }\n"
               "kernel void joined(global uint* x) {\n"
               "  x[get_global_id(0)] = stir((Word){x[get_global_id(0)]}) + key();\n}",
               "-DKEY=5")};
  cl_int status;
  cl_program whole =
      clLinkProgram(rig.context, 0, nullptr, "", 2, parts, nullptr, nullptr, &status);
  CHECK(status);
  cl_mem data = filled(rig, 25);
  const Launch launch{rig.kernel(whole, "joined"), 16, 16};
  set_arguments(launch.kernel, data);
  rig.run(launch);
  read_back(rig, data);
}

// The first build fails. The second one's callback makes the kernel, on PoCL and Oclgrind before
// it returns. Intel's runtime cannot build a program that once failed.
void build_callback(Rig& rig, bool /*fixed*/) {
  static cl_kernel kernel;
  static std::atomic<bool> called;
  cl_program program = unbuilt(rig, "kernel void late(global uint* x) { x[0] = KEY; }");
  clBuildProgram(program, 0, nullptr, "", nullptr, nullptr);
  const auto on_built = [](cl_program built, void*) {
    kernel = clCreateKernel(built, "late", nullptr);
    called = true;
  };
  CHECK(clBuildProgram(program, 0, nullptr, "-DKEY=9", on_built, nullptr));
  while (!called) sleep_ms(1);
  cl_mem data = filled(rig, 26);
  set_arguments(kernel, data);
  rig.run({kernel, 1, 1});
  read_back(rig, data);
}

// Adds specialization constant 1 to each word. It is assembled from add_key.spvasm.
void il(Rig& rig, bool /*fixed*/) {
  std::ifstream file("add_key.spv", std::ios::binary);
  const std::string code{std::istreambuf_iterator<char>(file), {}};
  cl_int status;
  cl_program program = clCreateProgramWithIL(rig.context, code.data(), code.size(), &status);
  CHECK(status);
  const cl_uint key = 123456789;
  CHECK(clSetProgramSpecializationConstant(program, 1, sizeof key, &key));
  CHECK(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
  cl_mem data = filled(rig, 27);
  const Launch launch{rig.kernel(program, "add_key"), 1024, 256};
  set_arguments(launch.kernel, data);
  rig.run(launch);
  read_back(rig, data);
}

// The kernel's pointer is aligned as no sub-buffer could be.
void usm(Rig& rig, bool /*fixed*/) {
  cl_platform_id platform;
  CHECK(clGetDeviceInfo(rig.device, CL_DEVICE_PLATFORM, sizeof platform, &platform, nullptr));
#define USM(name) \
  reinterpret_cast<name##_fn>(clGetExtensionFunctionAddressForPlatform(platform, #name))
  const auto copy = [&](void* to, const void* from, size_t size) {
    CHECK(USM(clEnqueueMemcpyINTEL)(rig.queue, CL_TRUE, to, from, size, 0, nullptr, nullptr));
  };
  auto* data = static_cast<cl_uint*>(
      USM(clDeviceMemAllocINTEL)(rig.context, rig.device, nullptr, bytes, 0, nullptr));
  copy(data, numbers(28).data(), bytes);
  void* staging = USM(clHostMemAllocINTEL)(rig.context, nullptr, 256, 0, nullptr);
  copy(staging, numbers(29).data(), 256);
  copy(data + 100, staging, 256);
  void* shared = USM(clSharedMemAllocINTEL)(rig.context, rig.device, nullptr, bytes, 0, nullptr);
  copy(shared, numbers(30).data(), bytes);
  CHECK(USM(clEnqueueMemFillINTEL)(rig.queue, data + 8, "abcd", 4, 64, 0, nullptr, nullptr));
  const Launch launch = scrambler(rig, nullptr, 512);
  for (void* pointer : {static_cast<void*>(data + 3), shared}) {
    CHECK(USM(clSetKernelArgMemPointerINTEL)(launch.kernel, 0, pointer));
    rig.run(launch);
    copy(numbers(0).data(), pointer, bytes / 2);
  }
  for (void* pointer : {static_cast<void*>(data), staging, shared})
    CHECK(USM(clMemBlockingFreeINTEL)(rig.context, pointer));
#undef USM
}

// Each frame builds the same program anew.
void rebuilds(Rig& rig, bool /*fixed*/) {
  cl_mem data = filled(rig, 31);
  for (int frame = 0; frame < 3; frame++) {
    const Launch launch{rig.kernel(rig.build(scramble_source), "scramble"), 16, 16};
    set_arguments(launch.kernel, data, 7U);
    rig.run(launch);
  }
}

// One process for all, since starting a driver costs more than any of them.
void objects(Rig& rig, bool fixed) {
  for (const auto part : {layered_images, arguments, linked}) part(rig, fixed);
}

}  // namespace

std::vector<Case> object_cases() {
  return {{"objects", objects}, {"linked", linked}, {"build-callback", build_callback},
          {"il", il},           {"usm", usm},       {"rebuilds", rebuilds}};
}

}  // namespace example
