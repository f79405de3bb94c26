// host-cases CASE [fixed]: uses of host memory around non-blocking commands. In a case that is
// wrong, the comment `access CASE` marks the line that the finding names.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <thread>
#include <vector>

#include "common/rig.hpp"

namespace {

constexpr size_t count = 4096, bytes = count * sizeof(int);
bool fixed;
example::Rig* rig;
cl_command_queue queue;
cl_mem buffer;  // starts as 0, 1, 2 and so on
volatile int sink;

cl_event start_read(int* target, cl_command_queue on = queue) {
  cl_event event{};
  CHECK(clEnqueueReadBuffer(on, buffer, CL_FALSE, 0, bytes, target, 0, nullptr, &event));
  return event;
}

cl_event start_write(const int* source, cl_command_queue on = queue) {
  cl_event event{};
  CHECK(clEnqueueWriteBuffer(on, buffer, CL_FALSE, 0, bytes, source, 0, nullptr, &event));
  return event;
}

int* map_buffer(cl_bool blocks, cl_map_flags flags = CL_MAP_READ | CL_MAP_WRITE) {
  return static_cast<int*>(
      clEnqueueMapBuffer(queue, buffer, blocks, flags, 0, bytes, 0, nullptr, nullptr, nullptr));
}

void unmap(int* mapping) {
  CHECK(clEnqueueUnmapMemObject(queue, buffer, mapping, 0, nullptr, nullptr));
}

void finish() { CHECK(clFinish(queue)); }
void finish_if_fixed() {
  if (fixed) finish();
}

void expect(bool holds, const char* what) { example::check(holds ? CL_SUCCESS : -1, what); }

void read_on_stack() {
  int target[count];
  start_read(target);
  finish_if_fixed();
  sink = target[0];  // access read-on-stack
  finish();
}

void copy_of_target() {
  std::vector<int> target(count), copy(count);
  start_read(target.data());
  finish_if_fixed();
  sink = bytes;
  std::memcpy(copy.data(), target.data(), sink);  // access copy-of-target
  finish();
  sink = copy[1];
}

void never_waits() {
  static int target[count];
  start_read(target);
  finish_if_fixed();
  sink = target[count - 1];  // access never-waits
  example::sleep_ms(200);    // a driver may crash if the program ends during a command
}

void refill_source() {
  std::vector<int> source(count);
  for (int round = 1; round <= 3; round++) {
    for (volatile int& cell : source) cell = round;  // access refill-source
    start_write(source.data());
    finish_if_fixed();
  }
  finish();
}

// No watchpoint sees a system call, so the change is found without its line.
void read_file_into_source() {
  std::vector<int> source(count, 1);
  const int file = open("/dev/zero", O_RDONLY);
  start_write(source.data());
  finish_if_fixed();
  expect(read(file, source.data(), bytes) == bytes, "read");
  finish();
}

void other_thread_changes_source() {
  std::vector<int> source(count);
  start_write(source.data());
  finish_if_fixed();
  std::thread([&] { source[77] = 1; }).join();
  finish();
}

void wrong_event() {
  std::vector<int> first(count), second(count);
  const cl_command_queue unordered = rig->new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const cl_event events[] = {start_read(first.data(), unordered),
                             start_read(second.data(), unordered)};
  CHECK(clWaitForEvents(1, &events[fixed ? 0 : 1]));
  sink = first[0];  // access wrong-event
  CHECK(clFinish(unordered));
}

void wrong_queue() {
  std::vector<int> target(count);
  const cl_command_queue other = rig->new_queue();
  start_read(target.data(), other);
  CHECK(clFinish(fixed ? other : queue));
  sink = target[count / 2];  // access wrong-queue
  CHECK(clFinish(other));
}

void rectangle() {
  int target[8][16] = {};
  const size_t zero[3] = {}, origin[] = {16, 2, 0}, region[] = {16, 4, 1};
  CHECK(clEnqueueReadBufferRect(queue, buffer, CL_FALSE, zero, origin, region, 0, 0,
                                sizeof target[0], 0, target, 0, nullptr, nullptr));
  for (int row = 0; row < 8; row++)
    for (int column = 0; column < 16; column++)
      if (row < 2 || row >= 6 || column < 4 || column >= 8) sink = target[row][column];
  finish_if_fixed();
  sink = target[2][4];  // access rectangle
  finish();
}

void early_map() {
  int* mapping = map_buffer(fixed);
  sink = mapping[0];  // access early-map
  unmap(mapping);
  finish();
}

void after_unmap() {
  int* mapping = map_buffer(CL_TRUE);
  unmap(mapping);
  finish();
  if (fixed) mapping = map_buffer(CL_TRUE);
  mapping[0] = 5;  // access after-unmap
  if (fixed) unmap(mapping);
  finish();
}

void svm_after_unmap() {
  auto* cells = static_cast<int*>(clSVMAlloc(rig->context, CL_MEM_READ_WRITE, bytes, 0));
  CHECK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, cells, bytes, 0, nullptr, nullptr));
  if (!fixed) CHECK(clEnqueueSVMUnmap(queue, cells, 0, nullptr, nullptr));
  cells[0] = 5;  // access svm-after-unmap
  if (fixed) CHECK(clEnqueueSVMUnmap(queue, cells, 0, nullptr, nullptr));
  finish();
  clSVMFree(rig->context, cells);
}

sigjmp_buf recovery;

// The program's handler gets its own fault and no other, and system calls move all their bytes.
void own_handler() {
  int* target = static_cast<int*>(example::pageable(bytes));
  void* page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  start_read(target);
  static volatile int faults;
  signal(SIGSEGV, [](int) { faults = faults + 1, siglongjmp(recovery, 1); });
  if (!sigsetjmp(recovery, 1)) sink = *static_cast<volatile int*>(page);
  finish_if_fixed();
  expect(write(fileno(tmpfile()), target, bytes) == bytes, "write");
  sink = target[0];  // access own-handler
  finish();
  expect(faults == 1 && target[9] == 9, "the handler or the data");
}

void own_watchpoint_signal() {
  static volatile int signals;
  std::vector<int> target(count);
  start_read(target.data());
  signal(SIGURG, [](int) { signals = signals + 1; });
  finish();
  start_read(target.data());
  sink = target[0];
  finish();
  expect(signals == 0, "no signal");
}

void set_flag(cl_event, cl_int, void* flag) { *static_cast<std::atomic<bool>*>(flag) = true; }

cl_event marker(cl_command_queue on, std::vector<cl_event> waits) {
  cl_event event{};
  CHECK(clEnqueueMarkerWithWaitList(on, waits.size(), waits.empty() ? nullptr : waits.data(),
                                    &event));
  CHECK(clFlush(on));
  return event;
}

void wait_for(cl_event event) { CHECK(clWaitForEvents(1, &event)); }

void every_way_to_wait() {
  const cl_command_queue on = rig->new_queue(CL_QUEUE_PROFILING_ENABLE);
  const cl_command_queue unordered = rig->new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  std::vector<int> cells(count);
  const auto after_each = [&](cl_command_queue used, auto wait) {
    for (const bool reads : {true, false}) {
      const cl_event event =
          reads ? start_read(cells.data(), used) : start_write(cells.data(), used);
      CHECK(clFlush(used));
      wait(event);
      for (int& cell : cells) cell++;
    }
  };
  after_each(on, wait_for);
  after_each(on, [&](cl_event) { wait_for(marker(on, {})); });
  after_each(on, [&](cl_event event) { wait_for(marker(unordered, {marker(queue, {event})})); });
  after_each(on, [&](cl_event event) {
    marker(queue, {event});
    finish();
  });
  after_each(unordered, [&](cl_event) { wait_for(marker(unordered, {})); });
  const auto blocking_read = [](cl_command_queue used) {
    int one = 0;
    CHECK(clEnqueueReadBuffer(used, buffer, CL_TRUE, 0, sizeof one, &one, 0, nullptr, nullptr));
  };
  after_each(on, [&](cl_event) { blocking_read(on); });
  after_each(unordered, [&](cl_event) {
    CHECK(clEnqueueBarrierWithWaitList(unordered, 0, nullptr, nullptr));
    blocking_read(unordered);
  });
  after_each(on, [&](cl_event event) {
    for (cl_int status = CL_QUEUED; status != CL_COMPLETE; example::sleep_ms(1))
      clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  });
  after_each(on, [&](cl_event event) {
    cl_ulong end = 0;
    while (clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr))
      example::sleep_ms(1);
  });
  after_each(on, [&](cl_event) {
    std::atomic<bool> is_done;
    CHECK(clSetEventCallback(marker(on, {}), CL_COMPLETE, set_flag, &is_done));
    while (!is_done) example::sleep_ms(1);
  });
  after_each(on, [&](cl_event) { std::thread([&] { CHECK(clFinish(on)); }).join(); });
  std::printf("%d\n", cells[9]);
}

// All of this is allowed.
void close_to_the_line() {
  struct {
    char name[8];
    int cells[count];
    int after;
  } both{"name", {}, 0};
  const int file = fileno(tmpfile());
  start_read(both.cells);
  const char* volatile name = both.name;
  sink = static_cast<int>(std::strlen(name));
  expect(write(file, both.name, 8) == 8 && pread(file, &both.after, 4, 0) == 4, "neighbours");
  if (const pid_t child = fork(); child) {
    int status = 1;
    waitpid(child, &status, 0);
    expect(status == 0, "the child");
  } else {
    sink = both.cells[0];
    _exit(0);
  }
  finish();

  std::vector<int> source(count, 3), relay(count);
  start_write(source.data());
  sink = source[0];
  expect(write(file, source.data(), bytes) == bytes, "write");
  start_write(both.cells);
  start_read(source.data());  // in order, so after the write from there
  start_read(relay.data());
  start_write(relay.data());
  finish();

  int* first = map_buffer(CL_TRUE, CL_MAP_READ);
  int* second = map_buffer(CL_FALSE, CL_MAP_READ);
  sink = first[0];
  finish();
  unmap(first);
  sink = second[0];
  cl_event gate = clCreateUserEvent(rig->context, nullptr);
  CHECK(clEnqueueUnmapMemObject(queue, buffer, second, 1, &gate, nullptr));
  sink = second[0];
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  unmap(map_buffer(CL_TRUE));
  finish();
  CHECK(clReleaseMemObject(buffer));
  for (int round = 0; round < 8; round++) sink = (new std::vector<int>(count, round))->front();
  std::printf("%d %d\n", source[9], relay[9]);
}

void only_writes() {
  const std::vector<int> source(count);
  for (int round = 0; round < 100; round++) start_write(source.data());
  finish();
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> cases = {
      {"read-on-stack", read_on_stack},
      {"copy-of-target", copy_of_target},
      {"never-waits", never_waits},
      {"refill-source", refill_source},
      {"read-file-into-source", read_file_into_source},
      {"other-thread-changes-source", other_thread_changes_source},
      {"wrong-event", wrong_event},
      {"wrong-queue", wrong_queue},
      {"rectangle", rectangle},
      {"early-map", early_map},
      {"after-unmap", after_unmap},
      {"svm-after-unmap", svm_after_unmap},
      {"own-handler", own_handler},
      {"own-watchpoint-signal", own_watchpoint_signal},
      {"every-way-to-wait", every_way_to_wait},
      {"close-to-the-line", close_to_the_line},
      {"only-writes", only_writes}};
  if (argc < 2 || !cases.contains(argv[1])) return 2;
  fixed = argc > 2;
  rig = new example::Rig("");
  queue = rig->queue;
  std::vector<int> ramp(count);
  for (size_t i = 0; i < count; i++) ramp[i] = static_cast<int>(i);
  buffer = rig->buffer(bytes, CL_MEM_COPY_HOST_PTR, ramp.data());
  cases.at(argv[1])();
  std::puts("done");
}
