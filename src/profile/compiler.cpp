#include "profile/compiler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "kernel/source.hpp"
#include "text/words.hpp"

namespace clwhy::profile {
namespace {

using Vectorized = CompilerFacts::Vectorized;

bool has(std::string_view text, std::string_view words) { return text.find(words) != text.npos; }

std::optional<uint64_t> number_after(std::string_view text, std::string_view words) {
  const size_t at = text.find(words);
  uint64_t number = 0;
  if (at == text.npos ||
      std::from_chars(text.data() + at + words.size(), text.data() + text.size(), number).ec !=
          std::errc())
    return std::nullopt;
  return number;
}

// From `start` up to the next kernel's part, which begins with `next`.
std::string_view part_of(std::string_view log, const std::string& start, std::string_view next) {
  const size_t at = log.find(start);
  if (at == log.npos) return {};
  return log.substr(at, log.find(next, at + start.size()) - at);
}

//   ptxas info    : Function properties for gemm
//   ptxas         .     24 bytes stack frame, 20 bytes spill stores, 20 bytes spill loads
//   ptxas info    : Used 32 registers
void read_ptxas(std::string_view log, const std::string& kernel, CompilerFacts& facts) {
  const std::string_view part =
      part_of(log, "Function properties for " + kernel + "\n", "Function properties for ");
  const size_t frame = part.find(" bytes stack frame");
  if (frame == part.npos) return;
  facts.stack_bytes = number_after(part.substr(part.rfind(' ', frame - 1)), " ").value_or(0);
  facts.spill_bytes = number_after(part, "stack frame, ");
  facts.registers = number_after(part, "Used ");
}

// The remarks of clang's kernel-resource-usage pass.
void read_amd_remarks(std::string_view log, const std::string& kernel, CompilerFacts& facts) {
  constexpr uint64_t register_bytes = 4;
  const std::string_view part = part_of(log, "Function Name: " + kernel + " ", "Function Name: ");
  if (part.empty()) return;
  facts.registers = number_after(part, " VGPRs: ");
  facts.spill_bytes = register_bytes * number_after(part, "VGPRs Spill: ").value_or(0);
  facts.stack_bytes = number_after(part, "ScratchSize [bytes/lane]: ").value_or(0);
}

Vectorized read_vectorized(std::string_view output, const std::string& kernel) {
  // Intel's runtime names each kernel, and PoCL has a remark for each loop of the one that ran.
  if (has(output, "\"" + kernel + "\" was successfully vectorized")) return Vectorized::yes;
  if (has(output, "\"" + kernel + "\" was not vectorized")) return Vectorized::no;
  const bool some = has(output, "vectorized loop ("), not_all = has(output, "loop not vectorized");
  return some ? (not_all ? Vectorized::partly : Vectorized::yes)
              : (not_all ? Vectorized::no : Vectorized::unknown);
}

// AMD's devices have the names of their targets, such as "gfx90a:sramecc+:xnack-".
std::string amd_target_in(const std::string& name) {
  const size_t at = name.find("gfx");
  if (at == name.npos) return "";
  return name.substr(at, name.find_first_not_of("0123456789abcdef", at + 3) - at);
}

}  // namespace

std::string_view name_of(Vectorized vectorized) {
  constexpr std::string_view names[] = {"unknown", "no", "partly", "yes"};
  return names[static_cast<size_t>(vectorized)];
}

std::string_view name_of(Occupancy::Limit limit) {
  constexpr std::string_view names[] = {"nothing", "registers", "local memory", "the group's size",
                                        "the launch's size"};
  return names[static_cast<size_t>(limit)];
}

std::string telling_option(const Traits& traits) {
  return traits.is_nvidia ? " -cl-nv-verbose" : "";
}

os::EnvironmentChanges telling_environment(const std::string& folder) {
  return {
      {"CUDA_CACHE_DISABLE", "1"}, {"POCL_VECTORIZER_REMARKS", "1"}, {"POCL_CACHE_DIR", folder}};
}

CompilerFacts read_compiler_output(const std::string& output, const std::string& kernel) {
  CompilerFacts facts{.vectorized = read_vectorized(output, kernel), .teller = "the driver"};
  read_ptxas(output, kernel, facts);
  read_amd_remarks(output, kernel, facts);
  return facts;
}

std::optional<CompilerFacts> ask_offline_compiler(const Traits& traits, const std::string& source,
                                                  const std::string& options,
                                                  const std::string& kernel) {
  constexpr std::chrono::seconds limit(10);
  const std::string target = amd_target_in(traits.name);
  if (target.empty()) return std::nullopt;
  std::vector<std::string> command{"clang",
                                   "-x",
                                   "cl",
                                   "-target",
                                   "amdgcn-amd-amdhsa",
                                   "-mcpu=" + target,
                                   "-O3",
                                   "-S",
                                   "-o",
                                   "-",
                                   "-Rpass-analysis=kernel-resource-usage",
                                   "-"};
  for (const std::string& option : kernel::split_options(options))
    if (option.starts_with("-cl-")) command.push_back(option);
  // Clang finds ROCm's libraries by itself, but not Debian's copy of them.
  if (const char* debian = "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode";
      std::filesystem::exists(debian))
    command.push_back(fmt::format("--rocm-device-lib-path={}", debian));
  for (const char* compiler :
       {"amdclang", "clang", "clang-19", "clang-18", "clang-17", "clang-16", "clang-15"}) {
    command[0] = compiler;
    try {
      const os::ChildResult result = os::run_program(command, {.input = source,
                                                               .output = os::Output::discard,
                                                               .errors = os::Output::capture,
                                                               .time_limit = limit});
      CompilerFacts facts = read_compiler_output(result.errors, kernel);
      facts.teller = compiler;
      if (result.succeeded() && facts.registers) return facts;
    } catch (const std::system_error&) {  // it is not installed
    }
  }
  return std::nullopt;
}

std::optional<Occupancy> occupancy_of(const Traits& traits, const CompilerFacts& facts,
                                      uint64_t group_size, uint64_t groups) {
  constexpr uint64_t register_step = 8;
  const UnitLimits& unit = traits.unit;
  if (!unit.items || !group_size || !facts.registers) return std::nullopt;
  using Limit = Occupancy::Limit;
  const uint64_t padded = opencl::round_up(group_size, traits.lanes);
  const uint64_t registers =
      opencl::round_up(std::max<uint64_t>(1, *facts.registers), register_step);
  const auto held = [&](uint64_t resident) { return static_cast<double>(resident * group_size); };
  const std::pair<Limit, double> limits[] = {
      {padded == group_size ? Limit::none : Limit::group_size, held(unit.items / padded)},
      {Limit::group_size, held(unit.groups)},
      {Limit::registers, held(unit.registers / (registers * padded))},
      {Limit::local_memory, held(unit.local_bytes / std::max<uint64_t>(1, facts.local_bytes))},
      {Limit::launch_size, held(groups) / static_cast<double>(traits.compute_units)}};
  const auto& [limit, items] =
      *std::ranges::min_element(limits, {}, &std::pair<Limit, double>::second);
  return Occupancy{items / static_cast<double>(unit.items), limit};
}

}  // namespace clwhy::profile
