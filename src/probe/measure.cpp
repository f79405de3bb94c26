#include "probe/measure.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <ctime>
#include <functional>
#include <vector>

#include "probe/session.hpp"

namespace clwhy::probe {
namespace {

constexpr double timing_ns = 20e6;  // long enough to hide a launch's own cost and a coarse clock
constexpr double longest_pass_ns = 1e9;
constexpr unsigned reads_per_item = 16;
constexpr size_t most_arithmetic_items = size_t{1} << 23;

// Each variant is a program of its own: one that is too large for a small device fails alone.
std::string preamble(const std::string& scalar, unsigned width) {
  std::string text = scalar == "double" ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "";
  text += "typedef " + scalar + " S;\n";
  text += "typedef " + scalar + (width > 1 ? std::to_string(width) : "") + " V;\n";
  text += "#define ID ((uint)(get_global_id(1) * get_global_size(0) + get_global_id(0)))\n";
  // Every lane reaches the result, so that none is optimised away.
  text += "#define SUM(v) (0";
  for (unsigned lane = 0; lane < width; lane++)
    text += width > 1 ? std::string(" + (v).s") + "0123456789abcdef"[lane] : " + (v)";
  return text + ")\n";
}

std::string repeated(const std::string& text, unsigned times) {
  std::string all;
  for (unsigned i = 0; i < times; i++) all += text;
  return all;
}

// Neighbouring work-items read neighbouring elements, either within their group's own block or
// across the whole buffer.
std::string reading_source(unsigned width, bool by_group) {
  return preamble("float", width) +
         "__kernel void probe(__global const V* in, __global float* out) {\n" +
         (by_group ? "uint step = get_local_size(0), lane = get_local_id(0);\n"
                     "in += (ID - lane) * " +
                         std::to_string(reads_per_item) + " + lane;\n"
                   : "uint step = get_global_size(0) * get_global_size(1);\nin += ID;\n") +
         "V sum = 0;\n" + repeated("sum += *in; in += step;\n", reads_per_item) +
         "out[ID] = SUM(sum);\n}\n";
}

constexpr unsigned operations_per_item = 4096, steps_per_turn = 16;

// x = x * x + c settles on an ordinary number, and no compiler can shorten it.
std::string arithmetic_source(const std::string& scalar, unsigned width, unsigned chains) {
  std::string lanes = "0", start, turn, total = "x0";
  for (unsigned lane = 1; lane < width; lane++) lanes += ", " + std::to_string(lane);
  for (unsigned chain = 0; chain < chains; chain++) {
    const std::string x = "x" + std::to_string(chain);
    start += "V " + x + " = c + (S)" + std::to_string(chain) + " * unit;\n";
    turn += scalar == "uint" ? x + " = " + x + " * " + x + " + c;\n"
                             : x + " = mad(" + x + ", " + x + ", c);\n";
    if (chain) total += " + " + x;
  }
  return preamble(scalar, width) + "__kernel void probe(__global float* out) {\n" +
         "S unit = " + (scalar == "uint" ? "3" : "0.002f") + ";\n" + "V c = ((V)(" + lanes +
         ") + (S)(1 + (ID & 63))) * unit;\n" + start + "for (int i = 0; i < " +
         std::to_string(operations_per_item / (2 * width * steps_per_turn)) + "; i++) {\n" +
         repeated(turn, steps_per_turn / chains) + "}\nV all = " + total +
         ";\nout[ID] = SUM(all);\n}\n";
}

// The time that measuring may take, handed out in shares.
class Budget {
 public:
  explicit Budget(std::chrono::seconds whole) : whole_(whole) {}
  void allow_until(double share) { share_ = share; }
  bool is_spent() const { return std::chrono::steady_clock::now() - start_ >= whole_ * share_; }

  uint64_t kernels_skipped = 0;

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::seconds whole_;
  double share_ = 1;
};

std::vector<double> sorted_samples(size_t wanted, const Budget& budget,
                                   const std::function<double()>& take) {
  constexpr size_t fewest = 3;
  std::vector<double> samples;
  while (samples.size() < (budget.is_spent() ? fewest : wanted)) samples.push_back(take());
  std::sort(samples.begin(), samples.end());
  return samples;
}

// Finds which of several kernels does the most work in a second.
class Race {
 public:
  // Only an optional figure may go without any kernel for want of time. A required one must work.
  enum class Need : uint8_t { required, wanted, optional };
  Race(const Session& session, Budget& budget, Need need)
      : session_(session), budget_(budget), need_(need) {}

  // The launch grows from `items` up to `most_items` while it is too short to time.
  void enter(const std::string& source, std::initializer_list<cl_mem> buffers, double work_per_item,
             size_t items, size_t most_items) {
    if (budget_.is_spent() && (need_ == Need::optional || !entries_.empty()))
      return void(budget_.kernels_skipped++);
    try {
      Entry entry{session_.kernel(source, buffers), items, work_per_item};
      time_of(entry);  // may compile
      double taken = time_of(entry);
      while (taken < timing_ns / 2 && entry.items < most_items) {
        entry.items = std::min(entry.items * 4, most_items);
        taken = time_of(entry);
      }
      entry.repeats = static_cast<unsigned>(std::clamp(timing_ns / taken, 1.0, 200.0));
      entry.rate = std::max(rate_of(entry), rate_of(entry));
      entries_.push_back(std::move(entry));
    } catch (const CallFailed& error) {
      failure_ = error.what();
    }
  }

  // Other users of the machine only ever slow a timing down, so this is the upper quartile.
  uint64_t best_rate() const {
    if (entries_.empty() && need_ == Need::required) throw CallFailed(failure_);
    if (entries_.empty()) return 0;
    const Entry& best =
        *std::max_element(entries_.begin(), entries_.end(),
                          [](const Entry& a, const Entry& b) { return a.rate < b.rate; });
    const std::vector<double> rates = sorted_samples(12, budget_, [&] { return rate_of(best); });
    return static_cast<uint64_t>(rates[rates.size() * 3 / 4]);
  }

 private:
  struct Entry {
    Owned<cl_kernel> kernel;
    size_t items = 0;
    double work_per_item = 0;
    unsigned repeats = 1;
    double rate = 0;
  };
  double time_of(const Entry& entry) const {
    return session_.time(entry.kernel.get(), entry.items, entry.repeats);
  }
  double rate_of(const Entry& entry) const {
    return 1e9 * entry.work_per_item * entry.items * entry.repeats / time_of(entry);
  }

  const Session& session_;
  Budget& budget_;
  Need need_;
  std::vector<Entry> entries_;
  std::string failure_;
};

bool is_cpu(const DeviceQueries& device) {
  return device.number<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU;
}

// The likeliest winner first.
std::vector<unsigned> widths_for(const DeviceQueries& device) {
  return is_cpu(device) ? std::vector{16U, 4U, 1U} : std::vector{4U, 1U, 16U};
}

size_t affordable_bytes(const DeviceQueries& device) {
  const bool embedded = device.text(CL_DEVICE_PROFILE) != "FULL_PROFILE" || sizeof(size_t) == 4;
  const cl_ulong wanted = cl_ulong{embedded ? 16U : is_cpu(device) ? 512U : 2048U} << 20;
  const cl_ulong allowed = std::min(device.number<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                                    device.number<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE) / 9);
  return static_cast<size_t>(std::bit_floor(std::clamp<cl_ulong>(allowed, 1 << 16, wanted)));
}

uint64_t measure_bandwidth(const Session& session, const DeviceQueries& device, Budget& budget) {
  const size_t most_bytes = affordable_bytes(device);
  const Owned<cl_mem> in = session.buffer(most_bytes);
  const Owned<cl_mem> out = session.buffer(most_bytes / reads_per_item);
  // Untouched pages would all be the same page of zeros, and some GPUs compress equal values.
  const auto fill = session.kernel(preamble("float", 4) +
                                       "__kernel void probe(__global V* out) {\n"
                                       "out[ID] = (V)(1, 3, 5, 7) * (S)(ID * 2654435761u); }",
                                   {in.get()});
  const auto time_fill = [&](size_t size) {
    return session.time(fill.get(), size / sizeof(cl_float4));
  };
  // A slow device reads less. One long pass proves nothing: it may have compiled, or been held up.
  size_t bytes = std::min<size_t>(most_bytes, 1 << 20);
  time_fill(bytes);
  for (int long_passes = 0; long_passes < 2;) {
    if (time_fill(bytes) >= longest_pass_ns / 4) {
      long_passes++;
      continue;
    }
    if (bytes == most_bytes) break;
    bytes = std::min(bytes * 4, most_bytes);
    long_passes = 0;
  }

  Race race(session, budget, Race::Need::required);
  for (const unsigned width : widths_for(device))
    for (const bool by_group : {true, false}) {
      const size_t item_bytes = reads_per_item * width * sizeof(cl_float);
      race.enter(reading_source(width, by_group), {in.get(), out.get()}, item_bytes,
                 bytes / item_bytes, bytes / item_bytes);
    }
  return race.best_rate();
}

// How many cores this process kept busy during `work`.
double cores_used(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  const std::clock_t used = std::clock();
  work();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  return static_cast<double>(std::clock() - used) / CLOCKS_PER_SEC / taken.count();
}

void measure_arithmetic(const Session& session, const DeviceQueries& device, Budget& budget,
                        Ceilings& ceilings) {
  const size_t items = std::min(most_arithmetic_items, affordable_bytes(device) / sizeof(cl_float));
  const Owned<cl_mem> out = session.buffer(items * sizeof(cl_float));
  using Need = Race::Need;
  const auto race = [&](Need need, const char* scalar, unsigned chains,
                        const std::vector<unsigned>& widths) {
    Race all(session, budget, need);
    for (const unsigned width : widths)
      all.enter(arithmetic_source(scalar, width, chains), {out.get()}, operations_per_item, 1024,
                items);
    return all;
  };
  budget.allow_until(0.55);
  const Race chained = race(Need::required, "float", 1, widths_for(device));
  const double cores = cores_used([&] { ceilings.flops_per_second = chained.best_rate(); });
  if (is_cpu(device) && ceilings.device.compute_units)
    ceilings.busy_percent =
        static_cast<uint64_t>(100 * std::max(0.0, 1 - cores / ceilings.device.compute_units));
  budget.allow_until(0.9);
  ceilings.peak_flops_per_second = std::max(
      ceilings.flops_per_second, race(Need::wanted, "float", 4, widths_for(device)).best_rate());
  ceilings.integer_operations_per_second = race(Need::optional, "uint", 4, {1, 16}).best_rate();
  if (device.text(CL_DEVICE_EXTENSIONS).find("cl_khr_fp64") != std::string::npos)
    ceilings.double_flops_per_second = race(Need::optional, "double", 4, {1, 8}).best_rate();
}

// The median of the means of several batches: a typical launch, not the luckiest.
uint64_t typical_time(const Budget& budget, const std::function<double()>& time_once) {
  const std::vector<double> means = sorted_samples(9, budget, [&] {
    const auto end =
        std::chrono::steady_clock::now() + std::chrono::duration<double, std::nano>(timing_ns);
    double sum = time_once();
    unsigned count = 1;
    for (; count < 200 && std::chrono::steady_clock::now() < end; count++) sum += time_once();
    return sum / count;
  });
  return static_cast<uint64_t>(means[means.size() / 2]);
}

void measure_launches(const Session& session, const Budget& budget, Ceilings& ceilings) {
  const size_t items =
      std::bit_floor(std::clamp<size_t>(ceilings.device.compute_units, 1, 128)) * 256;
  const Owned<cl_mem> out = session.buffer(items * sizeof(cl_float));
  const auto kernel = session.kernel(
      "__kernel void probe(__global float* out) { out[get_global_id(0)] = 0; }", {out.get()});
  session.time(kernel.get(), items, 10);
  ceilings.launch_latency_ns =
      typical_time(budget, [&] { return session.latency(kernel.get(), items); });
  ceilings.round_trip_ns = typical_time(budget, [&] { return session.time(kernel.get(), items); });
}

}  // namespace

DeviceIdentity identify(void* library, cl_device_id device) {
  const DeviceQueries queries{{library}, device};
  return {queries.text(CL_DEVICE_NAME), queries.text(CL_DRIVER_VERSION),
          queries.number<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS)};
}

Ceilings measure_ceilings(void* library, cl_device_id device, std::chrono::seconds time_limit) {
  Budget budget(time_limit);
  const DeviceQueries queries{{library}, device};
  const Session session(queries);
  Ceilings ceilings{identify(library, device)};
  budget.allow_until(0.35);
  ceilings.bytes_per_second = measure_bandwidth(session, queries, budget);
  measure_arithmetic(session, queries, budget, ceilings);
  budget.allow_until(1);
  measure_launches(session, budget, ceilings);
  ceilings.kernels_skipped = budget.kernels_skipped;
  return ceilings;
}

}  // namespace clwhy::probe
