#include <algorithm>
#include <map>
#include <queue>
#include <unordered_set>

#include "diagnose/rules/wrong/wording.hpp"

namespace clwhy::diagnose::wrong {

const Rule leak{.id = "leak",
                .symptom = "One line keeps creating objects that are never released",
                .background =
                    "Every object that a call returns, events included, stays alive until the "
                    "program releases it. A loop that forgets to do so grows until an allocation "
                    "fails, often hours later and at another line. Here the number of live objects "
                    "from one line kept growing, and the program had stopped using most of them.",
                .fix =
                    "Release each object after its last use. If you do not need a command's event, "
                    "pass NULL for it.",
                .limits =
                    "Objects that are made once and left to the process's exit are not reported. A "
                    "slow leak needs a run that is long enough for dozens to pile up.",
                .example = "example-mistakes leak",
                .remedy = Remedy::release,
                .pattern = true};

namespace {

constexpr uint64_t fewest_leaked = 8, many_leaked = 32, surely_leaked = 100, much_leaked = 16 << 20;
// Objects are alike with this many of each kind; a count is steady if half way it had reached this
// share of its last value.
constexpr uint64_t min_of_a_kind = 4;
constexpr double steady_share = 0.75;

// The objects of one type that were made at one place.
struct CreationSite {
  uint64_t made = 0, alive = 0, alive_bytes = 0;
  uint64_t most_in_first_half = 0, abandoned = 0, seen = 0;
  std::priority_queue<CallId, std::vector<CallId>, std::greater<>> releases;  // of those alive then
  std::unordered_set<uint64_t> kinds;
  CallId first_alive, last_made;
  bool is_steady = false;
  trace::Forgotten forgotten;  // those that the model's checkpoint had no room for

  bool is_suspect() const { return alive >= fewest_leaked && !is_steady; }
};

class CreationSites {
 public:
  explicit CreationSites(const Model& model) : model_(model) {}

  // Null for an object that the program does not own.
  CreationSite* of(const Object& object) {
    if (!object.created || object.type == Type::device) return nullptr;
    const Call& call = model_.calls[object.created];
    const ProcessId process = model_.threads[call.thread].process;
    // Only the end of a process shows what it never released.
    const std::optional<Time> ended = model_.processes[process].ended;
    if (ended ? !model_.run.covers(*ended) : !model_.run.covers_the_end()) return nullptr;
    const Key key{process, model_.sites[call.site].place, object.type};
    if (!latest_ || key != latest_key_) latest_ = &all[latest_key_ = key];
    return latest_;
  }

  void add_forgotten() {
    for (const auto& [key, more] : model_.past.census.forgotten) {
      if (key.site >= model_.sites.size()) continue;
      const auto found =
          all.find({ProcessId(key.process), model_.sites[SiteId(key.site)].place, key.type});
      if (found == all.end()) continue;
      trace::Forgotten& sum = found->second.forgotten;
      sum = {sum.released + more.released, sum.alive + more.alive,
             sum.alive_bytes + more.alive_bytes, sum.recalled + more.recalled};
    }
  }

  bool suspects_events() const {
    return std::ranges::any_of(all, [](const auto& entry) {
      return std::get<Type>(entry.first) == Type::event && entry.second.is_suspect();
    });
  }

  using Key = std::tuple<ProcessId, SiteId, Type>;
  std::map<Key, CreationSite> all;

 private:
  const Model& model_;
  Key latest_key_;
  CreationSite* latest_ = nullptr;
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
std::optional<Severity> weigh_site(const CreationSite& site, Type type) {
  if (!site.is_suspect() || site.abandoned * 2 <= site.alive) return {};
  if (site.kinds.size() * min_of_a_kind > site.alive) {
    if (type != Type::mem || site.alive < many_leaked) return {};
    return site.alive >= surely_leaked || site.alive_bytes >= much_leaked ? Severity::warning
                                                                          : Severity::note;
  }
  if (site.alive >= many_leaked || site.alive_bytes >= much_leaked) return Severity::warning;
  return type == Type::mem || site.alive * 2 >= many_leaked ? std::optional(Severity::note)
                                                            : std::nullopt;
}

Finding describe_leak(const Model& model, CreationSite site, Type type, Severity severity,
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
  const Call& call = model.calls[site.first_alive];
  const std::string_view release = call.action() != Action::allocate
                                       ? releases[static_cast<size_t>(type)]
                                   : call.api == Api::clSVMAlloc ? "clSVMFree"
                                                                 : "clMemFreeINTEL";
  const bool exited = model.processes[model.threads[call.thread].process].ended.has_value();
  Finding finding{leak.id, severity,
                  exited && severity != Severity::note ? Confidence::likely : Confidence::possible};
  finding.minor = severity == Severity::note;
  finding.call = site.first_alive;
  finding.key = {model.sites[call.site].place.index(), static_cast<uint64_t>(type),
                 model.threads[call.thread].process.index()};
  const trace::Forgotten& forgotten = site.forgotten;
  site.alive += forgotten.alive;
  site.alive_bytes += forgotten.alive_bytes;
  site.made += forgotten.alive + forgotten.released + forgotten.recalled;
  finding.count = site.alive;
  finding.occurrences.push_back(occurrence_of(model, finding.call));
  finding.headline = fmt::format(
      "{} from {} were never released{}", text::count(site.alive, type_noun(type)), call.name(),
      site.alive_bytes ? ", holding " + text::bytes(site.alive_bytes) : "");
  finding.explanation = fmt::format(
      "This line made {}, and the number alive kept growing: at most {} until half way, {} at the "
      "end. "
      "Device memory peaked at {}.",
      text::count(site.made), text::count(site.most_in_first_half), text::count(site.alive),
      text::bytes(peak));
  if (model.past.calls)
    finding.explanation =
        fmt::format("This line made {}, and the number alive kept growing, to {}.",
                    text::count(site.made), text::count(site.alive));
  if (!exited)
    finding.explanation += " The program did not reach its end, where it may release them.";
  finding.remedy = fmt::format(
      "call {} once for each when it is no longer needed, and once more for each retain{}.",
      release, call.has_command ? "; or pass NULL for an event that is not used" : "");
  if (const Function* function = call.command() ? model.function_of(call.command()) : nullptr)
    finding.kernels.push_back(function->name);
  finding.evidence = {{"type", std::string(type_noun(type))},
                      {"created", whole(site.made)},
                      {"alive", whole(site.alive)},
                      {"alive_bytes", whole(site.alive_bytes)},
                      {"peak_device_bytes", whole(peak + forgotten.alive_bytes)}};
  doubt_if_gaps(model, finding);
  return finding;
}

void count_survivors(const Model& model, CreationSites& sites) {
  for (const Object& object : model.objects) {
    CreationSite* site = is_owned_at_end(object) ? sites.of(object) : nullptr;
    if (!site) continue;
    if (!site->alive++) site->first_alive = object.created;
    if (object.type == Type::mem) site->alive_bytes += own_bytes(model.memories[object.detail]);
  }
}

template <class Visit>
void for_each_suspect(const Model& model, CreationSites& sites, Visit visit) {
  uint32_t types = 0;
  for (const auto& [key, site] : sites.all)
    types |= uint32_t{site.is_suspect()} << static_cast<int>(std::get<Type>(key));
  if (!types) return;
  for (const Object& object : model.objects) {
    CreationSite* site = types >> static_cast<int>(object.type) & 1 ? sites.of(object) : nullptr;
    if (site && site->is_suspect()) visit(*site, object);
  }
}

void measure_growth(const Model& model, CreationSites& sites) {
  for_each_suspect(model, sites, [](CreationSite& site, const Object& object) {
    site.made++;
    site.last_made = object.created;
  });
  for_each_suspect(model, sites, [](CreationSite& site, const Object& object) {
    if (site.seen++ >= site.made / 2) return;
    while (!site.releases.empty() && site.releases.top() < object.created) site.releases.pop();
    site.releases.push(object.released);
    site.most_in_first_half = std::max<uint64_t>(site.most_in_first_half, site.releases.size());
  });
  for (auto& [key, site] : sites.all)
    site.is_steady = site.forgotten.alive ? site.forgotten.recalled >= site.forgotten.alive
                                          : static_cast<double>(site.most_in_first_half) >
                                                steady_share * static_cast<double>(site.alive);
}

void study_survivors(const Model& model, CreationSites& sites) {
  std::vector<CallId> uses;
  for_each_suspect(model, sites, [&](CreationSite& site, const Object& object) {
    if (!is_owned_at_end(object)) return;
    site.kinds.insert(likeness(model, object));
    if (object.type == Type::event && site.alive >= surely_leaked) {
      site.abandoned++;
      return;
    }
    if (uses.empty()) uses = last_uses(model, sites.suspects_events());
    site.abandoned += uses[model.objects.id_of(object).index()] < site.last_made;
  });
}

}  // namespace

void find_leaks(Inquiry& inquiry) {
  const Model& model = inquiry.model;
  if (model.run.is_cut &&
      std::ranges::none_of(model.processes, [](const Process& it) { return it.ended.has_value(); }))
    return;
  CreationSites sites(model);
  count_survivors(model, sites);
  sites.add_forgotten();
  measure_growth(model, sites);
  study_survivors(model, sites);
  for (const auto& [key, site] : sites.all) {
    const Type type = std::get<Type>(key);
    if (const auto severity = weigh_site(site, type))
      inquiry.findings.push_back(describe_leak(model, site, type, *severity, peak_memory(model)));
  }
}

}  // namespace clwhy::diagnose::wrong
