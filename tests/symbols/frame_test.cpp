#include "symbols/frame.hpp"

#include <gtest/gtest.h>

#include <vector>

#include "os/debug_info/code_view.hpp"

namespace clwhy::symbols {
namespace {

const Frame in_main{"/home/me/app.cpp", "main", "/home/me/app", 88};
const Frame in_libc{"sysdeps/start.c", "__libc_start_main", "/lib/libc.so.6", 58};

size_t chosen(const std::vector<Frame>& frames) { return users_frame(frames); }

TEST(UsersFrame, SkipsWrappers) {
  for (const Frame& wrapper : std::vector<Frame>{
           {"/home/me/third_party/CL/cl2.hpp", "enqueueTask", "/home/me/app", 9},
           {"/opt/boost/boost/compute/command_queue.hpp", "finish", "/home/me/app", 9},
           {"/sdk/usr/include/c++/12/bits/stl_algo.h", "for_each", "/home/me/app", 9},
           {"/src/clwhy/src/launch/queue.cpp", "clwhy::Queue::finish", "/home/me/app", 9},
           {"", "clwhy::Kernel::enqueue", "/home/me/app"},
           {"", "cl::CommandQueue::finish", "/home/me/app"}})
    EXPECT_EQ(chosen({wrapper, in_main, in_libc}), 1U) << wrapper.function;
}

TEST(UsersFrame, KeepsTheUsersLookalikes) {
  for (const Frame& own :
       std::vector<Frame>{{"/home/me/src/opencl/backend.cpp", "Backend::run", "/home/me/app", 9},
                          {"/home/me/my_opencl.hpp", "run", "/home/me/app", 9},
                          {"/home/me/ocl.cpp", "ocl::run", "/home/me/app", 9},
                          {"/library/gpu.cpp", "run", "/library/libgpu.so", 9},
                          {"/home/me/solve.cpp", "run", "/home/me/ld-solver", 9},
                          {"/home/me/gpu.cpp", "cluster::run", "/home/me/libgpu.so", 9}})
    EXPECT_EQ(chosen({own, in_main, in_libc}), 0U) << own.file;
}

TEST(UsersFrame, PrefersTheProgramToALibrary) {
  const Frame library{"", "clblast::Axpy", "/usr/lib/libclblast.so.1"};
  EXPECT_EQ(chosen({library, in_main, in_libc}), 1U);
  EXPECT_EQ(chosen({{"axpy.cpp", "Axpy", library.module, 3}, in_main}), 1U);
  EXPECT_EQ(chosen({library, {"", "", "/home/me/app"}, in_libc}), 1U);
  EXPECT_EQ(chosen({library, in_libc, {"", "_start", "/home/me/app"}}), 0U);
}

TEST(UsersFrame, KnowsWindows) {
  const std::string app = R"(C:\Work\app.exe)";
  const Frame own{R"(C:\Work\windows\app.cpp)", "main", app, 88}, nameless{"", "", app};
  for (const Frame& other : std::vector<Frame>{
           {R"(C:\SDK\CL\OpenCL.hpp)", "finish", app, 9},
           {R"(C:\Program Files\VS\VC\Tools\MSVC\14.38\include\thread)", "std::invoke", app, 9},
           {R"(C:\msys64\ucrt64\include\c++\13\bits\invoke.h)", "std::invoke", app, 9},
           {R"(D:\a\_work\1\s\src\vctools\crt\vcstartup\exe_common.inl)", "invoke_main", app, 9},
           {"build/mingw-w64-crt/crt/crtexe.c", "__tmainCRTStartup", app, 9},
           {"", "BaseThreadInitThunk", R"(C:\WINDOWS\System32\KERNEL32.DLL)"},
           {"", "", R"(C:\Python\ucrtbase.dll)"},
           {"", "", R"(C:\Windows\System32\OpenCL.dll)"}}) {
    EXPECT_EQ(chosen({other, own}), 1U) << other.file << other.module;
    EXPECT_EQ(chosen({other, nameless}), 1U) << other.file << other.module;
  }
  EXPECT_EQ(chosen({{R"(C:\Work\gpu.cpp)", "run", R"(C:\Work\Windows\gpu.dll)", 9}, own}), 0U);
}

TEST(FunctionName, IsWhatAProgrammerWouldSay) {
  EXPECT_EQ(os::function_name("main"), "main");
  EXPECT_EQ(os::function_name("f"), "f");
  EXPECT_EQ(os::function_name("blur.constprop.0"), "blur");
  EXPECT_EQ(os::function_name("_ZNK3app6Filter3runEPFviE"), "app::Filter::run");
  EXPECT_EQ(os::function_name("_ZN12_GLOBAL__N_14stepEv.cold"), "step");
  EXPECT_EQ(os::function_name("_Z4axpyIfESt4pairIiiET_"), "axpy<float>");
  EXPECT_EQ(os::function_name("_ZZ4mainENKUlvE_clEv"), "main::{lambda()#1}::operator()");
  EXPECT_EQ(os::function_name("?run@Filter@app@@QEAAXH@Z"), "app::Filter::run");
  EXPECT_EQ(os::function_name("??$axpy@M@@YAXM@Z"), "");
  EXPECT_EQ(os::code_view::plain_name("`anonymous namespace'::step"), "step");
  EXPECT_EQ(os::code_view::plain_name("`main'::`2'::<lambda_1>::run"), "main::<lambda_1>::run");
  EXPECT_EQ(os::code_view::plain_name("main::__l2::<lambda_1>::run"), "main::<lambda_1>::run");
  EXPECT_EQ(os::function_name("_Znonsense"), "_Znonsense");
}

}  // namespace
}  // namespace clwhy::symbols
