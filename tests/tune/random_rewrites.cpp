// Holds the rewrites' own analysis to account, without the comparisons that `tune` adds to it:
//
//   random-rewrites FIRST_SEED COUNT
//
// Each seed gives a kernel and a plan from what the helper offers. If the helper accepts that, both
// kernels run on fresh inputs, and on other arguments that meet the conditions. All bits must
// agree. A kernel with a race must get no offer that changes the order of its work-items.
//
// A GPU's compiler may still round otherwise after a rewrite. So there, as in `tune`, floats must
// first agree in the launch that the plan was made for, and a plan that fails this is only counted.
#include <cmath>
#include <cstring>
#include <iostream>
#include <random>

#include <algorithm>
#include <map>
#include <memory>
#include "common/rig.hpp"
#include "kernel/client.hpp"
#include "kernel/protocol.hpp"
#include "kernel/rewrite.hpp"
#include "random_kernel.hpp"

namespace {

using namespace clwhy::kernel;
using Contents = std::vector<std::vector<uint32_t>>;
enum Buffer { a, b, c, p, q, h, buffers };

struct Case {
  Launch launch;
  Contents inputs;
};

Case make_case(const RandomKernel& kernel, int n, int m, std::mt19937& random) {
  Case made{{kernel.range}, Contents(buffers)};
  for (uint64_t i = 0; i < buffers; i++) {
    made.inputs[i].resize(i == h ? RandomKernel::bins : RandomKernel::elements);
    for (uint32_t& word : made.inputs[i])
      word = i < p ? std::bit_cast<uint32_t>(static_cast<float>(random() % 100000) / 33331 - 1)
                   : random() % (RandomKernel::most_p + 1);
    made.launch.arguments.push_back({.memory = 1 + (i == b && kernel.aliased ? uint64_t{a} : i),
                                     .size = 4 * made.inputs[i].size()});
  }
  for (const uint32_t value : {uint32_t(n), uint32_t(m), std::bit_cast<uint32_t>(0.7F)})
    made.launch.arguments.push_back({value});
  return made;
}

Contents run(const example::Rig& rig, cl_kernel kernel, const Case& given, const Range& range,
             const std::vector<uint32_t>& further) {
  Contents contents = given.inputs;
  std::vector<cl_mem> memories;
  for (std::vector<uint32_t>& words : contents)
    memories.push_back(
        clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, 4 * words.size(), words.data(), nullptr));
  cl_uint index = 0;
  for (const Launch::Argument& argument : given.launch.arguments)
    CHECK(argument.memory
              ? clSetKernelArg(kernel, index++, sizeof(cl_mem), &memories[argument.memory - 1])
              : clSetKernelArg(kernel, index++, 4, &argument.value));
  for (const uint32_t value : further) CHECK(clSetKernelArg(kernel, index++, 4, &value));
  CHECK(clEnqueueNDRangeKernel(rig.queue, kernel, range.dimensions, nullptr, range.global.data(),
                               range.local ? range.local->data() : nullptr, 0, nullptr, nullptr));
  for (size_t i = 0; i < contents.size(); i++) {
    CHECK(clEnqueueReadBuffer(rig.queue, memories[i], CL_TRUE, 0, 4 * contents[i].size(),
                              contents[i].data(), 0, nullptr, nullptr));
    clReleaseMemObject(memories[i]);
  }
  // Which NaN comes of two is left open.
  for (const Buffer floats : {a, b})
    for (uint32_t& word : contents[floats])
      if (std::isnan(std::bit_cast<float>(word))) word = ~0U;
  return contents;
}

using OwnedKernel = std::unique_ptr<_cl_kernel, decltype(&clReleaseKernel)>;

OwnedKernel build(const example::Rig& rig, const std::string& source,
                  const std::vector<std::string>& options) {
  const char* text = source.c_str();
  std::string words = "-w";
  for (const std::string& option : options) words += " " + option;
  const cl_program program = clCreateProgramWithSource(rig.context, 1, &text, nullptr, nullptr);
  const bool is_built =
      clBuildProgram(program, 0, nullptr, words.c_str(), nullptr, nullptr) == CL_SUCCESS;
  OwnedKernel kernel(is_built ? clCreateKernel(program, "k", nullptr) : nullptr, clReleaseKernel);
  clReleaseProgram(program);
  return kernel;
}

bool reorders(const std::string& rewrite) {
  return rewrite == "vectorize" || rewrite == "interleave" || rewrite == "swap";
}

RewritePlan choose_plan(const std::vector<RewriteOffer>& offers, std::mt19937& random) {
  RewritePlan plan;
  size_t merges = 0;
  for (const RewriteOffer& offer : offers) {
    const bool is_merge = reorders(offer.rewrite) && offer.rewrite != "swap";
    if (offer.factors.empty() || offer.role == RewriteOffer::Role::rounding ||
        (is_merge && merges == 2) ||
        (offer.rewrite != "global-id" && random() % 100 >= (offer.rewrite == "unroll" ? 15 : 55)) ||
        (offer.rewrite == "vectorize" && merges))
      continue;
    // Wide ones take long to build.
    plan.push_back({offer.rewrite, offer.dimension,
                    merges || random() % 4 ? std::ranges::min(offer.factors) : offer.factors[0]});
    merges += is_merge;
  }
  return plan;
}

struct Tally {
  std::map<std::string, int> counts;
  int failures = 0;

  void fail(unsigned seed, const std::string& what, const std::string& sources) {
    std::cout << "seed " << seed << ": " << what << "\n" << sources << std::endl;
    failures++;
  }
};

void try_seed(const example::Rig& rig, bool is_cpu, unsigned seed, Tally& tally) {
  const RandomKernel kernel = random_kernel(seed);
  std::mt19937 random(seed);
  const auto any_m = [&] { return static_cast<int>(random() % (RandomKernel::most_m + 1)); };
  const int m = any_m();
  RewriteRequest request{"k", {make_case(kernel, kernel.n, m, random).launch}, is_cpu};
  const auto ask = [&] { return ask_rewrite({kernel.source}, request); };
  const Rewritten offered = ask();
  if (offered.obstacle.find("--tolerance") != std::string::npos)
    return void(tally.counts["refused: its sums may fuse"]++);
  if (!offered.obstacle.empty()) return tally.fail(seed, offered.obstacle, kernel.source);
  if (kernel.has_race) {
    tally.counts["with a race"]++;
    for (const RewriteOffer& offer : offered.offers)
      if (reorders(offer.rewrite) && !offer.factors.empty())
        return tally.fail(seed, offer.rewrite + " despite a race", kernel.source);
    return;
  }
  for (int turn = 0; turn < 5 && request.plan.value_or(RewritePlan()).empty(); turn++)
    request.plan = choose_plan(offered.offers, random);
  const Rewritten result = ask();
  const std::string sources =
      Json(*request.plan).dump() + "\n" + kernel.source + "\n" + result.text;
  if (result.obstacle.find("clang") != std::string::npos)
    return tally.fail(seed, result.obstacle, sources);
  if (!result.obstacle.empty()) return void(tally.counts["refused: " + result.obstacle]++);

  const OwnedKernel original = build(rig, kernel.source, {}),
                    rewritten = build(rig, result.text, result.options);
  if (!original || !rewritten) return tally.fail(seed, "it does not build", sources);
  Tuned tuned{.conditions = result.conditions, .change = result.change};
  if (result.needs_local) tuned.change.local = kernel.range.local;
  if (!result.needs_local && result.change.guarded[result.change.order[0]])
    tuned.change.local = {4, 1, 1};
  const auto run_both = [&](const Case& given) {
    return std::pair(run(rig, original.get(), given, kernel.range, {}),
                     run(rig, rewritten.get(), given, tuned.ranges_for(kernel.range)[0],
                         tuned.further_arguments(kernel.range)));
  };
  for (int input = 0; !is_cpu && input < 2; input++)
    if (const auto [old, made] = run_both(make_case(kernel, kernel.n, m, random));
        old[a] != made[a] || old[b] != made[b])
      return void(tally.counts["rejected by its output"]++);
  for (const auto& [n, turns] : {std::pair(kernel.n, m), {kernel.n, 0}, {kernel.n - 3, any_m()}}) {
    const Case fresh = make_case(kernel, n, turns, random);
    if (tuned.broken_by(fresh.launch)) continue;
    tally.counts["comparisons"]++;
    if (const auto [old, made] = run_both(fresh); old != made)
      return tally.fail(
          seed,
          "the result differs with n = " + std::to_string(n) + ", m = " + std::to_string(turns),
          sources);
  }
  tally.counts["rewritten"]++;
  for (const RewriteStep& step : result.plan) tally.counts[step.rewrite]++;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const example::Rig rig("");
  cl_device_type type = 0;
  CHECK(clGetDeviceInfo(rig.device, CL_DEVICE_TYPE, sizeof type, &type, nullptr));
  Tally tally;
  const unsigned first = std::stoul(argv[1]), count = std::stoul(argv[2]);
  for (unsigned seed = first; seed < first + count; seed++) try {
      try_seed(rig, type & CL_DEVICE_TYPE_CPU, seed, tally);
    } catch (const HelperFailed& failure) {
      tally.fail(seed, failure.what(), random_kernel(seed).source);
    }
  tally.counts["failures"] = tally.failures;
  std::cout << Json(tally.counts).dump() << "\n";
  return tally.failures != 0;
}
