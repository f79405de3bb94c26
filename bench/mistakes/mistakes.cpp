// Times the "program is wrong" rules alone, on made-up models whose launches are all on one
// out-of-order queue:  bench-mistakes PATTERN [CALLS]
#include <fmt/core.h>
#include <sys/resource.h>

#include <ctime>
#include <functional>
#include <map>
#include <random>

#include "diagnose/rule.hpp"
#include "opencl/cl.hpp"

namespace {

using namespace clwhy;
using namespace clwhy::model;
using Waits = std::vector<CommandId>;

constexpr size_t buffer_count = 1024, buffer_bytes = size_t{1} << 30, calls_per_command = 4;

class Maker {
 public:
  Maker() {
    model.processes.add({});
    model.threads.add({ProcessId(0)});
    model.sites.add({.shown = {"app.cpp", "", "", 1}, .place = SiteId(0)});
    queue_ = model.objects.add({.type = Type::queue});
    model.queues.push_back({.object = queue_, .out_of_order = true});
    for (uint32_t i = 0; i < buffer_count; i++)
      model.memories.push_back(
          {.object = model.objects.add({.detail = i, .type = Type::mem}), .size = buffer_bytes});
    const Function::Parameter out{"out", "float*", CL_KERNEL_ARG_ADDRESS_GLOBAL};
    const Function::Parameter in{"in", "float*", CL_KERNEL_ARG_ADDRESS_CONSTANT};
    model.kernel_names.emplace_back("step");
    model.shapes.add({model.functions.add({.name = "step", .parameters = {out, in, in}})});
  }

  // Writes buffer `out`, and reads `in` and the last buffer.
  CommandId launch(size_t out, size_t in, const Waits& waits) {
    const Slice values{static_cast<uint32_t>(model.argument_values.size()), 3};
    for (const size_t buffer : {out, in, buffer_count - 1})
      model.argument_values.add({0, model.memories[buffer].object, 0, Argument::Form::memory});
    return add({.arguments = model.argument_sets.add({{}, values}), .detail = 0, .is_launch = true},
               waits);
  }
  CommandId fill(size_t buffer, uint64_t offset, uint64_t size) {
    const TransferId transfer =
        model.transfers.add({{}, {model.memories[buffer].object, {}, offset}, {size, 1, 1}});
    return add({.detail = transfer.index(), .kind = CommandKind::fill}, {});
  }
  CommandId constants() { return fill(buffer_count - 1, 0, buffer_bytes); }
  void barrier(const Waits& all) { barrier_ = add({.kind = CommandKind::barrier}, all); }

  Model model;

 private:
  CommandId add(Command command, const Waits& waits) {
    const CommandId id(model.commands.size());
    for (size_t i = 1; i <= calls_per_command; i++) {
      const Time now{Duration(model.calls.size() * 100)};
      const bool last = i == calls_per_command;
      command.call = model.calls.add(
          Call{now, now, ThreadId(0), SiteId(0), last ? id.index() : UINT32_MAX, 0,
           last ? Api::clEnqueueNDRangeKernel : Api::clSetKernelArg, true, false, last});
    }
    command.queue = queue_;
    command.previous = barrier_;
    command.waits_begin = static_cast<uint32_t>(model.wait_lists.size());
    for (const CommandId earlier : waits)
      if (earlier) model.wait_lists.add(earlier);
    return model.commands.add(command);
  }

  ObjectId queue_;
  CommandId barrier_;
};

// Each adds a few commands. `latest` holds the last writer of each buffer, and starts as the fill
// of the constants.
using Pattern = std::function<void(Maker&, Waits& latest)>;

std::map<std::string, Pattern> patterns() {
  static std::minstd_rand random;
  const auto fan_out = [](Maker& maker, CommandId after) {
    Waits all;
    for (size_t i = 1; i <= 100; i++) all.push_back(maker.launch(i, 0, {after}));
    return all;
  };
  return {
      {"chain", [](Maker& maker, Waits& latest) { latest[0] = maker.launch(0, 1, {latest[0]}); }},
      {"streams",
       [](Maker& maker, Waits& latest) {
         for (size_t i = 0; i < 500; i++) latest[i] = maker.launch(i, i, {latest[i]});
       }},
      {"fork-join",
       [=](Maker& maker, Waits& latest) {
         latest[0] = maker.launch(0, 1, fan_out(maker, latest[0]));
       }},
      {"barriers", [=](Maker& maker, Waits& latest) { maker.barrier(fan_out(maker, latest[0])); }},
      {"random",
       [](Maker& maker, Waits& latest) {
         const size_t a = random() % 64, b = random() % 64;
         latest[a] = latest[b] = maker.launch(a, b, {latest[a], latest[b]});
       }},
      {"unordered",
       [](Maker& maker, Waits&) { maker.fill(0, maker.model.commands.size() * 64, 64); }},
      {"all-racing", [](Maker& maker, Waits&) { maker.launch(random() % 8, random() % 8, {}); }},
  };
}

long peak_kib() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

}  // namespace

int main(int argc, char** argv) {
  const auto all = patterns();
  const auto pattern = all.find(argc > 1 ? argv[1] : "");
  if (pattern == all.end()) {
    fmt::print(stderr, "usage: bench-mistakes PATTERN [CALLS]\nThe patterns are:\n");
    for (const auto& entry : all) fmt::print(stderr, "{}\n", entry.first);
    return 2;
  }
  const size_t calls = argc > 2 ? std::stoul(argv[2]) : 10'000'000;
  Maker maker;
  Waits latest(buffer_count, maker.constants());
  while (maker.model.calls.size() < calls) pattern->second(maker, latest);

  const long memory_before = peak_kib();
  const std::clock_t start = std::clock();
  std::vector<diagnose::Finding> findings;
  for (const diagnose::Family* family : diagnose::families())
    if (family->title == "The program is wrong") family->find(maker.model, findings);
  fmt::print("{:<11} {:.2f} s of CPU, {} MiB\n", pattern->first,
             static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC,
             (peak_kib() - memory_before) / 1024);
  for (const diagnose::Finding& finding : findings)
    fmt::print("  {} x {}\n", finding.count, finding.headline);
}
