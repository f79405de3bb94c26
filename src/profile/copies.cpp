#include "profile/copies.hpp"

#include <algorithm>
#include "experiment/engine/child.hpp"
#include "kernel/client.hpp"
#include "kernel/macros.hpp"
#include "model/kernels.hpp"
#include "os/paths.hpp"

namespace clwhy::profile {
namespace {

uint64_t size_behind(const Subject& subject, const model::Argument& argument) {
  using Form = model::Argument::Form;
  if (argument.form == Form::local) return argument.size;
  if (!argument.object || argument.form == Form::sampler) return 0;
  const model::Memory& memory = subject.model.memory(argument.object);
  const auto store = std::ranges::find(subject.stores, argument.object, &experiment::Store::root);
  return store != subject.stores.end() ? store->size : memory.size;
}

std::string run_macro_probe(const experiment::Cl& cl, const experiment::Device& device,
                            const std::vector<std::string>& names, const std::string& options) {
  using experiment::create;
  const auto context = experiment::context_on(cl, device);
  const auto queue = create("clCreateCommandQueue", cl.clReleaseCommandQueue,
                            cl.clCreateCommandQueue, context.get(), device.id, 0);
  const std::string source = kernel::macro_probe(names);
  const char* text = source.c_str();
  const auto program = create("clCreateProgramWithSource", cl.clReleaseProgram,
                              cl.clCreateProgramWithSource, context.get(), 1, &text, nullptr);
  experiment::require(
      cl.clBuildProgram(program.get(), 1, &device.id, options.c_str(), nullptr, nullptr),
      "a build with its options");
  const auto probe = create("clCreateKernel", cl.clReleaseKernel, cl.clCreateKernel, program.get(),
                            +kernel::macro_probe_name);
  std::string answer(kernel::macro_probe_bytes, '\0');
  const auto out = create("clCreateBuffer", cl.clReleaseMemObject, cl.clCreateBuffer, context.get(),
                          CL_MEM_COPY_HOST_PTR, answer.size(), answer.data());
  cl_mem buffer = out.get();
  const size_t one = 1;
  cl.clSetKernelArg(probe.get(), 0, sizeof(cl_mem), &buffer);
  cl.clEnqueueNDRangeKernel(queue.get(), probe.get(), 1, nullptr, &one, &one, 0, nullptr, nullptr);
  cl.clEnqueueReadBuffer(queue.get(), buffer, CL_TRUE, 0, answer.size(), answer.data(), 0, nullptr,
                         nullptr);
  return answer;
}

}  // namespace

Copies::Copies(const Subject& subject, const Inputs& inputs, experiment::Target target,
               LocalDevice& device)
    : subject(subject), inputs(inputs), target(std::move(target)), device_(device) {
  const model::Function& function = *subject.model.function_of(subject.launch);
  kernel::Sources sources = model::sources_of(subject.model, function.program, function.build);
  if (sources.empty()) throw std::runtime_error("it came from a binary or IL, without source");
  for (kernel::Source& source : sources)
    source.device = model::device_for_compiler({.properties = device.properties});
  source_ = sources[0];
  options_ = kernel::options_for_copy(source_.options + " " + subject.link_options);
  request_ = {.kernel = subject.kernel,
              .macros = device.macros[options_],
              .linked = {sources.begin() + 1, sources.end()},
              .global = {1, 1, 1},
              .local = {1, 1, 1},
              .is_for_cpu = traits_of(device.properties, 0).is_cpu};
  const opencl::WorkSize& size = subject.size;
  for (unsigned axis = 0; axis < size.dimensions; axis++) {
    request_.global[axis] = size.global[axis];
    request_.local[axis] = size.local ? (*size.local)[axis] : 0;
  }
  for (unsigned axis = 0; axis < size.dimensions; axis++)
    if (!request_.local[axis] || request_.global[axis] % request_.local[axis]) request_.local = {};
  for (const model::Argument& argument : subject.arguments)
    request_.argument_sizes.push_back(size_behind(subject, argument));
  learn_macros(kernel::usual_macros(device.properties.text(CL_DEVICE_EXTENSIONS)));
  write_counting_copy();
}

kernel::OutlineReply Copies::ask(const kernel::WhatIf& what_if) const {
  kernel::OutlineRequest request = request_;
  request.what_if = what_if;
  return kernel::ask_outline(source_, request);
}

// Returns whether any of them is defined.
bool Copies::learn_macros(std::vector<std::string> names) {
  std::erase_if(names, [&](const std::string& name) { return request_.macros.contains(name); });
  if (names.empty()) return false;
  const std::string answer = experiment::ask_device(
      target, [&](const experiment::Cl& cl, const experiment::Device& device) {
        return run_macro_probe(cl, device, names, options_);
      });
  if (!kernel::read_macro_probe(answer, names, request_.macros))
    throw std::runtime_error("the driver would not tell which macros it defines");
  device_.macros[options_] = request_.macros;
  return std::ranges::any_of(names, [&](auto& name) { return request_.macros[name].has_value(); });
}

void Copies::write_counting_copy() {
  do counting_ = ask({});
  while ((!counting_.obstacle.empty() ||
          std::ranges::any_of(counting_.assumed, kernel::looks_predefined)) &&
         learn_macros(counting_.assumed));
  if (!counting_.obstacle.empty()) throw std::runtime_error(counting_.obstacle);
  if (const std::string folder = os::environment_value("CLWHY_TWINS"); !folder.empty())
    os::replace_file(folder + "/" + subject.kernel + ".cl", counting_.text);
}

bool Copies::reconsider() {
  if (!learn_macros(counting_.assumed)) return false;
  write_counting_copy();
  return true;
}

std::string Copies::what_if_text(const kernel::WhatIf& what_if) const {
  const kernel::OutlineReply reply = ask(what_if);
  if (!reply.obstacle.empty()) throw std::runtime_error(reply.obstacle);
  return reply.text;
}

os::ChildResult Copies::on_bench(
    const std::function<void(const experiment::Cl&, experiment::Bench&)>& work,
    const os::ChildOptions& options) const {
  return experiment::run_quietly(
      [&] {
        const experiment::Cl cl = experiment::open_opencl();
        const experiment::Device device = experiment::choose_device(cl, target);
        experiment::Bench bench(cl, device, subject, inputs);
        work(cl, bench);
      },
      options);
}

ExtraBuffer::ExtraBuffer(const experiment::Cl& cl, experiment::Bench& bench, uint64_t size)
    : cl_(cl),
      queue_(bench.queue()),
      memory_(experiment::create("clCreateBuffer", cl.clReleaseMemObject, cl.clCreateBuffer,
                                 bench.context(), CL_MEM_READ_WRITE, size, nullptr)) {}

void ExtraBuffer::pass_to(const experiment::Built& copy, size_t index) const {
  cl_mem memory = memory_.get();
  experiment::require(cl_.clSetKernelArg(copy.kernel.get(), index, sizeof(cl_mem), &memory),
                      "clSetKernelArg");
}

void ExtraBuffer::write(uint64_t offset, const void* from, uint64_t size) const {
  if (size)
    experiment::require(cl_.clEnqueueWriteBuffer(queue_, memory_.get(), CL_TRUE, offset, size, from,
                                                 0, nullptr, nullptr),
                        "a transfer");
}

void ExtraBuffer::read(uint64_t offset, void* into, uint64_t size) const {
  if (size)
    experiment::require(cl_.clEnqueueReadBuffer(queue_, memory_.get(), CL_TRUE, offset, size, into,
                                                0, nullptr, nullptr),
                        "a transfer");
}

void restore_inputs(experiment::Bench& bench, const Subject& subject) {
  for (size_t i = 0; i < subject.stores.size(); i++)
    if (!subject.stores[i].read_only) bench.memory().restore(i);
}

std::optional<size_t> store_of(const Subject& subject, const Outline::Object& object) {
  if (!object.argument || object.argument > subject.arguments.size()) return std::nullopt;
  const model::ObjectId memory = subject.arguments[object.argument - 1].object;
  if (!memory || subject.arguments[object.argument - 1].form == model::Argument::Form::sampler)
    return std::nullopt;
  const auto store =
      std::ranges::find(subject.stores, subject.model.root_of(memory), &experiment::Store::root);
  if (store == subject.stores.end()) return std::nullopt;
  return store - subject.stores.begin();
}

bool shares_store(const Subject& subject, const Outline::Object& object) {
  const std::optional<size_t> store = store_of(subject, object);
  return store && std::ranges::count_if(subject.arguments, [&](const model::Argument& it) {
                    return it.object && it.form != model::Argument::Form::sampler &&
                           subject.model.root_of(it.object) == subject.stores[*store].root;
                  }) > 1;
}

bool has_own_store(const Subject& subject, const Outline::Object& object) {
  const std::optional<size_t> store = store_of(subject, object);
  if (!store || subject.follows_pointers || shares_store(subject, object)) return false;
  const model::ObjectId root = subject.stores[*store].root;
  const model::Argument& own = subject.arguments[object.argument - 1];
  return own.object == root && (own.form != model::Argument::Form::pointer ||
                                own.value == subject.model.objects[root].handle);
}

}  // namespace clwhy::profile
