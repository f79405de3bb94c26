// Writes the trace of a made-up run, for what no runtime at hand can produce.
//
//   ScriptedRun run;                        // a GPU, a context and an in-order queue
//   const Handle blur = run.kernel("blur");
//   const Enqueued first = run.launch(blur);          // the call takes 10 us, from run.now
//   run.ran(first, run.now, 50ms);                    // its stamps
//   run.launch(blur, {.takes = 49ms, .line = 88});
//   const model::Model model = run.load();
#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "model/load.hpp"
#include "opencl/cl.hpp"
#include "trace/writer.hpp"

namespace clwhy::test {

using namespace std::chrono_literals;
using model::Duration;
using trace::Api;
using trace::Kind;
using trace::Type;
using Handle = uint64_t;

// An argument, by its name in trace/api_list.hpp. A list also sets its count.
struct Given {
  Given(std::string_view name, uint64_t value) : name(name), value(value) {}
  Given(std::string_view name, const std::vector<uint64_t>& list)
      : name(name),
        value(list.empty() ? 0 : 0x7000),
        count(list.size()),
        bytes(trace::list_bytes(list)) {}
  Given(std::string_view name, const std::string& text) : name(name), value(0x7000), bytes(text) {}
  std::string_view name;
  uint64_t value, count = 0;
  std::string bytes;
};

struct How {
  Duration takes = 10us;
  unsigned line = 1;  // in app.cpp; 0 for a site without a line
  unsigned thread = 1;
  int status = CL_SUCCESS;
  uint64_t value = 0;  // the handle or pointer returned, or a query's answer
  bool returns = true;
  bool event_added = false;
  Handle queue = 0;  // for launch(), if not the first
  std::vector<Handle> waits;
};

struct Enqueued {
  Handle event;
  uint64_t ticket;
  Duration entered, returned;
};

struct Seen {
  Duration cpu{}, run_queue{};
  int own_status = CL_QUEUED;
};

class ScriptedRun {
 public:
  explicit ScriptedRun(cl_device_type type = CL_DEVICE_TYPE_GPU) {
    fact("argument", "./app");
    record(Kind::process, {4711, 1, 8});
    property(Type::device, device, CL_DEVICE_TYPE, type);
    property(Type::device, device, CL_DEVICE_NAME, 0, 0, "Scripted device");
    context = create(Api::clCreateContext, {{"devices", std::vector{device}}});
    queue = new_queue();
  }

  void fact(std::string_view key, std::string_view value) {
    chunks_[0].add(Kind::fact, origin, {}, {{trace::fact::key, key}, {trace::fact::value, value}});
  }
  void lose_records(uint64_t count) {
    chunks_[0].add(Kind::loss, ticks(), {count}, {{trace::loss::reason, "records were dropped"}});
  }
  // A thread's records must come in order of time.
  void record(Kind kind, std::initializer_list<uint64_t> words,
              std::initializer_list<trace::Attachment> attachments = {}, unsigned thread = 1) {
    chunks_[thread].add(kind, ticks(), words, attachments);
  }
  void property(Type type, Handle handle, uint64_t name, uint64_t number, uint64_t qualifier = 0,
                std::string_view text = "") {
    record(Kind::property, {static_cast<uint64_t>(type), handle, name, qualifier, number},
           {{trace::property::text, text}});
  }

  // Any call. It begins at `now`, and leaves `now` at its return.
  Enqueued call(Api api, const std::vector<Given>& arguments, const How& how = {}) {
    const trace::Signature& signature = trace::signature_of(api);
    std::vector<uint64_t> words(trace::max_words);
    std::vector<trace::Attachment> attachments;
    words[trace::call::site] = site(how);
    uint64_t* const values = &words[trace::call::first_argument];
    for (const Given& given : arguments) {
      const int index = signature.find(given.name);
      if (index < 0) throw std::logic_error("no parameter " + std::string(given.name));
      const int counter = signature.parameters[index].counted_by;
      values[index] = given.value;
      if (given.count && counter >= 0) values[counter] = given.count;
      if (!given.bytes.empty()) attachments.push_back({static_cast<uint8_t>(index), given.bytes});
    }
    if (api == Api::clSetKernelArg) words[trace::call::small_value] = how.value;
    const bool enqueues = trace::enqueues(signature.action) && how.status == CL_SUCCESS;
    const Enqueued made{enqueues ? new_handle() : 0, enqueues ? ++tickets_ : 0, now,
                        now + how.takes};
    if (enqueues && !how.event_added && signature.find("event") >= 0)
      values[signature.find("event")] = 0x7000;
    chunks_[how.thread].add(trace::kind_of(api), ticks(), words, attachments);
    now = made.returned;
    if (how.returns)
      record(Kind::call_return,
             {static_cast<uint64_t>(how.status), how.value, how.event_added ? 0 : made.event,
              made.ticket, how.event_added},
             {}, how.thread);
    last_ = {how.thread, how.takes};
    return made;
  }
  Handle create(Api api, const std::vector<Given>& arguments, How how = {}) {
    if (!how.value) how.value = new_handle();
    call(api, arguments, how);
    return how.value;
  }

  Handle new_queue(uint64_t flags = 0) {
    return create(Api::clCreateCommandQueue,
                  {{"context", context}, {"device", device}, {"flags", flags}});
  }
  Handle buffer(uint64_t size, uint64_t flags = 0, const How& how = {}) {
    const bool from_host = flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR);
    return create(Api::clCreateBuffer,
                  {{"context", context},
                   {"flags", flags},
                   {"size", size},
                   {"host", from_host ? new_handle() << 20 : 0}},
                  how);
  }
  // In a program of its own.
  Handle kernel(const std::string& name, const std::string& body = "",
                const std::string& parameters = "") {
    const std::string source = "kernel void " + name + "(" + parameters + ") {" + body + "}";
    const uint64_t hash = std::hash<std::string>()(source);
    record(Kind::blob, {hash, 0, source.size(), 0}, {{trace::blob::bytes, source}});
    const Handle program =
        create(Api::clCreateProgramWithSource,
               {{"context", context}, {"code", std::vector<uint64_t>{hash, 0, source.size()}}});
    call(Api::clBuildProgram, {{"program", program}});
    return create(Api::clCreateKernel, {{"program", program}, {"name", name}});
  }
  void set_argument(Handle kernel, uint64_t index, uint64_t value, uint64_t size = 8,
                    How how = {}) {
    how.value = value;
    call(Api::clSetKernelArg, {{"kernel", kernel}, {"index", index}, {"size", size}, {"value", 1}},
         how);
  }
  Enqueued launch(Handle kernel, const How& how = {}, uint64_t global = 1024) {
    return call(Api::clEnqueueNDRangeKernel,
                {{"queue", how.queue ? how.queue : queue},
                 {"kernel", kernel},
                 {"global", std::vector{global}},
                 {"waits", how.waits}},
                how);
  }
  void finish(const How& how = {}) {
    call(Api::clFinish, {{"queue", how.queue ? how.queue : queue}}, how);
  }

  // Gives a command stamps. QUEUED is just before its call's return, unless given.
  void ran(const Enqueued& command, Duration start, Duration run, Duration queued = -1ns) {
    if (queued < 0ns) queued = std::min(start, command.returned - 1us);
    stamps_.push_back({command.ticket, 0, 0, device_time(queued), 0,
                       device_time(start) - device_time(queued),
                       static_cast<uint64_t>(run.count())});
  }
  // Evidence for the call just made.
  void saw(const Seen& seen) {
    namespace evidence = trace::evidence;
    record(Kind::evidence,
           {evidence::usage | evidence::run_queue | evidence::status,
            static_cast<uint64_t>(last_.second.count()), static_cast<uint64_t>(seen.cpu.count()),
            static_cast<uint64_t>(seen.run_queue.count()), 0, 0, 0, 0, 0, 0, 0,
            static_cast<uint64_t>(seen.own_status)},
           {}, last_.first);
  }

  // A frame's size is limited, so a long run calls this now and then. `now` must not go back after.
  void end_frame() {
    for (const std::vector<uint64_t>& words : stamps_) chunks_[1].add(Kind::stamps, ticks(), words);
    trace::FrameBuilder frames;
    if (file_.empty())
      file_.append(trace::file_header_bytes()).append(frames.finish({origin, origin}));
    for (const auto& [stream, chunk] : chunks_)
      frames.add({stream ? 1U : 0U, stream, chunks_written_[stream]++}, chunk.bytes());
    file_ += frames.finish({ticks(), ticks()});
    stamps_.clear();
    chunks_.clear();
  }

  // Ends the run at `now`. Call one of these, once.
  void save(const std::string& path, trace::run_end::How how = trace::run_end::How::exited,
            uint64_t code = 0) {
    now += 1ns;
    chunks_[0].add(Kind::run_end, ticks(), {static_cast<uint64_t>(how), code});
    end_frame();
    FILE* file = fopen(path.c_str(), "wb");
    if (!file || !fwrite(file_.data(), file_.size(), 1, file) || fclose(file))
      throw std::runtime_error("cannot write " + path);
  }
  model::Model load(const model::LoadOptions& options = {},
                    trace::run_end::How how = trace::run_end::How::exited, uint64_t code = 0) {
    char path[] = "/tmp/clwhy-scripted-XXXXXX";
    close(mkstemp(path));
    save(path, how, code);
    model::Model model = model::load(path, options);
    unlink(path);
    return model;
  }

  Handle new_handle() { return handles_ += 0x100; }
  uint64_t device_time(Duration host) const {
    return device_epoch + host.count() +
           static_cast<int64_t>(static_cast<double>(host.count()) * drift_ppm / 1e6);
  }

  Duration now = 1us;  // set it back to overlap another thread's call
  Handle device = 0xD000, context = 0, queue = 0;
  uint64_t device_epoch = 1'700'000'000'000'000'000;
  double drift_ppm = 0;

 private:
  static constexpr uint64_t origin = 5'000'000'000;
  uint64_t ticks() const { return origin + now.count(); }

  uint64_t site(const How& how) {
    // One for each thread, since another thread's may be defined later in time.
    const auto [found, added] = sites_.try_emplace({how.thread, how.line}, sites_.size() + 1);
    if (added)
      record(Kind::site, {found->second, how.line},
             {{trace::site::script_file, how.line ? "app.cpp" : ""}}, how.thread);
    return found->second;
  }

  std::string file_;
  std::map<unsigned, uint64_t> chunks_written_;
  std::map<unsigned, trace::ChunkBuilder> chunks_;
  std::map<std::pair<unsigned, unsigned>, uint64_t> sites_;
  std::vector<std::vector<uint64_t>> stamps_;
  std::pair<unsigned, Duration> last_;
  uint64_t handles_ = 0x10000, tickets_ = 0;
};

}  // namespace clwhy::test
