// Tuning on request: the whole search at once, on copies of the kernel's data.

#include "launch/automatic.hpp"

namespace clwhy::detail {
namespace {

// A kernel that can write nothing of the user's.
class Sandbox {
 public:
  Sandbox(const KernelState& original, const Context& context)
      : kernel_(original.clone()), queue_(context.queue(Mode::profiling)) {
    for (std::size_t index = 0; index < original.visible_count(); ++index) {
      const auto& memory = original.arguments[index].memory;
      if (!memory || !memory->handle.get()) continue;
      if (!copies_.count(memory)) copies_[memory] = make_copy(memory, context);
    }
    for (std::size_t index = 0; index < original.visible_count(); ++index) {
      const auto found = copies_.find(original.arguments[index].memory);
      if (found == copies_.end()) continue;
      Argument argument = original.arguments[index];
      argument.memory = found->second;
      const cl_mem handle = argument.memory->handle.get();
      argument.bytes.assign(reinterpret_cast<const char*>(&handle), sizeof handle);
      kernel_->store(index, std::move(argument));
    }
  }

  // Every run starts from the user's data, on which the kernel's time and safety may depend.
  std::chrono::nanoseconds run(const Variant& variant, const Range& work) {
    for (const auto& [original, copy] : copies_) {
      if (original->is_image()) {
        queue_.copy(Internals::make_image(original), Internals::make_image(copy));
      } else {
        queue_.copy(Internals::make_bytes<Slice<char>>(original, original->capacity),
                    Internals::make_bytes<Slice<char>>(copy, copy->capacity));
      }
    }
    const EventList none;
    const Request request{*kernel_, Internals::share(queue_), work, none, Want::event};
    return run_plan(request, make_plan(*kernel_, variant, work, Keep::in_memory))
        .wait()
        .timing()
        .run;
  }

 private:
  static std::shared_ptr<MemoryState> make_copy(const std::shared_ptr<MemoryState>& memory,
                                                const Context& context) {
    if (memory->is_image())
      return Internals::share(context.image(memory->format, memory->image_size));
    return allocate(memory->context, memory->capacity, CL_MEM_READ_WRITE);
  }

  std::shared_ptr<KernelState> kernel_;
  Queue queue_;
  std::map<std::shared_ptr<MemoryState>, std::shared_ptr<MemoryState>> copies_;
};

}  // namespace

Variant tune_on_copies(KernelState& kernel, const Queue& queue, const Range& work) {
  const EventList none;
  const Request request{kernel, Internals::share(queue), work, none, Want::event};
  check_request(request);
  if (work.empty() || prescribed_variant(kernel, work)) return current_variant(kernel, work);
  if (kernel.elementwise && !prepare_elementwise(request))
    return reproducible_variant(kernel, work);
  Tuner& tuner = tuner_for(kernel, work);
  // The program's own variables cannot be copied.
  if (tuner.settled() || kernel.program->primary->has_variables) return tuner.choice();
  if (kernel.unset != 0) {
    fail(CL_INVALID_KERNEL_ARGS, "cannot tune `" + kernel.name + "`",
         "it must copy the arguments, and " + kernel.describe_unset() + " through the library");
  }

  queue.finish();
  Sandbox sandbox(kernel, queue.context());
  const std::vector<Variant>& candidates = tuner.candidates();
  std::chrono::nanoseconds first_guess{};
  try {
    first_guess = std::min(sandbox.run(candidates[0], work), sandbox.run(candidates[0], work));
  } catch (const Error& error) {
    if (error.code() != CL_PROFILING_INFO_NOT_AVAILABLE) throw;
    return tuner.choice();
  }
  const auto measure = [&](std::size_t index) -> std::optional<double> {
    try {
      return static_cast<double>(sandbox.run(candidates[index], work).count());
    } catch (const Error&) {
      if (index == 0) throw;
      return std::nullopt;
    }
  };
  tuner.settle(opencl::search(candidates.size(), measure, search_options(first_guess)).winner);
  return tuner.choice();
}

}  // namespace clwhy::detail
