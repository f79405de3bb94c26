#include "check/launch.hpp"

#include <stdexcept>
#include "check/results.hpp"
#include "check/table.hpp"
#include "os/paths.hpp"

namespace clwhy::check {
namespace {

using kernel::TwinObject;
using Parameter = kernel::Twin::Parameter;
namespace checks = trace::checks;

constexpr uint32_t in_kernels =
    checks::bounds | checks::uninitialized | checks::races | checks::nan;

// The launch goes ahead without a twin. The message is a clause.
class Unchecked : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The memory behind an argument; without storage for a null pointer.
std::optional<Buffer> memory_of(const Kernel::Argument& argument) {
  if (!argument.handle() && !argument.address) return Buffer{};
  if (const auto buffer = Table<Buffer>::all().find(argument.handle())) return *buffer;
  std::optional<Buffer> at_its_end;
  for (const auto& allocation : argument.address ? Table<Allocation>::all().list()
                                                 : std::vector<std::shared_ptr<Allocation>>()) {
    const uint64_t offset = argument.address - allocation->address;
    if (offset <= allocation->size) at_its_end = {allocation->storage, 0, allocation->size, offset};
    if (offset < allocation->size) break;
  }
  return at_its_end;
}

bool is_chosen(const std::string& kernel) {
  static const auto* names = new std::string(os::environment_value(checks::kernels_variable));
  return names->empty() || ("," + *names + ",").find("," + kernel + ",") != std::string::npos;
}

class TwinLaunch {
 public:
  TwinLaunch(Call& call, const Kernel& kernel, std::shared_ptr<Queue> queue)
      : call_(call),
        kernel_(kernel),
        queue_(std::move(queue)),
        commands_(call.driver, queue_->handle) {
    const bool is_task = call.api == Api::clEnqueueTask;
    dimensions_ = is_task ? 1 : call.get<cl_uint>("dims");
    if (dimensions_ < 1 || dimensions_ > 3 || (!is_task && !call.get("global")) ||
        !call.has_plausible_waits())
      throw Unchecked("its launch is not valid");
    const auto take = [&](const char* name, std::array<size_t, 3>& into) {
      if (const auto* sizes = call.get<const size_t*>(name))
        std::copy_n(sizes, dimensions_, into.begin());
    };
    take("offset", offset_), take("global", global_), take("local", local_);
    has_local_ = is_task || call.get("local");
    if (!items() || !group_items() || group_items() > queue_->largest_group)
      throw Unchecked("its launch is empty or not valid");
  }

  // Tries twins that need less and less, since a twin takes more registers than its kernel.
  void run() {
    kernel::Variant variant{.checks = wanted_checks() & in_kernels};
    const auto plain = usable(twin_of(kernel_, *queue_, variant, false));
    find_memory(plain->about);
    variant.aliased = (variant.checks & checks::races) && has_aliases(plain->about);
    variant.proved = proved_claims(plain->about);
    variant.shadow_in_global =
        !fits_in_local(usable(twin_of(kernel_, *queue_, variant, false))->about);
    std::vector<kernel::Variant> variants{variant};
    if (variant.checks != checks::bounds) variants.push_back({.checks = checks::bounds});
    const bool divides =
        global_[0] % local_[0] + global_[1] % local_[1] + global_[2] % local_[2] == 0;
    for (kernel::Variant attempt : variants) {
      if (enqueue(attempt)) return;
      if (!divides) break;
      std::ranges::copy(local_, attempt.group.begin());
      if (has_local_ && queue_->lanes && enqueue(attempt)) return;
    }
    throw Unchecked("the device has no room for its checked copy");
  }

 private:
  uint64_t items() const { return global_[0] * global_[1] * global_[2]; }
  uint64_t group_items() const { return local_[0] * local_[1] * local_[2]; }

  static std::shared_ptr<BuiltTwin> usable(std::shared_ptr<BuiltTwin> twin) {
    if (!twin->about.obstacle.empty()) throw Unchecked(twin->about.obstacle);
    return twin;
  }

  const Kernel::Argument& argument_of(const TwinObject& object) const {
    return kernel_.arguments.at(object.argument - 1);
  }

  void find_memory(const kernel::Twin& twin) {
    if (kernel_.arguments.size() != twin.parameters.size())
      throw Unchecked("an argument is not set");
    for (const TwinObject& object : twin.objects) {
      if (!object.argument || twin.parameters[object.argument - 1] != Parameter::buffer) continue;
      const Kernel::Argument& argument = argument_of(object);
      if (const auto memory = memory_of(argument))
        memory_[object.argument] = *memory;
      else if (!argument.set_pointer)
        throw Unchecked("`" + object.name + "` is no buffer that the program still holds");
    }
  }

  const Buffer* buffer_of(const TwinObject& object) const {
    const auto found = memory_.find(object.argument);
    return found != memory_.end() && found->second.storage ? &found->second : nullptr;
  }

  bool has_aliases(const kernel::Twin& twin) const {
    for (const TwinObject& one : twin.objects)
      for (const TwinObject& other : twin.objects) {
        const Buffer *a = buffer_of(one), *b = buffer_of(other);
        if (a && b && a != b && one.is_written && a->storage == b->storage &&
            a->offset < b->offset + b->size && b->offset < a->offset + a->size)
          return true;
      }
    return false;
  }

  LaunchValues values_of_launch(const kernel::Twin& twin) const {
    LaunchValues values{offset_, global_, has_local_ ? local_ : std::array<size_t, 3>{}};
    for (const auto& [index, argument] : kernel_.arguments) {
      const Parameter kind = twin.parameters.at(index);
      if (kind == Parameter::value && argument.bytes) values.numbers[index] = *argument.bytes;
      if (kind == Parameter::local) values.sizes[index + 1] = argument.size;
    }
    for (const auto& [argument, memory] : memory_) {
      values.sizes[argument] = memory.size - memory.pointer;
      if (!memory.storage || memory.storage->is_written(memory.offset, memory.offset + memory.size))
        values.written.insert(argument);
    }
    return values;
  }

  std::vector<uint32_t> proved_claims(const kernel::Twin& twin) const {
    // Fewer work-items do not repay the proof, or once a twin is built, the build of a second.
    constexpr uint64_t least_at_first = 1 << 10, least_later = 1 << 18;
    const std::lock_guard lock(kernel_.code->building);
    const auto [found, is_first] = kernel_.code->proofs.try_emplace({queue_->device, kernel_.name});
    Code::Proofs& proofs = found->second;
    if (proofs.sets.empty() && items() < (is_first ? least_at_first : least_later)) return {};
    if (const LaunchValues values = values_of_launch(twin); values != proofs.latest) {
      const std::vector<uint32_t> proved = prove(twin.indexes, values);
      const auto holds = [&](const auto& set) { return std::ranges::includes(proved, set); };
      if (proofs.sets.empty()) proofs.sets.push_back(proved);
      if (proofs.sets.size() == 1 && !holds(proofs.sets[0])) {
        proofs.sets.emplace_back();
        std::ranges::set_intersection(proofs.sets[0], proved, std::back_inserter(proofs.sets[1]));
      }
      const auto best = std::ranges::find_if(proofs.sets, holds);
      proofs.latest = values;
      proofs.for_latest = best == proofs.sets.end() ? std::vector<uint32_t>() : *best;
    }
    return proofs.for_latest;
  }

  uint64_t local_words(const kernel::Twin& twin, std::map<uint32_t, int64_t>& starts) const {
    uint64_t words = twin.local_words;
    for (const TwinObject& object : twin.objects)
      if (object.argument && object.space == trace::Space::local && object.is_tracked)
        starts[object.argument] = static_cast<int64_t>(
            std::exchange(words, words + (argument_of(object).size >> object.shift) + 1));
    return words;
  }

  bool fits_in_local(const kernel::Twin& twin) const {
    constexpr uint64_t padding = 128;
    std::map<uint32_t, int64_t> starts;
    const uint64_t words = local_words(twin, starts);
    uint64_t bytes = 8 * words + padding;
    for (const TwinObject& object : twin.objects)
      if (object.space == trace::Space::local)
        bytes += padding + (object.argument ? argument_of(object).size : object.size);
    return !words || bytes <= queue_->local_memory;
  }

  // Arguments that share memory share their words. Returns how many there are in all.
  uint64_t place_global_shadows(const kernel::Twin& twin, bool aliased,
                                std::map<uint32_t, int64_t>& starts) {
    uint64_t words = 0;
    for (const TwinObject& object : twin.objects) {
      const Buffer* buffer = buffer_of(object);
      if (!buffer || !object.is_tracked || starts.contains(object.argument)) continue;
      std::vector<const TwinObject*> sharing;
      uint64_t begin = buffer->offset, end = begin + buffer->size;
      for (const TwinObject& other : twin.objects)
        if (const Buffer* its = buffer_of(other);
            its && other.is_tracked &&
            (its == buffer || (aliased && its->storage == buffer->storage))) {
          sharing.push_back(&other);
          begin = std::min(begin, its->offset), end = std::max(end, its->offset + its->size);
        }
      const uint64_t more = ((end - begin) >> object.shift) + 2;
      const bool is_needed = std::ranges::any_of(sharing, &TwinObject::is_written);
      const bool fits = 8 * (words + more) <= queue_->largest_shadow;
      if (is_needed && !fits)
        add_gap(checks::races,
                "races in `" + object.name + "`, which is too large for the shadow memory");
      for (const TwinObject* other : sharing)
        starts[other->argument] =
            is_needed && fits ? static_cast<int64_t>(
                                    words + ((buffer_of(*other)->offset - begin) >> object.shift))
                              : -1;
      if (is_needed && fits) words += more;
    }
    return words;
  }

  void add_gap(uint32_t check, const std::string& gap) {
    if (wanted_checks() & check) gaps_.push_back(gap);
  }

  // The marks of written bytes, if the argument has any unwritten.
  Owned<cl_mem> marks_for(const TwinObject& object, uint32_t variant_checks, Launched& launched) {
    const Buffer* buffer = buffer_of(object);
    if (buffer && argument_of(object).set_pointer && object.is_read)
      add_gap(checks::uninitialized, "unwritten elements of shared virtual memory");
    if (!buffer || buffer->storage->is_written(buffer->offset, buffer->offset + buffer->size))
      return nullptr;
    Storage& storage = *buffer->storage;
    if (object.is_opaque || (object.is_written && !(variant_checks & checks::uninitialized)))
      storage.mark_written(buffer->offset, buffer->offset + buffer->size);
    if (object.is_opaque || !(variant_checks & checks::uninitialized) ||
        !(object.is_read || object.is_written))
      return nullptr;
    Storage::Shadow shadow = storage.shadow_on(*queue_);
    if (!shadow.buffer)
      add_gap(checks::uninitialized, "unwritten elements of `" + object.name +
                                         "`, which is too large for the shadow memory");
    if (object.is_written) storage.set_writer({items(), object.element_bytes, object.element_type});
    after_.insert(after_.end(), shadow.updates.begin(), shadow.updates.end());
    launched.shadow_versions.emplace_back(buffer->storage, shadow.version);
    return shadow.buffer;
  }

  bool prepare_workspace(Workspace& workspace, uint64_t global_bytes, uint64_t local_bytes) {
    if (workspace.local_bytes < local_bytes) {
      workspace.local_shadow =
          local_bytes <= queue_->largest_shadow ? queue_->make_buffer(local_bytes) : nullptr;
      workspace.local_bytes = workspace.local_shadow ? local_bytes : 0;
    }
    if (workspace.global_bytes < global_bytes) {
      workspace.global_shadow = queue_->make_buffer(global_bytes);
      workspace.global_bytes = workspace.global_shadow ? global_bytes : 0;
      workspace.tag = kernel::ShadowWord::most_tags;
    }
    if (workspace.local_bytes < local_bytes || workspace.global_bytes < global_bytes) return false;
    if (global_bytes && ++workspace.tag > kernel::ShadowWord::most_tags) {
      const auto cleared =
          commands_.fill(workspace.global_shadow.get(), 0, 0, workspace.global_bytes);
      if (!cleared) return false;
      after_.push_back(cleared);
      workspace.tag = 1;
    }
    return true;
  }

  Owned<cl_mem> take_report() {
    Owned<cl_mem> report;
    if (!queue_->clean_reports.empty()) {
      report = std::move(queue_->clean_reports.back());
      queue_->clean_reports.pop_back();
      return report;
    }
    report = queue_->make_buffer(sizeof(kernel::Report));
    const auto cleared =
        report ? commands_.fill(report.get(), 0, 0, sizeof(kernel::Report)) : nullptr;
    if (!cleared) throw Unchecked("the driver gives no memory for the results");
    after_.push_back(cleared);
    return report;
  }

  Owned<cl_mem> list_allocations(Launched& launched) const {
    std::vector<uint64_t> list;
    for (const auto& allocation : Table<Allocation>::all().list())
      if (allocation->context == queue_->context) {
        list.insert(list.end(), {allocation->address, allocation->size});
        launched.allocations[allocation->address] = allocation->size;
      }
    return list.empty() ? nullptr : queue_->make_buffer(8 * list.size(), list.data());
  }

  // The bits of the sampler as a constant in the source would have them.
  int64_t sampler_bits(const Kernel::Argument& argument) const {
    const auto sampler = recorder::from_word<cl_sampler>(argument.handle());
    const auto addressing =
        ask<cl_uint, Api::clGetSamplerInfo>(call_.driver, sampler, CL_SAMPLER_ADDRESSING_MODE);
    return (addressing == CL_ADDRESS_NONE ? 0 : 2) |
           (ask<cl_bool, Api::clGetSamplerInfo>(call_.driver, sampler, CL_SAMPLER_NORMALIZED_COORDS)
                ? 1
                : 0);
  }

  // False if the device has no room for this variant.
  bool enqueue(const kernel::Variant& variant) {
    const auto built = usable(twin_of(kernel_, *queue_, variant, true));
    const kernel::Twin& twin = built->about;
    const Driver& driver = call_.driver;
    auto launched = std::make_shared<Launched>();
    launched->twin = built;
    launched->is_on_cpu = !queue_->lanes;
    std::ranges::copy(offset_, launched->offset.begin());
    std::ranges::copy(global_, launched->global.begin());
    gaps_ = {};
    for (const std::string& gap : twin.gaps) add_gap(in_kernels, gap);
    if (variant.checks == checks::bounds)
      add_gap(in_kernels & ~checks::bounds, "all but bounds, for which alone the device has room");

    const std::scoped_lock lock(queue_->mutex, built->launching);
    std::map<uint32_t, int64_t> starts;
    const uint64_t words = local_words(twin, starts);
    const uint64_t global_words = place_global_shadows(twin, variant.aliased, starts);
    const uint64_t groups = (global_[0] / local_[0] + (global_[0] % local_[0] != 0)) *
                            (global_[1] / local_[1] + (global_[1] % local_[1] != 0)) *
                            (global_[2] / local_[2] + (global_[2] % local_[2] != 0));
    launched->workspace = queue_->take_workspace();
    Workspace& workspace = *launched->workspace;
    if (!prepare_workspace(workspace, 8 * global_words,
                           variant.shadow_in_global ? 8 * words * groups : 0))
      return false;
    launched->report_buffer = take_report();
    const Owned<cl_mem> allocations =
        twin.follows_addresses ? list_allocations(*launched) : nullptr;

    const cl_kernel handle = built->kernel.get();
    cl_uint index = 0;
    const auto set = [&](size_t size, const void* value) {
      if (driver.call<Api::clSetKernelArg>(handle, index++, size, value))
        throw Unchecked("the driver refuses an argument of its checked copy");
    };
    // Some drivers take no null buffer.
    const auto set_buffer = [&](const Owned<cl_mem>& buffer) {
      const cl_mem memory = (buffer ? buffer : launched->report_buffer).get();
      set(sizeof memory, &memory);
    };
    for (const auto& [place, argument] : kernel_.arguments) {
      if (!argument.set_pointer)
        set(argument.size, argument.bytes ? argument.bytes->data() : nullptr);
      else if (argument.set_pointer(handle, index++,
                                    recorder::from_word<const void*>(argument.address)))
        throw Unchecked("the driver refuses an argument of its checked copy");
    }
    for (const auto& [name, value] : kernel_.execution_info)
      driver.call<Api::clSetKernelExecInfo>(handle, name, value.size(), value.data());
    set_buffer(launched->report_buffer);
    set_buffer(workspace.global_shadow);
    variant.shadow_in_global ? set_buffer(workspace.local_shadow)
                             : set(8 * std::max<uint64_t>(words, 1), nullptr);
    set_buffer(allocations);
    const uint64_t figures[] = {std::max(workspace.tag, 1U), words,
                                allocations ? launched->allocations.size() : 0,
                                allocations && !queue_->shares_all_memory};
    set(sizeof figures, figures);
    std::vector<Owned<cl_mem>> marks;
    for (const TwinObject& object : twin.objects) {
      const Parameter parameter =
          object.argument ? twin.parameters[object.argument - 1] : Parameter::value;
      if (parameter == Parameter::value || parameter == Parameter::image) continue;
      const auto memory = memory_.find(object.argument);
      int64_t size = parameter == Parameter::sampler
                         ? sampler_bits(argument_of(object))
                         : static_cast<int64_t>(argument_of(object).size);
      if (parameter == Parameter::buffer)
        size = memory == memory_.end() ? -1 : static_cast<int64_t>(memory->second.size);
      if (size < 0)
        add_gap(in_kernels,
                "accesses through `" + object.name + "`, which points into no known allocation");
      launched->sizes[object.argument] = size;
      marks.push_back(marks_for(object, variant.checks, *launched));
      set_buffer(marks.back());
      const int64_t before =
          memory == memory_.end() ? 0 : static_cast<int64_t>(memory->second.pointer);
      const int64_t about[] = {
          size, marks.back() ? static_cast<int64_t>(memory->second.offset) : -1,
          starts.contains(object.argument) ? starts[object.argument] : -1, before};
      set(sizeof about, about);
    }
    return submit(handle, std::move(launched));
  }

  bool submit(cl_kernel twin, std::shared_ptr<Launched> launched) {
    std::vector<cl_event> waits = call_.waits();
    for (const Owned<cl_event>& event : after_) waits.push_back(event.get());
    Pending pending{.queue = queue_, .launch = std::move(launched)};
    pending.command = commands_.enqueue<Api::clEnqueueNDRangeKernel>(
        waits, twin, dimensions_, call_.get<const size_t*>("offset"), global_.data(),
        has_local_ ? local_.data() : nullptr);
    if (commands_.status == CL_OUT_OF_RESOURCES || commands_.status == CL_INVALID_WORK_GROUP_SIZE ||
        commands_.status == CL_MEM_OBJECT_ALLOCATION_FAILURE)
      return false;
    if (!pending.command) throw Unchecked("the driver refuses to launch its checked copy");
    call_.finish(CL_SUCCESS);
    if (auto* event = call_.get<cl_event*>("event"))
      call_.driver.call<Api::clRetainEvent>(*event = pending.command.get());
    pending.serial = begin_checked_command(gaps_);
    pending.arrival = commands_.enqueue<Api::clEnqueueReadBuffer>(
        {pending.command.get()}, pending.launch->report_buffer.get(), CL_FALSE, 0,
        sizeof(kernel::Report), &pending.launch->report);
    if (pending.arrival) await_result(std::move(pending));
    return true;
  }

  Call& call_;
  const Kernel& kernel_;
  const std::shared_ptr<Queue> queue_;
  Commands commands_;
  cl_uint dimensions_;
  std::array<size_t, 3> offset_{}, global_{1, 1, 1}, local_{1, 1, 1};
  bool has_local_;
  std::map<uint32_t, Buffer> memory_;  // by argument, from 1
  Events after_;
  std::vector<std::string> gaps_;
};

}  // namespace

void launch(Call& call) {
  const auto kernel = Table<Kernel>::all().find(call.get("kernel"));
  const auto queue = Table<Queue>::all().find(call.first());
  try {
    if (!kernel || !queue) throw Unchecked("its kernel or queue is not one that the program holds");
    if (!is_chosen(kernel->name)) throw Unchecked("--kernel does not name it");
    TwinLaunch(call, *kernel, queue).run();
  } catch (const Unchecked& reason) {
    // Nobody sees what it writes.
    if (!kernel)
      mark_every_buffer_written();
    else
      for (const auto& [index, argument] : kernel->arguments)
        if (const auto buffer = Table<Buffer>::all().find(argument.handle()))
          buffer->storage->mark_all_written();
    begin_checked_command({reason.what()}, true);
    call.forward();
  }
}

}  // namespace clwhy::check
