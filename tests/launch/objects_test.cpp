// Devices, memory, queues, events and programs.

#include <array>
#include <filesystem>
#include <fstream>
#include <future>
#include <numeric>
#include <set>

#include "spy.hpp"

namespace clwhy::test {
namespace {

namespace fs = std::filesystem;
using Objects = LaunchTest;
using Ints = std::vector<int>;

Ints counting_up(std::size_t count) {
  Ints values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

TEST_F(Objects, DevicesAreChosenByKindIndexOrName) {
  const Device device = context.device();
  std::string shouted = " " + device.name() + "\r\n";
  for (char& c : shouted) c = static_cast<char>(std::toupper(c));
  EXPECT_EQ(Device::choose(shouted), device);
  EXPECT_EQ(Device::choose(device.is_cpu() ? "CPU" : "gpu"), device);
  EXPECT_EQ(Device::choose("0"), Device::all()[0]);
  setenv("CLWHY_DEVICE", "abacus", 1);
  expect_error(CL_DEVICE_NOT_FOUND, {"CLWHY_DEVICE=abacus", device.name().c_str()},
               [] { Context(); });
  EXPECT_EQ(Context(device.name()).device(), device);
  unsetenv("CLWHY_DEVICE");
}

TEST_F(Objects, TransfersMoveTheWholeSource) {
  const Buffer<int> buffer = context.buffer(counting_up(8));
  queue.write(buffer.slice(1, 3), Ints{-1, -2});
  queue.fill(buffer.slice(6, 2), 9);
  queue.copy(buffer.slice(0, 2), buffer.slice(3, 2));
  std::array<int, 8> host{};
  queue.read(buffer, HostSpan(host.data(), 8)).wait();
  EXPECT_EQ(host, (std::array{0, -1, -2, 0, -1, 5, 9, 9}));

  Ints small(7);
  expect_error(CL_INVALID_VALUE, {"source has 32 bytes and the target only 28"},
               [&] { queue.read(buffer, small); });
  expect_error(CL_INVALID_VALUE, {"the buffer has 8 elements"}, [&] { buffer.slice(1, SIZE_MAX); });
  expect_error(CL_INVALID_BUFFER_SIZE, {"at most"}, [&] { context.buffer<int>(SIZE_MAX / 2); });
  expect_error(CL_INVALID_MEM_OBJECT, {"empty buffer"}, [&] { queue.read(Buffer<int>(), small); });
  expect_error(CL_INVALID_CONTEXT, {"another context"},
               [&] { queue.fill(Context().buffer<int>(1), 0); });
}

TEST_F(Objects, NothingIsAValidSize) {
  Ints none;
  const Buffer<int> empty = context.buffer(none);
  after(queue.write(empty, none), queue.fill(empty, 1), queue.copy(empty, empty),
        queue.read(empty, none))
      .wait();
  EXPECT_EQ(
      queue.map(empty).size() + context.pinned<int>(0).size() + queue.temporary<int>(0).size(), 0U);
}

TEST_F(Objects, FillTakesElementsOfAnySize) {
  using Triple = std::array<int, 3>;
  const Buffer<Triple> buffer = context.buffer<Triple>(300001);
  queue.fill(buffer, {1, 2, 3});
  EXPECT_TRUE(queue.to_vector(buffer) == std::vector<Triple>(300001, {1, 2, 3}));
}

TEST_F(Objects, SubBuffersNestAndKeepTheirParent) {
  Buffer<int> whole = context.buffer(counting_up(4096));
  const Buffer<int> inner = whole.sub_buffer(1024, 2048).sub_buffer(1024, 2);
  expect_error(CL_MISALIGNED_SUB_BUFFER_OFFSET, {"at byte 4100", "start at byte 4096"},
               [&] { whole.sub_buffer(1025, 1); });
  whole = {};
  EXPECT_EQ(queue.to_vector(inner), (Ints{2048, 2049}));
}

TEST_F(Objects, Rectangles) {
  const Buffer<int> grid = context.buffer(counting_up(16));
  Ints corner(4);
  queue.read_rect(grid, {{2, 1}, 4}, corner, {}, {2, 2}).wait();
  EXPECT_EQ(corner, (Ints{6, 7, 10, 11}));
  const Buffer<int> other = context.buffer(Ints(6));
  queue.write_rect(other, {{0, 0}, 3}, corner, {{1, 0}, 2}, {1, 2});
  queue.copy_rect(grid.slice(4, 12), {{0, 1}, 4}, other, {{1, 0}, 3}, {2, 2});
  EXPECT_EQ(queue.to_vector(other), (Ints{7, 8, 9, 11, 12, 13}));
  expect_error(CL_INVALID_VALUE, {"ends at element 6, and the host range has 4"}, [&] {
    queue.read_rect(grid, {{}, 4}, corner, {}, {2, 3});
  });
}

TEST_F(Objects, MappingsAndPinnedMemory) {
  const Queue unordered = context.queue(Mode::out_of_order);
  const Buffer<int> buffer = context.buffer(counting_up(4));
  for (int& value : unordered.map(buffer.slice(2, 2))) value *= 10;
  Pinned<int> pinned = context.pinned<int>(4);
  unordered.read(buffer, pinned).wait();
  EXPECT_EQ(Ints(pinned.begin(), pinned.end()), (Ints{0, 1, 20, 30}));
  Mapping<int> mapping = queue.map(buffer, Access::read_only);
  mapping.unmap().wait();
  expect_error(CL_INVALID_OPERATION, {"nothing is mapped"}, [&] { mapping.unmap(); });
}

TEST_F(Objects, ImagesAndSamplers) {
  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  const Image image = context.image(format, {4, 2});
  const Image copy = context.image(format, {4, 2});
  queue.write(image, counting_up(8));
  queue.fill(copy, {7, 0, 0, 0});
  queue.copy(image.region(Range(2, 1).with_offset({2, 1})), copy);
  const Buffer<int> pixels = context.buffer<int>(8);
  queue.copy(copy, pixels);
  EXPECT_EQ(queue.to_vector(pixels), (Ints{6, 7, 7, 7, 7, 7, 7, 7}));

  Kernel sample =
      context
          .build(
              "__kernel void sample(__global int* out, __read_only image2d_t in, sampler_t s) {"
              "  out[get_global_id(0)] = read_imageui(in, s, (int2)(get_global_id(0), 1)).x; }")
          .kernel("sample");
  sample.set_args(pixels, image, context.sampler(CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST));
  sample.enqueue(queue, 8, CpuAdjust::off);
  EXPECT_EQ(queue.to_vector(pixels), (Ints{4, 5, 6, 7, 7, 7, 7, 7}));
  EXPECT_EQ(Image::wrap(context, image.get()).height(), 2U);
  expect_error(CL_INVALID_VALUE, {"4x2 pixels take 32 bytes"},
               [&] { queue.write(image, counting_up(7)); });
  expect_error(CL_INVALID_VALUE, {"dimension 1"}, [&] { image.region({4, 3}); });
}

TEST_F(Objects, TemporariesAreReusedUnlessTheyStray) {
  for (const Queue& home : {queue, context.queue(Mode::out_of_order)}) {
    spy().created.clear();
    for (int round = 0; round < 20; ++round) {
      {
        const Buffer<int> temporary = home.temporary<int>(1000 + round);
        EXPECT_EQ(home.to_vector(temporary, home.fill(temporary, round)),
                  Ints(1000 + round, round));
      }
      home.finish();
    }
    EXPECT_EQ(spy().created.size(), 1U);
  }
  context.queue().fill(queue.temporary<int>(1000), 0).wait();
  EXPECT_NE(queue.temporary<int>(1000).get(), nullptr);
  EXPECT_EQ(spy().created.size(), 2U);
  queue.temporary<int>(1000);
  EXPECT_EQ(spy().created.size(), 3U) << "one whose handle was lent may still be in use";
}

TEST_F(Objects, AnUnorderedQueueNeverReusesATemporaryInFlight) {
  const Queue unordered = context.queue(Mode::out_of_order);
  if (!unordered.has(Mode::out_of_order)) GTEST_SKIP() << "the device has only in-order queues";
  const UserEvent gate = context.user_event();
  unordered.fill(unordered.temporary<int>(64), 1, gate);
  unordered.temporary<int>(64);
  EXPECT_EQ(spy().created.size(), 2U);
  gate.complete();
  unordered.finish();
}

TEST_F(Objects, PooledMemoryIsFreedWhenTheDeviceRunsOut) {
  const Buffer<int> buffer = context.buffer<int>(1);
  queue.temporary<int>(1000);
  spy().out_of_memory = true;
  EXPECT_EQ(queue.to_vector(buffer, queue.fill(buffer, 7)), Ints{7});
  spy().out_of_memory = true;
  expect_error(CL_MEM_OBJECT_ALLOCATION_FAILURE, {"cannot fill"}, [&] { queue.fill(buffer, 8); });
}

TEST_F(Objects, EventListsGrowAndCheckTheirBounds) {
  const UserEvent gate = context.user_event();
  const Buffer<int> buffer = context.buffer<int>(1);
  EventList list;
  list.wait();
  list.push_back(queue.fill(buffer, 0, after(list, Event())));
  for (int n = 1; n < 40; ++n) list.push_back(queue.fill(buffer, n, after(list, gate)));
  list.wait(0, 1);
  EXPECT_NE(list.back().status(), EventStatus::complete);
  gate.complete();
  list.append(list);
  list.wait();
  EXPECT_EQ(list.size(), 80U);
  EXPECT_EQ(queue.to_vector(buffer), Ints{39});
  expect_error(CL_INVALID_VALUE, {"the list has 80 events"}, [&] { list.wait(79, 2); });
  expect_error(CL_INVALID_VALUE, {"the list has 0 events"}, [&] { EventList().back(); });
  expect_error(CL_INVALID_EVENT, {"empty event"}, [&] { list.push_back({}); });
  expect_error(CL_INVALID_OPERATION, {"set before"}, [&] { gate.complete(); });
}

TEST_F(Objects, ConditionsFromElsewhere) {
  const Queue other = context.queue();
  const Event earlier = other.marker();
  queue.barrier(earlier).wait();
  EXPECT_EQ(std::set(spy().flushed.begin(), spy().flushed.end()), std::set{other.get()});

  const Event foreign = Context().queue().marker();
  expect_error(CL_INVALID_CONTEXT, {"condition 1 is an event of another context"}, [&] {
    queue.marker({earlier, foreign});
  });
  after(earlier, foreign).wait();
}

TEST_F(Objects, AForgottenUserEventFailsRatherThanHangs) {
  const Event forgotten = context.user_event();
  EXPECT_EQ(forgotten.status(), EventStatus::failed);
  expect_error(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, {"entry 1"},
               [&] { after(queue.marker(), forgotten).wait(); });
}

TEST_F(Objects, AFailureReachesDependentsAndTheirCallbacks) {
  const Queue unordered = context.queue(Mode::out_of_order);
  const Buffer<int> buffer = context.buffer(Ints{1});
  const UserEvent gate = context.user_event();
  const Event held = unordered.fill(buffer, 2, gate);
  const auto called = std::make_shared<std::promise<EventStatus>>();
  held.on_complete([called](EventStatus status) { called->set_value(status); });
  gate.fail();
  expect_error(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, {"cannot wait"}, [&] { held.wait(); });
  EXPECT_EQ(called->get_future().get(), EventStatus::failed);
  expect_error(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, {"condition 1 has failed"},
               [&] { queue.fill(buffer, 3, after(queue.marker(), gate)); });
  EXPECT_EQ(queue.to_vector(buffer), Ints{1});
}

TEST_F(Objects, CallbacksRunWithoutAFlush) {
  const auto called = std::make_shared<std::promise<EventStatus>>();
  queue.fill(context.buffer<int>(1), 1).on_complete([called](EventStatus status) {
    called->set_value(status);
  });
  EXPECT_EQ(called->get_future().get(), EventStatus::complete);
}

TEST_F(Objects, CallbacksMayAskForTheirStatus) {
  context.user_event().fail();  // From now on the library checks every status that it is told.
  const UserEvent gate = context.user_event();
  const Event earlier = queue.fill(context.buffer<int>(1), 1, gate);
  const Event event = queue.fill(context.buffer<int>(1), 1);
  const auto seen = std::make_shared<std::promise<std::vector<EventStatus>>>();
  event.on_complete([=](EventStatus status) {
    seen->set_value({status, event.status(), earlier.status()});
  });
  gate.complete();
  EXPECT_EQ(seen->get_future().get(), std::vector(3, EventStatus::complete));
}

TEST_F(Objects, TimingSaysWhyNot) {
  const Queue profiling = context.queue(Mode::profiling);
  const Buffer<int> buffer = context.buffer<int>(1 << 20);
  const UserEvent gate = context.user_event();
  const Event held = profiling.fill(buffer, 1, gate);
  expect_error(CL_PROFILING_INFO_NOT_AVAILABLE, {"has not finished"}, [&] { held.timing(); });
  gate.complete();
  EXPECT_GT(held.wait().timing().run.count(), 0);
  expect_error(CL_PROFILING_INFO_NOT_AVAILABLE, {"user event"}, [&] { gate.timing(); });
  expect_error(CL_PROFILING_INFO_NOT_AVAILABLE, {"Mode::profiling"},
               [&] { queue.fill(buffer, 1).wait().timing(); });
}

TEST_F(Objects, HandlesGoBothWays) {
  const Context again = Context::wrap(context.get());
  const Queue wrapped = Queue::wrap(again, queue.get());
  Buffer<int> buffer = context.buffer(Ints{1, 2});
  const cl_mem raw = buffer.release();
  EXPECT_FALSE(buffer);
  Kernel kernel = Kernel::wrap(
      again, Program::wrap(again, context.build(counting_source).get()).kernel("plain").get());
  expect_error(CL_INVALID_KERNEL_ARGS, {"argument 0 (int* visits) is not set"},
               [&] { kernel.enqueue(wrapped, 2, CpuAdjust::on); });
  ASSERT_EQ(clSetKernelArg(kernel.get(), 0, sizeof raw, &raw), CL_SUCCESS);
  const Event done = Event::wrap(kernel.enqueue(wrapped, 2, CpuAdjust::on).get());
  EXPECT_EQ(queue.to_vector(Buffer<int>::wrap(context, raw), done), (Ints{2, 3}));
  EXPECT_EQ(clReleaseMemObject(raw), CL_SUCCESS);
}

TEST_F(Objects, ArgumentsSetOnTheRawKernelAreUsed) {
  const Buffer<int> visits = context.buffer<int>(Ints(512));
  Kernel blocked = context.build(counting_source).kernel("blocked").set_args(visits, 0);
  blocked.enqueue(queue, 512, CpuAdjust::on);
  const cl_uint length = 300;
  ASSERT_EQ(clSetKernelArg(blocked.get(), 1, sizeof length, &length), CL_SUCCESS);
  blocked.enqueue(queue, 512, CpuAdjust::on);
  expect_visited_once(queue, visits, 0, length);
}

TEST_F(Objects, BuildErrorsCarryTheLog) {
  expect_error(CL_BUILD_PROGRAM_FAILURE, {"CL_BUILD_PROGRAM_FAILURE", "no_such_name"},
               [&] { context.build("__kernel void k() { no_such_name = 1; }"); });
  expect_error(CL_INVALID_BUILD_OPTIONS, {"-DOPENCL_BLOCKLEN=0"},
               [&] { context.build("", "-D OPENCL_BLOCKLEN=0"); });
  expect_error(CL_INVALID_KERNEL_NAME, {"`plan`", "blocked, checked, plain"},
               [&] { context.build(counting_source).kernel("plan"); });
  expect_error(CL_INVALID_VALUE, {"UTF-16"}, [&] { context.build({"\xFF\xFE/\0/\0", 6}); });
  expect_error(CL_INVALID_VALUE, {"not a readable file"}, [&] { context.build_file(folder); });
}

TEST_F(Objects, FilesAreReadAsSavedAndIncludesAfresh) {
  const std::string path = folder + "/caf\xC3\xA9 1.cl";
  std::ofstream(utf8_path(path), std::ios::binary)
      << "\xEF\xBB\xBF#include \"value.h\"\r\n__kernel void k(__global int* out) { "
         "*out = VALUE; }\r\n";
  const Buffer<int> out = context.buffer<int>(1);
  for (const int value : {1, 2}) {
    std::ofstream(folder + "/value.h") << "#define VALUE " << value << "\n";
    context.build_file(path).kernel("k").set_args(out).enqueue(queue, 1);
    EXPECT_EQ(queue.to_vector(out), Ints{value});
  }
}

TEST_F(Objects, BinariesAreCachedAndDamageIsIgnored) {
  setenv("CLWHY_CACHE_DIR", folder.c_str(), 1);
  const auto build_and_run = [](const char* options) {
    const Context fresh;
    const Program program =
        fresh.build("__kernel void k(__global int* out, uint n) { *out = n + EXTRA; }", options);
    const Buffer<int> out = fresh.buffer<int>(1);
    const Queue own = fresh.queue();
    program.kernel("k").set_args(out, std::size_t{5}).enqueue(own, 1);
    return std::pair(program.from_cache(), own.to_vector(out)[0]);
  };
  EXPECT_EQ(build_and_run("-DEXTRA=1"), std::pair(false, 6));
  EXPECT_EQ(build_and_run("-DEXTRA=1"), std::pair(true, 6));
  const fs::path entry = fs::directory_iterator(folder + "/programs")->path();
  std::fstream(entry).seekp(-20, std::ios::end) << "damage";
  EXPECT_EQ(build_and_run("-DEXTRA=1"), std::pair(false, 6));
  fs::resize_file(entry, 10);
  EXPECT_EQ(build_and_run("-DEXTRA=1"), std::pair(false, 6));
  EXPECT_EQ(build_and_run("-DEXTRA=2"), std::pair(false, 7));
}

TEST_F(Objects, AContextBuildsEachSourceOnce) {
  context.build(counting_source);
  const int builds = spy().source_builds;
  context.build(counting_source);
  EXPECT_EQ(spy().source_builds, builds);
}

// An OpenCL 1.1 GPU, played by whichever device there is.
class Board : public LaunchTest {
 protected:
  Board() : LaunchTest(true) {}
  ~Board() override { EXPECT_EQ(spy().calls_of_1_2, 0); }
};

TEST_F(Board, HostDataIsUploadedAtOnceAndReleasesWaitForIdleness) {
  const UserEvent gate = context.user_event();
  const Event busy = queue.marker(gate);
  EXPECT_EQ(context.queue().to_vector(context.buffer(Ints{4, 2})), (Ints{4, 2}));
  EXPECT_EQ(spy().created, std::vector<cl_mem_flags>{CL_MEM_READ_WRITE});
  EXPECT_EQ(spy().released, 0);
  gate.complete();
  busy.wait();
  EXPECT_EQ(spy().released, 1);
  context.buffer<int>(1);
  EXPECT_EQ(spy().released, 2);
}

TEST_F(Board, LaunchesKeepToItsLimits) {
  const Buffer<int> visits = context.buffer(Ints(3000));
  Kernel blocked = context.build(counting_source).kernel("blocked").set_args(visits, 1009);
  blocked.enqueue(queue, 1009, CpuAdjust::on);
  EXPECT_EQ(spy().launches.back().global, 1009U);
  expect_visited_once(queue, visits, 0, 1009);
  blocked.enqueue(queue, 1009);
  expect_visited_once(queue, visits, 0, 1009,
                      blocked.enqueue(queue, 0, CpuAdjust::on, queue.barrier()));
  Elementwise count = context.elementwise("count", "int* visits", "visits[i]++;").set_args(visits);
  for (const std::size_t first : {32, 3}) {
    count.enqueue(queue, Range(2003).with_offset(first));
    expect_visited_once(queue, visits, first, first + 2003);
  }
  expect_error(CL_INVALID_WORK_GROUP_SIZE, {"this kernel's limit of 64", "use 50"},
               [&] { blocked.enqueue(queue, 1000, 250, CpuAdjust::on); });
}

}  // namespace
}  // namespace clwhy::test
