// A program that ignores a failure passes on the NULL that it got, and then one call fails after
// another. Those calls get no finding of their own: the first cause's finding counts them.
#include <algorithm>
#include <map>

#include "diagnose/rules/wrong/causes.hpp"
#include "diagnose/rules/wrong/misuse.hpp"

namespace clwhy::diagnose::wrong {
namespace {

// One NULL looks like another. After so many calls without a consequence, a failure is taken to
// have been handled.
constexpr uint32_t max_calls_to_consequence = 1000;
constexpr size_t most_consequences_listed = 50;

// The kind of object that the call gives when it succeeds.
Type type_made_by(const Model& model, const Call& call) {
  if (call.has_command) return model.commands[call.command()].has_event ? Type::event : Type();
  const trace::Signature& signature = trace::signature_of(call.api);
  for (const trace::Parameter& parameter : std::span(signature.parameters).first(signature.count))
    if (parameter.output && parameter.is_array() && trace::is_handle(parameter.type))
      return parameter.type;
  return signature.result;
}

// The model takes any value for a device, but only a real one has told the recorder its name.
bool lacks_its_device(const Model& model, CallId id) {
  const CallDetail* detail = model.detail(id);
  if (!detail) return model.calls[id].status == CL_INVALID_DEVICE;
  const auto is_real = [&](ObjectId device) {
    return device && model.device(device).properties.find(CL_DEVICE_NAME);
  };
  const trace::Signature& signature = trace::signature_of(detail->api);
  if (signature.find("device") != trace::no_parameter) return !is_real(detail->object("device"));
  return (detail->api == Api::clCreateContext || model.calls[id].status == CL_INVALID_DEVICE) &&
         std::ranges::none_of(detail->object_list("devices"), is_real);
}

class CascadeTracker {
 public:
  explicit CascadeTracker(Inquiry& inquiry) : inquiry_(inquiry), model_(inquiry.model) {}

  // Takes each call that failed, misused a handle or never returned, in order.
  void see(CallId id) {
    const Call& call = model_.calls[id];
    CallId root = root_of(id);
    if (root && inquiry_.claim(id)) inquiry_.consequences[root].push_back(id);
    if (!call.status) return;
    if (!root) root = id;
    if (call.action() == Action::build && call.object()) unbuilt_[call.object()] = root;
    if (const Type made = type_made_by(model_, call); trace::is_handle(made))
      unmade_[key_for(id, made)] = {root, id};
  }

 private:
  struct Failure {
    CallId root, latest;
  };

  std::pair<ProcessId, Type> key_for(CallId id, Type type) const {
    return {model_.threads[model_.calls[id].thread].process, type};
  }

  // The first cause of the failure that left the call without an object of that type.
  CallId root_of_missing(CallId id, Type type) {
    const auto found = unmade_.find(key_for(id, type));
    if (found == unmade_.end()) return {};
    auto& [root, latest] = found->second;
    if (id.index() - latest.index() > max_calls_to_consequence) return {};
    // Clean-up code releases NULL in any case, so that alone starts no cascade.
    if (model_.calls[id].action() == Action::release && !inquiry_.consequences.contains(root))
      return {};
    if (!found_no_device(model_.calls[root]) && is_probe(model_, root)) return {};
    latest = id;
    return root;
  }

  CallId root_of(CallId id) {
    if (failed_after_exit(model_, id)) {
      const auto [first, is_first] = after_exit_.try_emplace(key_for(id, {}).first, id);
      return is_first ? CallId() : first->second;
    }
    for (const Misuse& misuse : misuses_between(model_, id, id)) {
      // A failed enqueue leaves its event's variable as it was; other calls return NULL.
      const Type type = parameter_of(model_, misuse).type;
      if (misuse.problem == Misuse::Problem::null ||
          (misuse.problem == Misuse::Problem::unknown && type == Type::event))
        if (const CallId root = root_of_missing(id, type)) return root;
    }
    const Call& call = model_.calls[id];
    if (call.status == CL_INVALID_PROGRAM_EXECUTABLE)
      if (const auto found = unbuilt_.find(call.object()); found != unbuilt_.end())
        return found->second;
    if (call.status == CL_INVALID_PLATFORM || found_no_device(call))
      return root_of_missing(id, Type::platform);
    return lacks_its_device(model_, id) ? root_of_missing(id, Type::device) : CallId();
  }

  Inquiry& inquiry_;
  const Model& model_;
  std::map<std::pair<ProcessId, Type>, Failure> unmade_;
  std::map<ObjectId, CallId> unbuilt_;  // programs, each with the first cause
  std::map<ProcessId, CallId> after_exit_;
};

}  // namespace

void find_consequences(Inquiry& inquiry) {
  const Model& model = inquiry.model;
  if (model.failed_calls.empty()) return;
  std::vector<CallId> calls = model.failed_calls;
  calls.insert(calls.end(), model.unreturned_calls.begin(), model.unreturned_calls.end());
  for (const Misuse& misuse : model.misuses) calls.push_back(misuse.call);
  std::sort(calls.begin(), calls.end());
  calls.erase(std::unique(calls.begin(), calls.end()), calls.end());
  CascadeTracker tracker(inquiry);
  for (const CallId id : calls) tracker.see(id);
}

void add_consequences(const Inquiry& inquiry, Finding& finding) {
  const Model& model = inquiry.model;
  uint64_t count = 0;

  std::vector<std::string> listed;
  for (const Occurrence& occurrence : finding.occurrences) {
    const auto found = inquiry.consequences.find(occurrence.call);
    if (found == inquiry.consequences.end()) continue;
    count += found->second.size();
    for (const CallId id : found->second) {
      if (listed.size() < most_consequences_listed)
        listed.push_back(fmt::format("{} ({})", model.calls[id].name(), describe_site(model, id)));
    }
  }
  if (!count) return;
  const bool is_after_exit = failed_after_exit(model, finding.occurrences[0].call);
  // A build's explanation ends with its log.
  finding.explanation += fmt::format(
      "{}{} {} went wrong too{} {}.",
      finding.explanation.find('\n') == std::string::npos ? " " : "\n",
      is_after_exit ? "For the same reason," : "The program went on without the result, so",
      text::count(count, "later call"), count > 1 ? ", beginning with" : ":", listed[0]);
  finding.evidence.emplace_back("consequence_count", whole(count));
  finding.evidence.emplace_back("consequences", listed);

  finding.severity = Severity::error;
  finding.minor = false;
  if (!is_after_exit) finding.remedy += " Check what the call returns.";
}

}  // namespace clwhy::diagnose::wrong
