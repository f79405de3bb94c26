// launch_differential SEED COUNT: runs generated kernels through the library and through the C API,
// and counts how the library changed their launches. Exits 1 on any difference.
//
// Give a long run on PoCL 3.1 a timeout. It compiles a few of these kernels into endless loops,
// also through the C API alone: seed 3004 has one.

#include <cstdio>
#include <map>

#include "../reference.hpp"
#include "../spy.hpp"
#include "writer.hpp"

namespace clwhy::test {
namespace {

// Compiling is nearly all of the cost, so the kernels of a batch share their programs.
constexpr int own_kernels = 17;
constexpr int elementwise_kernels = 3;
constexpr int batch_size = own_kernels + elementwise_kernels;
constexpr const char* no_contraction = "#pragma OPENCL FP_CONTRACT OFF\n";

using Tally = std::map<std::string, int>;

class Batch {
 public:
  Batch(const Context& context, unsigned seed, Tally& tally)
      : context_(context), seed_(seed), writer_(seed), tally_(tally) {
    if (writer_.one_in(3)) options_ = "-DMODE=" + std::to_string(writer_.below(4));
    if (writer_.one_in(8)) options_ += " -cl-single-precision-constant";
    options_ += " -w";
    queue_ = context.queue(writer_.one_in(4) ? Mode::out_of_order : Mode::in_order);
  }

  void run() {
    const bool hides = writer_.one_in(5);
    const bool blocks = writer_.one_in(6);
    std::vector<OwnKernel> kernels;
    std::string source = no_contraction;
    for (int n = 0; n < own_kernels; ++n)
      source += kernels.emplace_back(writer_.own_kernel(hides, blocks)).source;
    std::vector<Element> elements;
    std::string maps;
    for (int n = 0; n < elementwise_kernels; ++n) {
      const Element& element = elements.emplace_back(writer_.element());
      maps += element.preamble + "__kernel void map" + std::to_string(n) + "(" +
              element.parameters + ") {\nconst size_t i = get_global_id(0);\n" + element.body +
              "}\n";
    }
    const Reference reference(context_, source + maps, options_ + " -DBLOCK_LEN=1");
    const Program program = context_.build(source, options_);
    may_guard_ = writer_.one_in(2);
    for (const OwnKernel& kernel : kernels) run_own(reference, program, kernel);
    for (std::size_t n = 0; n < elements.size(); ++n)
      run_elementwise(reference, "map" + std::to_string(n), elements[n]);
  }

 private:
  Range line() {
    const Range work(writer_.awkward_size());
    return writer_.one_in(5) ? work.with_offset(writer_.one_in(2) ? 128 : writer_.below(99)) : work;
  }

  void run_own(const Reference& reference, const Program& program, const OwnKernel& own) {
    const bool plane = !own.takes_blocks && !own.checks_bounds && writer_.one_in(6);
    const Range work = plane ? Range(1 + writer_.below(127), 1 + writer_.below(40)) : line();
    Kernel kernel =
        program.kernel(own.name).bounds_checked(own.checks_bounds).blocked(own.takes_blocks);
    const std::size_t way = own.may_see_groups ? writer_.below(2) : writer_.below(4);
    const Variant variant{{writer_.one_in(2) ? 64U : 16U, 4, 1}};
    if (way >= 2) kernel.pin(variant);
    bool guarded = false;
    if (way == 3 && may_guard_ && !own.checks_bounds) {
      try {
        kernel.pin({variant.local_size, 1, 1, true});
        guarded = true;
        may_guard_ = false;  // A guard is another build of the whole program.
      } catch (const Error&) {
        ++tally_["guard refused"];
      }
    }
    compare(reference, own.name, own.source, work, 0, kernel, [&] {
      return way == 0 ? kernel.enqueue(queue_, work, CpuAdjust::on) : kernel.enqueue(queue_, work);
    });
    const SeenLaunch first = spy().launches.at(0);
    const bool longer = first.global > work.sizes()[0];
    ++tally_[spy().launches.size() > 1        ? "own: main launch and tails"
             : longer && guarded              ? "own: guarded"
             : longer                         ? "own: padded"
             : first.global < work.sizes()[0] ? "own: in blocks"
             : first.local != 0               ? "own: local size chosen"
                                              : "own: unchanged"];
  }

  void run_elementwise(const Reference& reference, const std::string& name,
                       const Element& element) {
    Elementwise map =
        context_.elementwise(name, element.parameters, element.body, element.preamble, options_);
    const Range work = line();
    // Both sides may be 4 ulp from the scalar function, since a driver vectorizes too.
    compare(reference, name, element.preamble + element.body, work, element.inexact ? 0x1p-20 : 0,
            map, [&] { return map.enqueue(queue_, work); });
    ++tally_[map.vectorized() ? "element-wise: vectorized" : "element-wise: scalar"];
  }

  template <class Launchable, class Launch>
  void compare(const Reference& reference, const std::string& name, const std::string& source,
               const Range& work, double tolerance, Launchable& kernel, const Launch& launch) {
    // The kernel's own length lies beyond a window, and elements past the end must stay.
    const auto n = static_cast<cl_uint>(work.sizes()[0] + (work.has_offset() ? 500 : 0));
    const std::vector<float> before = writer_.data(work.dimensions() == 1 ? n + 300 : 128 * 40);
    const Buffer<float> x = context_.buffer(writer_.data(before.size()));
    const Buffer<float> y = context_.buffer(before);
    const std::vector<float> wanted = reference.run(name, work, before, x.get(), n, 0.75f);
    kernel.set_args(y, x, n, 0.75f);
    spy().launches.clear();
    const Event done = launch();
    const std::string difference = first_difference(queue_.to_vector(y, done), wanted, tolerance);
    ++tally_["kernels"];
    if (difference.empty()) return;
    ++tally_["differences"];
    std::printf("seed %u, %s, size %zu, options \"%s\": %s\n%s\n", seed_, name.c_str(),
                work.sizes()[0], options_.c_str(), difference.c_str(), source.c_str());
  }

  const Context& context_;
  unsigned seed_;
  Writer writer_;
  Tally& tally_;
  std::string options_;
  Queue queue_;
  bool may_guard_ = false;
};

}  // namespace
}  // namespace clwhy::test

int main(int argc, char** argv) try {
  using namespace clwhy::test;
  if (argc != 3) {
    std::fputs("usage: launch_differential SEED COUNT\nEach 20 kernels take the next seed.\n",
               stderr);
    return 2;
  }
  setenv("CLWHY_CACHE_DIR", "off", 1);
  const clwhy::Context context;
  Tally tally{{"differences", 0}};
  auto seed = static_cast<unsigned>(std::stoul(argv[1]));
  for (int left = std::stoi(argv[2]); left > 0; left -= batch_size)
    Batch(context, seed++, tally).run();
  for (const auto& [what, count] : tally) std::printf("%s: %d\n", what.c_str(), count);
  return tally["differences"] != 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
