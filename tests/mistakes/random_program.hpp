// A random program, written both as a trace and as an explicit graph of everything that orders its
// commands. The graph and the sets of bytes share no code with what they check.
#pragma once

#include <bitset>
#include <random>

#include "support/scripted_run.hpp"

namespace clwhy::test {

class RandomProgram {
 public:
  static constexpr size_t most_nodes = 512, buffer_bytes = 64;
  using Nodes = std::bitset<most_nodes>;
  using Bytes = std::bitset<5 * buffer_bytes>;  // two buffers, host memory, an image and SVM

  struct Command {
    size_t node;
    Handle event;
    Bytes reads, writes;
  };

  RandomProgram(unsigned seed, int steps) : random_(seed) {
    wait_odds_ = 1 + pick(12);
    set_up();
    for (int i = 0; i < steps; i++) step();
    while (!unset_.empty()) set_user_event();
    finish_pending_wait();
  }

  // For each node, the nodes before it.
  static std::vector<Nodes> closure(std::vector<Nodes> edges) {
    for (size_t via = 0; via < edges.size(); via++)
      for (Nodes& before : edges)
        if (before[via]) before |= edges[via];
    return edges;
  }

  ScriptedRun run;
  bool has_polled = false;
  std::vector<Command> commands;  // as the model numbers them
  std::vector<Nodes> edges{1};    // each node's direct predecessors; node 0 is the host's start

 private:
  struct Queue {
    Handle handle;
    bool out_of_order;
    std::vector<size_t> all, barriers;
  };
  struct View {
    Handle handle;
    size_t begin, size;
  };
  static constexpr uint64_t host_base = 0x900000, svm_base = 0x500000, mapping_base = 0xA00000;

  size_t pick(size_t count) { return random_() % count; }
  template <class T>
  T& any(std::vector<T>& among) {
    return among[pick(among.size())];
  }

  static Bytes span(size_t begin, size_t size) {
    return ~Bytes() >> (Bytes().size() - size) << begin;
  }

  void set_up() {
    for (size_t i = 0, count = 1 + pick(3); i < count; i++) {
      const bool out_of_order = pick(2);
      queues_.push_back(
          {run.new_queue(out_of_order ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0), out_of_order});
    }
    for (const size_t base : {size_t{0}, buffer_bytes}) {
      const Handle whole = run.buffer(buffer_bytes);
      views_.push_back({whole, base, buffer_bytes});
      const uint64_t origin = pick(3) * 16, size = 16 + pick(2) * 16;
      views_.push_back({run.create(Api::clCreateSubBuffer,
                                   {{"parent", whole}, {"region", std::vector{origin, size}}}),
                        base + origin, size});
    }
    views_.push_back({run.create(Api::clCreateBuffer, {{"context", run.context},
                                                       {"flags", CL_MEM_USE_HOST_PTR},
                                                       {"size", 16},
                                                       {"host", host_base + 8}}),
                      2 * buffer_bytes + 8, 16});
    image_ = run.create(Api::clCreateImage,
                        {{"context", run.context},
                         {"format", std::vector<uint64_t>{CL_RGBA, CL_UNORM_INT8}},
                         {"desc", std::vector<uint64_t>{CL_MEM_OBJECT_IMAGE2D, 4, 4}}});
    run.create(Api::clSVMAlloc, {{"context", run.context}, {"size", buffer_bytes}},
               {.value = svm_base});
    kernel_ = run.kernel("step", "*out = *in;", "global int* out, global const int* in");
  }

  size_t node_after_host() {
    edges.emplace_back().set(host_);
    return edges.size() - 1;
  }
  void host_learns(const Nodes& complete) {
    host_ = node_after_host();
    edges[host_] |= complete;
  }
  // Waiting for these would never end.
  bool held(const Nodes& nodes) const {
    Nodes reached = nodes;
    for (size_t i = edges.size(); i-- > 0;)
      if (reached[i]) reached |= edges[i];  // only set user events have edges from later nodes
    for (const size_t index : unset_)
      if (reached[commands[index].node]) return true;
    return false;
  }

  // Adds the command to the graph, after the host and whatever its queue puts before it.
  Command& enqueue(Api api, std::vector<Given> arguments, bool may_block = false,
                   uint64_t result = 0) {
    Queue& queue = any(queues_);
    const size_t node = node_after_host();
    std::vector<uint64_t> waits;
    for (size_t i = pick(4); i > 0 && !commands.empty(); i--) {
      const Command& earlier =
          commands[commands.size() - 1 -
                   pick(pick(2) ? commands.size() : std::min<size_t>(commands.size(), 3))];
      waits.push_back(earlier.event);
      edges[node].set(earlier.node);
    }
    const bool is_barrier = api == Api::clEnqueueBarrierWithWaitList;
    const bool awaits_all =
        waits.empty() && (is_barrier || api == Api::clEnqueueMarkerWithWaitList);
    for (const size_t earlier : !queue.out_of_order || awaits_all ? queue.all : queue.barriers)
      edges[node].set(earlier);
    queue.all.push_back(node);
    if (is_barrier) queue.barriers.push_back(node);

    const bool blocks = may_block && pick(wait_odds_ + 2) == 0 && !held(Nodes().set(node));
    arguments.insert(arguments.end(), {{"queue", queue.handle}, {"waits", waits}});
    if (blocks) arguments.emplace_back("blocking", 1);
    commands.push_back(
        {node, run.call(api, arguments, {.thread = thread(), .value = result}).event});
    if (blocks) host_learns(Nodes().set(node));
    return commands.back();
  }
  unsigned thread() { return 1 + pick(2); }

  void transfer() {
    const View view = any(views_);
    const uint64_t size = 1 + pick(16), offset = pick(view.size - size + 1),
                   at = pick(buffer_bytes - size + 1);
    const Bytes device = span(view.begin + offset, size), host = span(2 * buffer_bytes + at, size);
    if (pick(2)) {
      Command& read = enqueue(
          Api::clEnqueueReadBuffer,
          {{"src", view.handle}, {"src_offset", offset}, {"size", size}, {"dst", host_base + at}},
          true);
      read.reads = device;
      read.writes = host;
    } else {
      Command& write = enqueue(
          Api::clEnqueueWriteBuffer,
          {{"dst", view.handle}, {"dst_offset", offset}, {"size", size}, {"src", host_base + at}},
          true);
      write.reads = host;
      write.writes = device;
    }
  }

  void copy_rectangle() {
    const std::vector<uint64_t> region{1 + pick(3), 1 + pick(3), 1 + pick(2)};
    std::vector<Given> arguments{{"region", region}};
    Bytes touched[2];
    const size_t source = pick(2);
    for (const size_t side : {0, 1}) {
      const View view = views_[2 * (side ^ source)];
      const uint64_t row = region[0] + pick(4), slice = row * (region[1] + pick(2)),
                     origin = pick(16);
      for (size_t z = 0; z < region[2]; z++)
        for (size_t y = 0; y < region[1]; y++)
          touched[side] |= span(view.begin + origin + y * row + z * slice, region[0]);
      arguments.insert(arguments.end(),
                       {{side ? "dst" : "src", view.handle},
                        {side ? "dst_origin" : "src_origin", std::vector<uint64_t>{origin, 0, 0}},
                        {side ? "dst_row_pitch" : "src_row_pitch", row},
                        {side ? "dst_slice_pitch" : "src_slice_pitch", slice}});
    }
    Command& copy = enqueue(Api::clEnqueueCopyBufferRect, arguments);
    copy.reads = touched[0];
    copy.writes = touched[1];
  }

  void image_to_buffer_or_fill() {
    const uint64_t x = pick(4), y = pick(4), width = 1 + pick(4 - x), height = 1 + pick(4 - y);
    const std::vector<uint64_t> origin{x, y, 0}, region{width, height, 1};
    Bytes pixels;
    for (uint64_t row = y; row < y + height; row++)
      pixels |= span(3 * buffer_bytes + row * 16 + x * 4, width * 4);
    if (pick(2)) {
      enqueue(Api::clEnqueueFillImage,
              {{"dst", image_}, {"dst_origin", origin}, {"region", region}})
          .writes = pixels;
      return;
    }
    Command& copy = enqueue(
        Api::clEnqueueCopyImageToBuffer,
        {{"src", image_}, {"dst", views_[0].handle}, {"src_origin", origin}, {"region", region}});
    copy.reads = pixels;
    copy.writes = span(0, pixels.count());
  }

  void copy_to_svm() {
    const uint64_t size = 1 + pick(16), from = pick(buffer_bytes - size + 1),
                   to = pick(buffer_bytes - size + 1);
    Command& copy =
        enqueue(Api::clEnqueueSVMMemcpy,
                {{"dst", svm_base + to}, {"src", host_base + from}, {"size", size}}, true);
    copy.reads = span(2 * buffer_bytes + from, size);
    copy.writes = span(4 * buffer_bytes + to, size);
  }

  void map_and_unmap() {
    const View view = any(views_);
    const uint64_t size = 1 + pick(16), offset = pick(view.size - size + 1),
                   flags = pick(2) ? CL_MAP_WRITE : CL_MAP_READ;
    const Bytes mapped = span(view.begin + offset, size),
                written = flags == CL_MAP_WRITE ? mapped : Bytes();
    Command& map =
        enqueue(Api::clEnqueueMapBuffer,
                {{"src", view.handle}, {"flags", flags}, {"src_offset", offset}, {"size", size}},
                true, mapping_base);
    map.reads = mapped;
    map.writes = written;
    enqueue(Api::clEnqueueUnmapMemObject, {{"dst", view.handle}, {"pointer", mapping_base}})
        .writes = written;
  }

  void launch() {
    View out = any(views_);
    const View in = any(views_);
    if (const size_t skipped = pick(4) * 16; pick(4) == 0) {
      out = {0, 4 * buffer_bytes + skipped, buffer_bytes - skipped};
      run.call(Api::clSetKernelArgSVMPointer,
               {{"kernel", kernel_}, {"pointer", svm_base + skipped}});
    } else {
      run.set_argument(kernel_, 0, out.handle);
    }
    run.set_argument(kernel_, 1, in.handle);
    Command& made = enqueue(Api::clEnqueueNDRangeKernel,
                            {{"kernel", kernel_}, {"global", std::vector<uint64_t>{16}}});
    made.reads = span(in.begin, in.size);
    made.writes = span(out.begin, out.size);
  }

  void set_user_event() {
    const Command& event = commands[unset_.back()];
    unset_.pop_back();
    edges[event.node].set(host_);
    run.call(Api::clSetUserEventStatus, {{"event", event.event}}, {.thread = thread()});
    host_learns({});
  }

  // A third thread's wait, which tells the host nothing until it returns.
  void finish_pending_wait() {
    if (!pending_) return;
    run.record(Kind::call_return, {}, {}, 3);
    run.now += 1us;
    host_learns(*std::exchange(pending_, std::nullopt));
  }

  void wait() {
    const Command& command = any(commands);
    const Queue& queue = any(queues_);
    Nodes one, all;
    one.set(command.node);
    for (const size_t node : queue.all) all.set(node);
    const size_t way = pick(5);
    if (held(way < 2 ? all : one)) return;
    if (way == 0) {
      run.finish({.thread = thread(), .queue = queue.handle});
      host_learns(all);
    } else if (way == 1) {
      if (pending_) return finish_pending_wait();
      run.finish({.thread = 3, .returns = false, .queue = queue.handle});
      pending_ = all;
    } else if (way == 2) {
      run.call(Api::clWaitForEvents, {{"waits", std::vector{command.event}}}, {.thread = thread()});
      host_learns(one);
    } else if (way == 3) {
      run.now += 1us;
      run.record(Kind::callback_begin,
                 {static_cast<uint64_t>(Api::clSetEventCallback), command.event, CL_COMPLETE}, {},
                 4);
      run.record(Kind::callback_end, {}, {}, 4);
      run.now += 1us;
      host_learns(one);
    } else {  // polling orders nothing
      has_polled = true;
      run.call(
          Api::clGetEventInfo,
          {{"event", command.event}, {"name", CL_EVENT_COMMAND_EXECUTION_STATUS}, {"value", 1}},
          {.value = CL_COMPLETE});
    }
  }

  void step() {
    if (!commands.empty() && pick(wait_odds_) == 0) wait();
    const size_t kind = pick(25);
    if (kind > 22) return image_to_buffer_or_fill();
    if (kind > 20) return copy_to_svm();
    if (kind == 20) return map_and_unmap();
    if (kind < 6) return transfer();
    if (kind < 10) return copy_rectangle();
    if (kind < 15) return launch();
    if (kind < 18) {
      enqueue(kind == 15 ? Api::clEnqueueBarrierWithWaitList : Api::clEnqueueMarkerWithWaitList,
              {});
    } else if (kind == 18) {
      unset_.push_back(commands.size());
      commands.push_back(
          {node_after_host(), run.create(Api::clCreateUserEvent, {{"context", run.context}})});
    } else if (!unset_.empty()) {
      set_user_event();
    }
  }

  std::mt19937 random_;
  size_t wait_odds_ = 1, host_ = 0;
  std::vector<Queue> queues_;
  std::vector<View> views_;
  std::vector<size_t> unset_;
  std::optional<Nodes> pending_;
  Handle kernel_ = 0, image_ = 0;
};

}  // namespace clwhy::test
