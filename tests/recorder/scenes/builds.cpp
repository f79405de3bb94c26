// Builds whose inputs the trace must hold.
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <vector>

#include "scene.hpp"

namespace {

cl_program from_source(const example::Rig& rig, const char* source) {
  return clCreateProgramWithSource(rig.context, 1, &source, nullptr, nullptr);
}

}  // namespace

// Builds main.cl with $OPTIONS, and prints the status.
SCENE(build_file) {
  std::ifstream file("main.cl", std::ios::binary);
  const std::string source(std::istreambuf_iterator<char>(file), {});
  cl_program program = from_source(rig, source.c_str());
  CHECK(clRetainProgram(program));
  CHECK(clReleaseProgram(program));
  std::printf("%d\n",
              clBuildProgram(program, 0, nullptr, std::getenv("OPTIONS"), nullptr, nullptr));
}

SCENE(generated_header) {
  cl_program program = from_source(rig, "#include \"step.h\"\nkernel void k(global T* a) {}");
  for (const char* text : {"#define T int\n", "#define T float\n"}) {
    std::ofstream("step.h") << text;
    CHECK(clBuildProgram(program, 0, nullptr, "-I .", nullptr, nullptr));
    std::remove("step.h");
  }
}

SCENE(embedded_header) {
  std::ofstream("disk.h") << "#define T int\n";
  cl_program header = from_source(rig, "#define FILE \"disk.h\"\n");
  cl_program program =
      from_source(rig, "#include \"given.h\"\n#include FILE\nkernel void k(global T* a) {}");
  const char* name = "given.h";
  CHECK(clCompileProgram(program, 0, nullptr, "-I .", 1, &header, &name, nullptr, nullptr));
}

SCENE(own_binary) {
  cl_program program = rig.build("kernel void k(global int* a) { *a = 1; }");
  std::vector<unsigned char> binary(
      ask<size_t>(clGetProgramInfo, CL_PROGRAM_BINARY_SIZES, program));
  const unsigned char* bytes = binary.data();
  const size_t size = binary.size();
  CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr));
  clCreateProgramWithBinary(rig.context, 1, &rig.device, &size, &bytes, nullptr, nullptr);
}
