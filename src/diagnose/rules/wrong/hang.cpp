#include "diagnose/rules/wrong/hang.hpp"

#include <algorithm>

#include "diagnose/rules/wrong/hang_chain.hpp"
#include "diagnose/rules/wrong/wording.hpp"

namespace clwhy::diagnose::wrong {

const Rule hang{
    .id = "hang",
    .symptom = "A call has not returned",
    .background =
        "clwhy follows a blocked call through the unfinished commands that it waits for, down to "
        "the root. That may be a user event that nobody has set, a queue that nobody has flushed, "
        "a bad wait list, a wait inside a callback, or a kernel that is still running.\n\n"
        "`clwhy run` prints this once a call has been blocked for `--hang-after`, and lets the "
        "program run on. The trace of a program that you killed gives the same finding. A call "
        "that returns in the end leaves none.",
    .fix =
        "Deal with the root that the finding names: set the event on every path, flush the queue, "
        "or move the wait out of the callback.",
    .limits =
        "A long kernel and an endless one look alike, so a running kernel is only a note. A "
        "deadlock on your own locks, outside any OpenCL call, is not seen.",
    .evidence =
        "`cause` is `user-event`, `unflushed-queue`, `bad-handle`, `in-callback`, `running`, "
        "`unfinished`, `compiling` or `in-driver`.",
    .example = "example-mistakes hang",
    .remedy = Remedy::investigate,
    .relation = Relation::chain};

namespace {

using namespace std::chrono_literals;
using Root = HangChain::Root;

// A program that is interrupted is nearly always inside some wait.
constexpr Duration shortest_hang = 100ms, convincing_hang = 1s;
constexpr size_t most_links_shown = 6, most_links_kept = 200, most_hangs = 32;

bool is_running_on(const Model& model) {
  return model.run.how == trace::run_end::How::still_running ||
         model.run.how == trace::run_end::How::unknown;
}

std::vector<std::string> chain_lines(const Model& model, const std::vector<CommandId>& commands) {
  std::vector<std::string> lines;
  for (size_t i = 0; i < commands.size(); i++) {
    if (i == most_links_shown / 2 && commands.size() > most_links_shown + 1) {
      lines.push_back(text::count(commands.size() - most_links_shown) + " more commands");
      i = commands.size() - most_links_shown / 2;
    }
    const ObjectId queue = model.commands[commands[i]].queue;
    lines.push_back(command_at(model, commands[i]) +
                    (queue ? " on " + name_object(model, queue) : ""));
  }
  return lines;
}

bool is_stuck_in_callback(const Model& model, const Call& call, const HangChain& chain) {
  return call.in_callback && model.wait_of(model.calls.id_of(call)) && chain.root < Root::running;
}

bool may_build_twin(const Model& model, const Call& call) {
  return call.action() == Action::launch && (model.checks.asked & ~trace::checks::host);
}

Cause cause_of_hang(const Model& model, const Call& call, const HangChain& chain) {
  if (is_stuck_in_callback(model, call, chain))
    return {"in-callback", "inside a callback",
            "return from the callback at once, and wait on another thread",
            "Waiting there is undefined: the callback may hold the very thread that would run the "
            "command."};
  if (call.action() == Action::build)
    return {
        "compiling", "in the compiler",
        "nothing, if the source is large or the machine busy; else look for loops that it unrolls",
        "That is no error in itself: large kernels take minutes to build."};
  if (chain.root == Root::none && may_build_twin(model, call))
    return {"compiling", "while the kernel's checked copy is probably being built",
            "nothing; to check only some kernels, name them with --kernel",
            "That is no error in itself: a large kernel's copy can take minutes to build."};
  if (chain.root == Root::none) {
    return {"in-driver", "inside the driver", "look at the process with a debugger",
            "No command that it waits for is known to be unfinished."};
  }
  const CommandId id = chain.commands.back();
  const Command& root = model.commands[id];
  const std::string place = describe_site(model, root.call);
  switch (chain.root) {
    case Root::user_event:
      return {"user-event",
              fmt::format("on a user event that {}",
                          is_running_on(model) ? "has not been set" : "was never set"),
              "call clSetUserEventStatus before this wait, or from another thread, on every path",
              fmt::format(
                  "The event was made at {}, and clSetUserEventStatus has not been called on it.",
                  place)};
    case Root::bad_wait_list:
      return {
          "bad-handle", "behind a command that was given a bad handle",
          "correct the call at " + place,
          fmt::format("The driver accepted the call at {}, and may never run its command.", place)};
    case Root::unflushed:
      return {"unflushed-queue",
              fmt::format("on {}, which was never flushed", name_object(model, root.queue)),
              fmt::format("call clFlush on {} after the enqueue at {}",
                          name_object(model, root.queue), place),
              "A driver need not start a queue's commands until that very queue is flushed or "
              "waited for."};
    default: break;
  }
  const bool running = chain.root == Root::running;
  if (root.status == CL_SUBMITTED && root.shape() && model.shapes[root.shape()].first == id)
    return {"compiling", fmt::format("on {}, which has not started", describe_command(model, id)),
            "nothing, if the driver is compiling it; keep the driver's kernel cache between runs",
            "That is no error in itself: it is the first launch with these sizes, and some drivers "
            "compile a kernel only then."};
  if (root.status == Command::unknown_status && chain.commands.size() > 1)
    return {"unfinished",
            "on one of " + text::count(chain.commands.size(), "command") + " not seen to finish",
            "nothing, if they should take this long; else record with --timing=all to see which is "
            "running",
            "That is no error in itself: they may only be long."};
  return {running ? "running" : "unfinished",
          fmt::format("on {}, which {}", describe_command(model, id),
                      running ? "is still running" : "has not finished"),
          "nothing, if it should take this long; else check its loops and barriers",
          "That is no error in itself: it may only be long."};
}

void weigh_hang(const Model& model, Finding& finding, const HangChain& chain, const Call& call) {
  const Root root = chain.root;
  const bool is_mistake = root >= Root::unflushed;
  const bool was_ended = model.run.how == trace::run_end::How::signalled;
  finding.severity = is_mistake ? Severity::error : Severity::note;
  finding.confidence = root == Root::running || (root == Root::user_event && was_ended)
                           ? Confidence::certain
                       : is_mistake ? Confidence::likely
                                    : Confidence::possible;
  // Another thread may have been about to help; an orderly exit abandons its waits on purpose.
  if (is_mistake && !is_running_on(model) && finding.cost < convincing_hang)
    finding.confidence = Confidence::likely;
  if (is_mistake && model.processes[model.threads[call.thread].process].ended)
    finding.severity = Severity::warning;
  if (root == Root::unflushed && model.commands[chain.commands.back()].status != CL_QUEUED) {
    finding.severity = Severity::warning;
    finding.confidence = Confidence::possible;
    finding.explanation += " If this one does so without a flush, the command is only long.";
  }
  if (is_stuck_in_callback(model, call, chain) && finding.cost >= convincing_hang) {
    finding.severity = Severity::error;
    finding.confidence = Confidence::likely;
  }
  doubt_if_gaps(model, finding);
}

Finding describe_hang(Inquiry& inquiry, CallId id, Duration stuck, const HangChain& chain) {
  const Model& model = inquiry.model;
  const Call& call = model.calls[id];
  const Cause cause = cause_of_hang(model, call, chain);
  const std::vector<std::string> lines = chain_lines(model, chain.commands);
  Finding finding{hang.id};
  finding.call = id;
  finding.cost = stuck;
  finding.key.cause = call.begin.time_since_epoch().count();
  finding.headline =
      fmt::format("{} {} {} for {} {}", call.name(), is_running_on(model) ? "has been" : "was",
                  call.returned ? "polling" : "blocked", text::duration(stuck), cause.problem);
  finding.explanation = cause.detail;
  finding.remedy = cause.remedy + ".";
  weigh_hang(model, finding, chain, call);
  finding.explanation +=
      fmt::format("\n  {} in {}", call_at(model, id), describe_thread(model, call.thread));
  for (const std::string& line : lines) finding.explanation += "\n  waits for " + line;
  finding.evidence = {{"cause", cause.id}, {"blocked_ns", stuck}, {"chain", lines}};

  // Each occurrence is one link: `command` waits for `other`. A long chain keeps its two ends.
  const size_t length = chain.commands.size();
  for (size_t i = 0; i < length; i++) {
    const CommandId link = chain.commands[i];
    if (i == most_links_kept / 2 && length > most_links_kept) i = length - most_links_kept / 2;
    finding.occurrences.push_back({id, link, i + 1 < length ? chain.commands[i + 1] : CommandId()});
    const Function* function = model.function_of(link);
    if (function && !std::count(finding.kernels.begin(), finding.kernels.end(), function->name))
      finding.kernels.push_back(function->name);
  }
  if (length == 0) finding.occurrences.push_back({id});
  if (length == 0) return finding;
  const CommandId root = chain.commands.back();
  const Frame& frame = model.sites[model.call_of(root).site].shown;
  finding.evidence.insert(finding.evidence.end(),
                          {{"root", describe_command(model, root)},
                           {"root_site", locate(model, model.commands[root].call)},
                           {"root_file", frame.file},
                           {"root_line", int64_t{frame.line}}});
  if (model.commands[root].kind == CommandKind::launch && chain.root < Root::unflushed)
    finding.explanation += "\n  " + launch_with_arguments(inquiry, root);
  return finding;
}

void report_hangs(Inquiry& inquiry, Duration at_least) {
  const Model& model = inquiry.model;
  const size_t first = inquiry.findings.size();
  size_t followed = 0;
  for (const CallId id : model.unreturned_calls) {
    const Call& call = model.calls[id];
    if (call.duration() < at_least || !model.covers(id) || followed++ >= most_hangs) continue;
    HangChain chain = follow_hang(inquiry, id);
    if (chain.root < Root::unflushed && may_build_twin(model, call)) chain = {};
    const bool exited = model.processes[model.threads[call.thread].process].ended.has_value();
    if (chain.root < Root::unflushed && exited) continue;
    Finding finding = describe_hang(inquiry, id, call.duration(), chain);
    const auto same = std::find_if(
        inquiry.findings.begin() + first, inquiry.findings.end(), [&](const Finding& other) {
          return model.sites[model.calls[other.call].site].place == model.sites[call.site].place &&
                 other.remedy == finding.remedy;
        });
    if (same == inquiry.findings.end())
      inquiry.findings.push_back(std::move(finding));
    else
      same->count++;
  }
}

// The queries of one unfinished event with which a thread's calls end.
struct Poll {
  CallId first, last;
  bool is_whole = false;  // the call before them has been reached
};

// By thread. Flushes and queries of other events do not interrupt a poll.
std::vector<Poll> final_polls(Inquiry& inquiry) {
  constexpr Duration longest_pause = 2s;
  const Model& model = inquiry.model;
  std::vector<Poll> polls(model.threads.size());
  size_t open = 0;
  for (size_t i = model.calls.size(); i-- > 0;) {
    const Call& call = model.calls[CallId(i)];
    const bool is_recent = call.end + longest_pause >= model.run.end;
    if (!open && !is_recent) break;
    Poll& poll = polls[call.thread.index()];
    if (poll.is_whole || (call.action() == Action::flush && call.returned)) continue;
    if (call.api != Api::clGetEventInfo || !call.object() || !call.returned) {
      poll.is_whole = true;
      open -= poll.last ? 1 : 0;
    } else if (poll.last) {
      if (call.object() == model.calls[poll.last].object()) poll.first = CallId(i);
    } else if (is_recent && !finished(inquiry, model.command_of_event(call.object()))) {
      poll.first = poll.last = CallId(i);
      open++;
    }
  }
  return polls;
}

// A thread that does nothing but poll an event is just as stuck as one that waits for it.
void report_endless_polls(Inquiry& inquiry, Duration at_least) {
  const Model& model = inquiry.model;
  if (!model.run.covers_the_end() || std::ranges::all_of(model.processes, [](const Process& one) {
        return one.ended.has_value();
      }))
    return;
  size_t followed = 0;
  for (const Poll& poll : final_polls(inquiry)) {
    if (!poll.last) continue;
    const Thread& thread = model.threads[model.calls[poll.last].thread];
    const Duration stuck = model.calls[poll.last].end - model.calls[poll.first].begin;
    if (thread.ended || model.processes[thread.process].ended) continue;
    if (stuck < at_least || followed++ >= most_hangs) continue;
    if (const HangChain chain = follow_hang(inquiry, poll.last); chain.root >= Root::unflushed)
      inquiry.findings.push_back(describe_hang(inquiry, poll.last, stuck, chain));
  }
}

}  // namespace

void find_hangs(Inquiry& inquiry) {
  if (crash_signal(inquiry.model)) return;
  report_hangs(inquiry, shortest_hang);
  report_endless_polls(inquiry, convincing_hang);
}

}  // namespace clwhy::diagnose::wrong

std::vector<clwhy::diagnose::Finding> clwhy::diagnose::explain_blocked_calls(
    const model::Model& model, model::Duration at_least) {
  wrong::Inquiry inquiry(model);
  wrong::report_hangs(inquiry, at_least);
  wrong::report_endless_polls(inquiry, at_least);
  if (inquiry.findings.empty()) return {};
  wrong::find_released_objects(inquiry);
  wrong::find_invalid_wait_lists(inquiry);
  inquiry.groups.finish(inquiry.findings);
  return std::move(inquiry.findings);
}
