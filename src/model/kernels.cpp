#include "model/kernels.hpp"

#include <algorithm>
#include <iterator>
#include <sstream>

#include "opencl/cl.hpp"
#include "trace/writer.hpp"

namespace clwhy::model {
namespace {

// Of "OpenCL 3.0 CUDA" or "OpenCL C 1.2".
std::optional<uint32_t> version_in(std::string_view text) {
  const size_t dot = text.find('.');
  const auto is_digit = [&](size_t at) {
    return at < text.size() && text[at] >= '0' && text[at] <= '9';
  };
  if (dot == std::string_view::npos || !is_digit(dot - 1) || !is_digit(dot + 1))
    return std::nullopt;
  return 100 * (text[dot - 1] - '0') + 10 * (text[dot + 1] - '0');
}

std::optional<std::vector<std::string>> words_of(const Properties::Value* list) {
  if (!list) return std::nullopt;
  std::istringstream words(list->text);
  return std::vector(std::istream_iterator<std::string>(words), {});
}

// Where the context's devices differ, their macros are unknown.
kernel::Device device_of_program(const Model& model, ObjectId program) {
  const ObjectId context = model.objects[program].context;
  std::vector<const Device*> devices;
  for (const Device& device : model.devices)
    if (!context || std::ranges::count(model.context(context).devices, device.object))
      devices.push_back(&device);
  if (std::ranges::any_of(devices, &Device::used))
    std::erase_if(devices, [](const Device* it) { return !it->used; });
  if (devices.empty()) return {};
  kernel::Device common = device_for_compiler(*devices[0]);
  for (const Device* device : devices) {
    const kernel::Device other = device_for_compiler(*device);
    if (other.extensions != common.extensions) common.extensions.reset();
    if (other.features != common.features) common.features.reset();
  }
  return common;
}

// What the driver said of the parameters stands where the source says less.
void adopt_facts(Function& function, kernel::Kernel found) {
  if (found.has_signature &&
      function.parameter_count.value_or(found.parameters.size()) != found.parameters.size())
    found = {.doubt = "the driver gives it other parameters than its source does"};
  const std::vector<kernel::Parameter>& told = function.facts.parameters;
  if (!found.has_signature) {
    found.parameters = told;
    found.has_signature = told.size() == function.parameter_count;
  }
  for (size_t i = 0; i < std::min(told.size(), found.parameters.size()); i++)
    if (found.parameters[i].type.kind == kernel::Type::Kind::unknown)
      found.parameters[i].type = told[i].type;
  function.facts = std::move(found);
}

}  // namespace

kernel::Device device_for_compiler(const Device& device) {
  const Properties& said = device.properties;
  const uint32_t version = version_in(said.text(CL_DEVICE_VERSION)).value_or(120);
  return {.version = version,
          .c_version = version_in(said.text(CL_DEVICE_OPENCL_C_VERSION)).value_or(version),
          .extensions = words_of(said.find(CL_DEVICE_EXTENSIONS)),
          .features = words_of(said.find(CL_DEVICE_OPENCL_C_FEATURES)),
          .address_bits = said.number(CL_DEVICE_ADDRESS_BITS) == 32 ? 32U : 64U,
          .images = !said.find(CL_DEVICE_IMAGE_SUPPORT) || said.number(CL_DEVICE_IMAGE_SUPPORT)};
}

std::vector<Compilation> source_compilations(const Model& model, ObjectId program, CallId last) {
  std::vector<Compilation> found;
  for (const Compilation& one : compilations_of(model, program, last)) {
    const Program& made = model.program(one.program);
    if (made.built_from && made.built_from < one.program) {
      const std::vector<Compilation> earlier =
          source_compilations(model, made.built_from, made.built_by);
      found.insert(found.end(), earlier.begin(), earlier.end());
    } else if (!model.source_of(one.program).empty()) {
      found.push_back(one);
    }
  }
  return found;
}

kernel::Sources sources_of(const Model& model, ObjectId program, CallId last) {
  kernel::Sources sources;
  for (const auto& [compiled, build] : source_compilations(model, program, last)) {
    kernel::Source& source =
        sources.emplace_back(kernel::Source{model.source_of(compiled),
                                            build->options,
                                            build->directory,
                                            {},
                                            device_of_program(model, program)});
    for (const bool embedded : {true, false})
      for (const Program::Header& header : build->headers)
        if (header.embedded == embedded)
          source.headers.push_back({header.path, model.blobs[header.blob].bytes});
  }
  return sources;
}

std::vector<std::string> add_kernel_facts(Model& model) {
  // Some programs make hundreds of kernels, and use a few.
  std::vector<bool> is_used(model.functions.size());
  for (const Shape& shape : model.shapes) is_used[shape.function.index()] = true;
  std::map<std::pair<ObjectId, CallId>, std::vector<Function*>> by_build;
  for (const FunctionId id : model.functions.ids())
    if (Function& function = model.functions[id]; is_used[id.index()] || !function.given.empty())
      by_build[{function.program, function.build}].push_back(&function);

  std::map<kernel::Sources, size_t> numbers;
  std::vector<kernel::Sources> programs;
  std::vector<size_t> number_of_build;
  for (const auto& [build, functions] : by_build) {
    const auto [found, added] =
        numbers.try_emplace(sources_of(model, build.first, build.second), programs.size());
    if (added) programs.push_back(found->first);
    number_of_build.push_back(found->second);
  }
  const kernel::Answers kept = model.kernel_answers;
  const std::vector<kernel::Facts> all_facts = kernel::facts_of(programs, model.kernel_answers);

  auto number = number_of_build.begin();
  for (const auto& [build, functions] : by_build) {
    const kernel::Facts& facts = all_facts[*number++];
    for (Function* function : functions) adopt_facts(*function, facts.kernel(function->name));
    const std::vector<Compilation> units = source_compilations(model, build.first, build.second);
    for (size_t unit = 0; unit < units.size(); unit++) {
      auto& directives = model.programs[model.objects[units[unit].program].detail].line_directives;
      directives = facts.line_directives;
      std::erase_if(directives,
                    [&](const kernel::LineDirective& it) { return it.from.unit != unit; });
    }
  }
  std::vector<std::string> chunks;
  size_t room = trace::max_frame_size / 2;
  for (const auto& [question, answer] : std::exchange(model.kernel_answers, {})) {
    if (kept.contains(question) || answer.size() > room) continue;
    room -= answer.size();
    trace::ChunkBuilder chunk;
    chunk.add(trace::Kind::kernel_facts, 0, {question}, {{trace::kernel_facts::answer, answer}});
    chunks.emplace_back(chunk.bytes());
  }
  return chunks;
}

}  // namespace clwhy::model
