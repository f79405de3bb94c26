#include <algorithm>
#include <map>
#include <queue>
#include <unordered_set>

#include "diagnose/rules/wrong/wording.hpp"

namespace clwhy::diagnose::wrong {

const Rule leak{
    "leak", "One line keeps creating objects that are never released",
    "Every object that a call returns, events included, stays alive until the program releases it. "
    "A loop that forgets to do so grows until an allocation fails, often hours later and at "
    "another line.\n\n"
    "A line leaks if the number of its live objects is still growing in the second half of its "
    "calls, and the program has stopped using most of them. That is a warning from 32 like objects "
    "or 16 MiB on. Objects that are made once and left to the process's exit are at most a note."};

namespace {

constexpr uint64_t fewest_leaked = 8, many_leaked = 32, surely_leaked = 100, much_leaked = 16 << 20;

// The objects of one type that were made at one place.
struct Brood {
  uint64_t made = 0, alive = 0, alive_bytes = 0;
  uint64_t most_in_first_half = 0, abandoned = 0, seen = 0;
  std::priority_queue<CallId, std::vector<CallId>, std::greater<>> releases;  // of those alive then
  std::unordered_set<uint64_t> kinds;
  CallId first_alive, last_made;
  bool is_steady = false;

  bool is_suspect() const { return alive >= fewest_leaked && !is_steady; }
};

class Broods {
 public:
  explicit Broods(const Model& model) : model_(model) {}

  // Null for an object that the program does not own.
  Brood* of(const Object& object) {
    if (!object.created || object.type == Type::device) return nullptr;
    const Call& call = model_.calls[object.created];
    const Key key{model_.threads[call.thread].process, model_.sites[call.site].place, object.type};
    if (!latest_ || key != latest_key_) latest_ = &all[latest_key_ = key];
    return latest_;
  }

  bool suspects_events() const {
    return std::ranges::any_of(all, [](const auto& entry) {
      return std::get<Type>(entry.first) == Type::event && entry.second.is_suspect();
    });
  }

  using Key = std::tuple<ProcessId, SiteId, Type>;
  std::map<Key, Brood> all;

 private:
  const Model& model_;
  Key latest_key_;
  Brood* latest_ = nullptr;
};

bool is_owned_at_end(const Object& object) { return !object.released && object.references > 0; }

uint64_t own_bytes(const Memory& memory) { return memory.parent ? 0 : memory.size; }

// For each object, the last call that names it, or launches a kernel that has it as an argument.
std::vector<CallId> last_uses(const Model& model, bool of_events_too) {
  std::vector<CallId> uses(model.objects.size(), CallId(0));
  const auto use = [&](ObjectId object, CallId call) {
    if (object) uses[object.index()] = std::max(uses[object.index()], call);
  };
  for (const CallId id : model.calls.ids()) use(model.calls[id].object(), id);
  for (const CommandId id : model.commands.ids()) {
    const Command& command = model.commands[id];
    use(command.queue, command.call);
    if (command.arguments) use(model.argument_sets[command.arguments].kernel, command.call);
    for (const Argument& argument : model.arguments_of(id)) use(argument.object, command.call);
    model.for_each_memory(id, [&](ObjectId memory) {
      use(memory, command.call);
      use(model.memory(memory).parent, command.call);
    });
  }
  if (!of_events_too) return uses;
  // An event is also used by whatever waits for its command.
  std::vector<CallId> awaited(model.commands.size(), CallId(0));
  for (const CommandId id : model.commands.ids())
    for (const CommandId earlier : model.wait_list(id))
      awaited[earlier.index()] = model.commands[id].call;
  for (const Wait& wait : model.waits)
    if (model.calls[wait.call].api == Api::clWaitForEvents)
      for (const CommandId id : model.waited[wait.commands])
        awaited[id.index()] = std::max(awaited[id.index()], wait.call);
  for (const ObjectId id : model.objects.ids())
    if (model.objects[id].type == Type::event) use(id, awaited[model.objects[id].detail]);
  return uses;
}

uint64_t peak_memory(const Model& model) {
  std::vector<std::pair<CallId, int64_t>> changes;
  for (const Memory& memory : model.memories) {
    const Object& object = model.objects[memory.object];
    changes.emplace_back(object.created ? object.created : CallId(0), own_bytes(memory));
    if (object.released) changes.emplace_back(object.released, -whole(own_bytes(memory)));
  }
  std::sort(changes.begin(), changes.end());
  uint64_t live = 0, peak = 0;
  for (const auto& change : changes) peak = std::max(peak, live += change.second);
  return peak;
}

uint64_t code_identity(const Model& model, ObjectId id) {
  if (!id || model.program(id).code.empty()) return id.index();
  const Program& program = model.program(id);
  return model.blobs[program.code[0]].hash.low ^
         std::hash<std::string>()(program.builds.empty() ? "" : program.builds.back().options);
}

// Equal for objects that are alike.
uint64_t likeness(const Model& model, const Object& object) {
  if (object.type == Type::mem) return model.memories[object.detail].size;
  if (object.type == Type::program) return code_identity(model, model.objects.id_of(object));
  if (object.type != Type::kernel) return 0;
  const Function& function = model.functions[FunctionId(object.detail)];
  return uint64_t{function.name_index} * 1'000'003 + code_identity(model, function.program);
}

// Unlike objects from one helper function are a program's set-up, and so are a few small ones.
std::optional<Severity> weigh_brood(const Brood& brood, Type type) {
  if (!brood.is_suspect() || brood.abandoned * 2 <= brood.alive) return {};
  if (brood.kinds.size() * 4 > brood.alive) {
    if (type != Type::mem || brood.alive < many_leaked) return {};
    return brood.alive >= surely_leaked || brood.alive_bytes >= much_leaked ? Severity::warning
                                                                            : Severity::note;
  }
  if (brood.alive >= many_leaked || brood.alive_bytes >= much_leaked) return Severity::warning;
  return type == Type::mem || brood.alive * 2 >= many_leaked ? std::optional(Severity::note)
                                                             : std::nullopt;
}

Finding describe_leak(const Model& model, const Brood& brood, Type type, Severity severity,
                      uint64_t peak) {
  constexpr std::string_view releases[] = {"",
                                           "",
                                           "",
                                           "clReleaseContext",
                                           "clReleaseCommandQueue",
                                           "clReleaseMemObject",
                                           "clReleaseSampler",
                                           "clReleaseProgram",
                                           "clReleaseKernel",
                                           "clReleaseEvent",
                                           "clReleaseCommandBufferKHR"};
  const Call& call = model.calls[brood.first_alive];
  const std::string_view release = call.action() != Action::allocate
                                       ? releases[static_cast<size_t>(type)]
                                   : call.api == Api::clSVMAlloc ? "clSVMFree"
                                                                 : "clMemFreeINTEL";
  const bool exited = model.processes[model.threads[call.thread].process].ended.has_value();
  Finding finding{leak.id, severity,
                  exited && severity != Severity::note ? Confidence::likely : Confidence::possible};
  finding.minor = severity == Severity::note;
  finding.call = brood.first_alive;
  finding.count = brood.alive;
  finding.occurrences.push_back(occurrence_of(model, finding.call));
  finding.headline = fmt::format(
      "{} from {} were never released{}", text::count(brood.alive, type_noun(type)), call.name(),
      brood.alive_bytes ? ", holding " + text::bytes(brood.alive_bytes) : "");
  finding.explanation = fmt::format(
      "This line made {}, and the number alive kept growing: at most {} until half way, {} at the "
      "end. "
      "Device memory peaked at {}.",
      text::count(brood.made), text::count(brood.most_in_first_half), text::count(brood.alive),
      text::bytes(peak));
  if (!exited)
    finding.explanation += " The program did not reach its end, where it may release them.";
  finding.remedy = fmt::format(
      "call {} once for each when it is no longer needed, and once more for each retain{}.",
      release, call.has_command ? "; or pass NULL for an event that is not used" : "");
  if (const Function* function = call.command() ? model.function_of(call.command()) : nullptr)
    finding.kernels.push_back(function->name);
  finding.evidence = {{"type", std::string(type_noun(type))},
                      {"created", whole(brood.made)},
                      {"alive", whole(brood.alive)},
                      {"alive_bytes", whole(brood.alive_bytes)},
                      {"peak_device_bytes", whole(peak)}};
  doubt_if_gaps(model, finding);
  return finding;
}

void count_survivors(const Model& model, Broods& broods) {
  for (const Object& object : model.objects) {
    Brood* brood = is_owned_at_end(object) ? broods.of(object) : nullptr;
    if (!brood) continue;
    if (!brood->alive++) brood->first_alive = object.created;
    if (object.type == Type::mem) brood->alive_bytes += own_bytes(model.memories[object.detail]);
  }
}

template <class Visit>
void for_each_suspect(const Model& model, Broods& broods, Visit visit) {
  uint32_t types = 0;
  for (const auto& [key, brood] : broods.all)
    types |= uint32_t{brood.is_suspect()} << static_cast<int>(std::get<Type>(key));
  if (!types) return;
  for (const Object& object : model.objects) {
    Brood* brood = types >> static_cast<int>(object.type) & 1 ? broods.of(object) : nullptr;
    if (brood && brood->is_suspect()) visit(*brood, object);
  }
}

void measure_growth(const Model& model, Broods& broods) {
  for_each_suspect(model, broods, [](Brood& brood, const Object& object) {
    brood.made++;
    brood.last_made = object.created;
  });
  for_each_suspect(model, broods, [](Brood& brood, const Object& object) {
    if (brood.seen++ >= brood.made / 2) return;
    while (!brood.releases.empty() && brood.releases.top() < object.created) brood.releases.pop();
    brood.releases.push(object.released);
    brood.most_in_first_half = std::max<uint64_t>(brood.most_in_first_half, brood.releases.size());
  });
  for (auto& [key, brood] : broods.all)
    brood.is_steady = brood.most_in_first_half * 4 > brood.alive * 3;
}

void study_survivors(const Model& model, Broods& broods) {
  std::vector<CallId> uses;
  for_each_suspect(model, broods, [&](Brood& brood, const Object& object) {
    if (!is_owned_at_end(object)) return;
    brood.kinds.insert(likeness(model, object));
    if (object.type == Type::event && brood.alive >= surely_leaked) {
      brood.abandoned++;
      return;
    }
    if (uses.empty()) uses = last_uses(model, broods.suspects_events());
    brood.abandoned += uses[model.objects.id_of(object).index()] < brood.last_made;
  });
}

}  // namespace

void find_leaks(Inquiry& inquiry) {
  const Model& model = inquiry.model;
  Broods broods(model);
  count_survivors(model, broods);
  measure_growth(model, broods);
  study_survivors(model, broods);
  for (const auto& [key, brood] : broods.all) {
    const Type type = std::get<Type>(key);
    if (const auto severity = weigh_brood(brood, type))
      inquiry.findings.push_back(describe_leak(model, brood, type, *severity, peak_memory(model)));
  }
}

}  // namespace clwhy::diagnose::wrong
