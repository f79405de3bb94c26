// A reduction is one launch that leaves a partial result for each work-group and, if there are
// several, a second that combines them. Nothing in it is measured or atomic, so the order of
// combination is the same on every run. One launch cannot do both, since OpenCL does not promise
// that a group sees what another has written.

#include <algorithm>
#include <cstring>

#include "launch/automatic.hpp"
#include "launch/command.hpp"
#include "launch/generator.hpp"
#include "launch/numbers.hpp"

namespace clwhy {
namespace detail {
namespace {

// The kernel's arguments after those of an element-wise one, and those of its second stage.
constexpr std::size_t results_argument = static_cast<std::size_t>(Hidden::count);
enum FinishArgument : std::size_t { finish_partials, finish_count, finish_result };

// A power of two, as the tree that combines a group's values needs.
std::uint64_t group_size(const KernelState& kernel, const KernelBuild& build, std::size_t bytes) {
  std::uint64_t size = fold_group_limit(kernel.context().device, bytes);
  while (size > within_limits({size, 1, 1}, 1, build.limits)[0]) size /= 2;
  return size;
}

Plan plan_groups(KernelBuild& build, std::uint64_t groups, std::uint64_t items,
                 std::uint64_t span = 1) {
  return {&build,
          {{1, {groups * items, 1, 1}, opencl::Sizes{items, 1, 1}}},
          static_cast<std::size_t>(span)};
}

// The number of cores has no part in it, so that a result does not change with the cores allowed.
Plan plan_first_stage(const KernelState& kernel, KernelBuild& build, std::uint64_t elements,
                      std::size_t bytes) {
  const DeviceFacts& device = kernel.context().device;
  const std::uint64_t width = usual_width(device);
  // With few elements, one group is done sooner than a second launch would be.
  const bool light = kernel.elementwise && kernel.elementwise->light;
  if (device.takes_stretches()) {
    const std::uint64_t least_span = light && kernel.vectorized() ? 32768 : 2048;
    const std::uint64_t alone = 4 * least_span;
    // Enough groups for many cores. Longer stretches read faster, but their sums round more.
    const std::uint64_t usual = std::clamp<std::uint64_t>(elements / 128, least_span, 131072);
    const std::uint64_t span = opencl::round_up(
        elements <= alone ? alone : std::max(usual, opencl::divide_up(elements, 4096)), 2 * width);
    const std::uint64_t groups = std::max<std::uint64_t>(opencl::divide_up(elements, span), 1);
    return plan_groups(build, groups, 1, span);
  }
  const std::uint64_t items = group_size(kernel, build, bytes);
  const std::uint64_t turns = opencl::divide_up(elements, items * width);
  // A group costs llvmpipe as much as many turns, and a GPU next to nothing.
  const std::uint64_t least_turns = light && device.cpu ? 1024 : 1;
  if (turns <= (light ? 32 : 1)) return plan_groups(build, 1, items);
  // Enough groups to fill a large GPU, and more only where each would take over 1,024 turns.
  const std::uint64_t groups =
      std::max(std::min<std::uint64_t>(opencl::divide_up(turns, least_turns), 1024),
               opencl::divide_up(turns, 1024));
  return plan_groups(build, groups, items);
}

// Sets a buffer for one launch. Were it left set, a temporary could not return to its pool.
class LentArgument {
 public:
  LentArgument(KernelState& kernel, std::size_t index, const Bytes& bytes)
      : slot_(kernel.arguments[index]) {
    kernel.set_memory(index, Internals::share(bytes));
  }
  LentArgument(const LentArgument&) = delete;
  LentArgument& operator=(const LentArgument&) = delete;
  ~LentArgument() {
    slot_.memory = nullptr;
    // The handle may be reused, so the next one must not pass for this.
    std::fill(slot_.bytes.begin(), slot_.bytes.end(), '\0');
  }

 private:
  Argument& slot_;
};

// Runs a stage, whose arguments from `index` on are the buffer and the element that it writes to.
Event run_stage(const Request& request, const Plan& plan, std::size_t index, const Bytes& target,
                std::size_t bytes) {
  request.kernel.select(*plan.build);
  const LentArgument lent(request.kernel, index, target);
  request.kernel.set_index(index + 1, Internals::offset(target) / bytes);
  return run_plan(request, plan);
}

void check_result(const Request& request, const Bytes& result, std::size_t bytes) {
  if (state_of(result).context->handle.get() != request.kernel.context().handle.get())
    refuse_launch(request, CL_INVALID_CONTEXT, "the result's buffer belongs to another context");
  if (result.size_bytes() == bytes) return;
  refuse_launch(request, CL_INVALID_VALUE,
                "the result needs one element, and was given " +
                    std::to_string(result.size_bytes() / bytes) + "; pass buffer.slice(index, 1)");
}

// "a + b" becomes "return a + b", and statements that return stay as they are.
std::string as_statements(const std::string& name, const char* part, std::string_view code) {
  const Tokens tokens = tokenize(without_bom(code));
  const auto has = [&](const char* text, std::size_t skipped) {
    return std::any_of(tokens.begin(), tokens.end() - static_cast<std::ptrdiff_t>(skipped),
                       [&](const Token& token) { return token.is(text); });
  };
  if (has("return", 0)) return std::string(without_bom(code));
  if (!tokens.empty() && !has(";", 1) && !tokens[0].is_any({"if", "for", ";"}))
    return (tokens[0].in_directive ? "return\n" : "return ") + std::string(without_bom(code));
  fail(CL_INVALID_VALUE, "cannot make reduction `" + name + "`",
       std::string("its ") + part + " must be one expression, or statements with a `return`");
}

void require_type(const ContextState& context, const std::string& name, ValueType type) {
  if (type.kind != ValueType::Kind::real || type.size != 8 || context.device.has_doubles) return;
  fail(CL_INVALID_OPERATION, "cannot make reduction `" + name + "`", "the device has no doubles");
}

// A starting value, as std::accumulate takes, would be counted once for every lane and group. So
// the second stage gives the identity, and then its combination with itself.
void check_identity(const KernelState& kernel, std::size_t bytes) {
  const Queue queue = Internals::make_context(kernel.program->context).queue();
  const Buffer<char> values = queue.context().buffer<char>(2 * bytes);
  KernelState& finish = *kernel.finish;
  const LentArgument lent(finish, finish_partials, values);
  for (const std::size_t count : {0, 1}) {
    finish.set_index(finish_count, count);
    run_stage({finish, Internals::share(queue), 1, {}, Want::nothing},
              plan_groups(finish.builds.front(), 1, 1), finish_result,
              values.slice(count * bytes, bytes), bytes);
  }
  const std::vector<char> both = queue.to_vector(values);
  if (std::memcmp(both.data(), both.data() + bytes, bytes) == 0) return;
  fail(CL_INVALID_VALUE, "cannot make reduction `" + kernel.name + "`",
       "its identity changes when combined with itself; give the value that changes nothing, such "
       "as 0 for a sum, and apply any starting value to the result");
}

std::shared_ptr<KernelState> generate_reduction(const std::shared_ptr<ContextState>& context,
                                                ValueType result, Blueprint blueprint,
                                                std::string_view combine,
                                                std::string_view identity) {
  const std::string& name = blueprint.name;
  require_type(*context, name, result);
  if (!is_number(result) && blueprint.preamble.empty() && blueprint.options.empty()) {
    fail(CL_INVALID_VALUE, "cannot make reduction `" + name + "`",
         "its result is no number, so the preamble must define it, as in \"typedef float2 "
         "Result;\"");
  }
  const std::string map = as_statements(name, "map", blueprint.body);
  blueprint.body = map;
  blueprint.fold = {is_number(result) ? name_of_type(result) : "Result", result.size,
                    as_statements(name, "combination", combine),
                    as_statements(name, "identity", identity)};
  return generate_kernel(context, blueprint);
}

std::string extreme_value(ValueType type, bool greatest) {
  if (!is_integer(type)) return greatest ? "INFINITY" : "-INFINITY";
  if (type.kind == ValueType::Kind::unsigned_integer)
    return greatest ? "~(" + name_of_type(type) + ")0" : "0";
  const std::string prefix = type.size == 1   ? "CHAR"
                             : type.size == 2 ? "SHRT"
                             : type.size == 4 ? "INT"
                                              : "LONG";
  return prefix + (greatest ? "_MAX" : "_MIN");
}

}  // namespace

const std::string& Reducer::name() const { return state_of(*this).name; }
const std::string& Reducer::source() const { return state_of(*this).program->recipe.source; }
bool Reducer::vectorized() const { return state_of(*this).vectorized(); }
void Reducer::become_clone() { state_ = state_of(*this).clone(); }

void Reducer::set_all(std::initializer_list<ArgumentView> arguments) {
  state_of(*this).set_all(arguments);
}

void Reducer::set_one(std::size_t index, const ArgumentView& argument) {
  state_of(*this).set(index, argument);
}

Event Reducer::reduce_into(const Queue& queue, const Range& elements, const Bytes& result,
                           const EventList& conditions, bool wants_event) const {
  KernelState& kernel = state_of(*this);
  const std::size_t bytes = kernel.elementwise ? kernel.elementwise->result_bytes : 1;
  const Want want = wants_event ? Want::event : Want::nothing;
  const std::shared_ptr<QueueState>& on = Internals::share(queue);
  const Request request{kernel, on, elements, conditions, want};
  check_request(request);
  check_result(request, result, bytes);
  const bool wide = prepare_elementwise(request) && kernel.vectorized();
  KernelBuild& build = kernel.build({1, wide ? usual_width(kernel.context().device) : 1});
  const Plan plan = plan_first_stage(kernel, build, elements.sizes()[0], bytes);
  const opencl::WorkSize& size = plan.parts[0];
  const auto groups =
      static_cast<std::size_t>(size.global[0] / size.local.value_or(size.global)[0]);
  const std::size_t results = kernel.visible_count() + results_argument;
  if (groups == 1) return run_stage(request, plan, results, result, bytes);

  const Buffer<char> partials = queue.temporary<char>(groups * bytes);
  const bool timed = wants_event && on->profiling;
  const Event first = run_stage(
      {kernel, on, elements, conditions, on->out_of_order || timed ? Want::event : Want::nothing},
      plan, results, partials, bytes);
  KernelState& finish = *kernel.finish;
  KernelBuild& last = finish.builds.front();
  const LentArgument lent(finish, finish_partials, partials);
  finish.set_index(finish_count, groups);
  // A condition that fails must stop both launches.
  Event done = run_stage(
      {finish, on, elements, on->out_of_order ? EventList(first) : conditions, want},
      plan_groups(last, 1, group_size(finish, last, bytes)), finish_result, result, bytes);
  if (timed) state_of(done).first_part = Handle<cl_event>::retain(state_of(first).handle.get());
  return done;
}

void Reducer::compute_into(const Queue& queue, const Range& elements, void* value,
                           const EventList& conditions) const {
  KernelState& kernel = state_of(*this);
  const std::size_t bytes = kernel.elementwise ? kernel.elementwise->result_bytes : 1;
  // Waiting for a read into ordinary memory takes NVIDIA's driver up to 40 microseconds longer.
  const bool lands = !kernel.context().device.cpu;
  if (lands && !kernel.landing.data())
    kernel.landing = Internals::make_context(kernel.program->context).pinned<char>(bytes);
  const HostSpan target(lands ? kernel.landing.data() : static_cast<char*>(value), bytes);
  const Buffer<char> result = queue.temporary<char>(bytes);
  const bool in_order = queue.has(Mode::in_order);
  const Event done = reduce_into(queue, elements, result, conditions, !in_order);
  queue.read(result, target, in_order ? conditions : EventList(done)).wait();
  if (lands) std::memcpy(value, target.data(), bytes);
}

}  // namespace detail

std::shared_ptr<detail::KernelState> Context::make_reduction(
    detail::ValueType result, const std::string& name, std::string_view parameters,
    std::string_view map, std::string_view combine, std::string_view identity,
    std::string_view preamble, std::string_view options) const {
  auto kernel =
      detail::generate_reduction(detail::Internals::share(*this), result,
                                 {name, parameters, map, preamble, options}, combine, identity);
  // A struct's padding cannot be compared, and 0 is not worth a launch.
  if (detail::is_number(result) && identity != "0") detail::check_identity(*kernel, result.size);
  return kernel;
}

std::shared_ptr<detail::KernelState> Context::make_reduction(detail::ReadyMade which,
                                                             detail::ValueType result,
                                                             detail::ValueType element) const {
  using detail::ReadyMade;
  const char* const names[] = {"sum", "dot_product", "minimum", "maximum"};
  const std::string name = names[static_cast<int>(which)];
  detail::require_type(detail::state_of(*this), name, element);
  const std::string array = "const " + detail::name_of_type(element) + "* ";
  const bool whole = detail::is_integer(result);
  if (which == ReadyMade::minimum || which == ReadyMade::maximum) {
    const bool least = which == ReadyMade::minimum;
    const std::string keeps_a =
        std::string(least ? "a < b" : "a > b") + (whole ? "" : " || a != a");
    return detail::generate_reduction(state_, result, {name, array + "x", "x[i]"},
                                      keeps_a + " ? a : b", detail::extreme_value(result, least));
  }
  // Unsigned, since a signed sum may overflow on the way to a result that fits.
  const std::string cast = !whole             ? "(" + detail::name_of_type(result) + ")"
                           : result.size == 8 ? "(ulong)"
                                              : "(uint)";
  const bool dot = which == ReadyMade::dot;
  const std::string parameters = array + "x" + (dot ? ", " + array + "y" : "");
  const std::string map = cast + "x[i]" + (dot ? " * " + cast + "y[i]" : "");
  return detail::generate_reduction(state_, result, {name, parameters, map},
                                    cast + "a + " + cast + "b", "0");
}

}  // namespace clwhy
