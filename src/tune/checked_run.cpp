#include "tune/checked_run.hpp"

#include <thread>

#include "experiment/script/from_model.hpp"
#include "kernel/protocol.hpp"
#include "os/paths.hpp"
#include "os/process.hpp"
#include "record/collect/recording.hpp"
#include "tune/launches.hpp"

namespace clwhy::tune {
namespace {

using kernel::Json;

constexpr const char* checked_run_variable = "CLWHY_TUNE_CHECK";

Json setup_json(const Setup& setup) {
  Json units = Json::array(), ranges = Json::array();
  for (const BuildInput& unit : setup.units) {
    Json headers = Json::array();
    for (const experiment::Header& header : unit.headers) headers.push_back(header.text);
    units.push_back({unit.code, unit.options, headers});
  }
  for (const opencl::WorkSize& size : setup.launches) ranges.push_back(range_of(size));
  return {units, ranges, setup.local_scale, setup.further_arguments};
}

Setup setup_from(const Json& json, const Subject& subject) {
  Setup setup{subject.units, {}, json[2], json[3]};
  for (size_t i = 0; i < setup.units.size(); i++) {
    BuildInput& unit = setup.units[i];
    const Json& given = json[0].at(i);
    unit.code = given[0];
    unit.options = given[1];
    for (size_t j = 0; j < unit.headers.size(); j++) unit.headers[j].text = given[2].at(j);
  }
  for (const Json& range : json[1]) setup.launches.push_back(work_size_of(range));
  return setup;
}

// The trace then still has the results so far.
void exit_at(model::Duration time) {
  std::thread([time] {
    std::this_thread::sleep_for(time - experiment::steady_now());
    std::_Exit(0);
  }).detach();
}

void write_job_file(const std::string& path, std::string_view bytes) {
  if (!os::replace_file(path, bytes)) os::fail("cannot write " + path);
}

std::optional<CheckedRun::Fault> error_in(const model::KernelFault& fault) {
  using trace::Fault;
  const std::string name = fault.name.empty() ? "memory" : "`" + fault.name + "`";
  switch (fault.kind) {
    case Fault::outside:
    case Fault::index:
    case Fault::pixel: return {{fault.kind, "an access outside " + name}};
    case Fault::misaligned: return {{fault.kind, "a misaligned access to " + name}};
    case Fault::race:
    case Fault::lockstep_race: return {{Fault::race, "a race on " + name}};
    case Fault::divergence: return {{fault.kind, "a barrier that only some work-items reach"}};
    default: return std::nullopt;
  }
}

// The first `count` launches are the winner's.
CheckedPair read_checks(const model::Model& model, size_t count) {
  CheckedPair pair;
  size_t launches = 0;
  for (const model::CheckedCommand& checked : model.checks.commands) {
    if (model.commands[checked.command].kind != model::CommandKind::launch) continue;
    CheckedRun& run = launches++ < count ? pair.winner : pair.original;
    run.has_result = checked.has_result && !checked.runs_unchanged && launches >= count;
    if (checked.runs_unchanged && !checked.gaps.empty()) run.obstacle = checked.gaps[0];
    for (const model::KernelFault& fault : model.checks.faults)
      if (const auto error = error_in(fault); error && fault.command == checked.command)
        run.faults.push_back(*error);
  }
  return pair;
}

}  // namespace

CheckedPair run_checked(Catalog& catalog, const Inputs& inputs, const Candidate& winner,
                        const TrialOptions& options, model::Duration stop_at,
                        model::Duration spared) {
  const Subject& subject = catalog.subject;
  const std::string& workspace = *subject.recorded_target.workspace;
  const std::string job = workspace + "/checked-run", trace = job + ".clwhy";
  const Setup setup = catalog.setup(winner);
  for (size_t i = 0; i < subject.stores.size(); i++)
    write_job_file(fmt::format("{}-{}", job, i), inputs.of(i));
  write_job_file(job, kernel::encode_message({{"trace", subject.model.run.path},
                                              {"kernel", subject.kernel},
                                              {"launch", subject.number},
                                              {"device", options.device},
                                              {"workspace", workspace},
                                              {"stop_at", stop_at.count()},
                                              {"spared", spared.count()},
                                              {"winner", setup_json(setup)}}));
  std::remove(trace.c_str());
  const os::ChildResult end = experiment::run_quietly(
      [&] {
        options.switch_checks_on(trace::checks::bounds | trace::checks::races);
        os::set_variable(checked_run_variable, job.c_str());
        collect::Recording recording(
            {{os::real_path(os::own_executable()), "tune", "checked", "run"}, trace}, nullptr);
        recording.drain_to_end([] {});
        os::reply(std::to_string(recording.wait_for_exit()));
      },
      {});
  CheckedPair pair;
  if (os::is_regular_file(trace)) pair = read_checks(model::load(trace), setup.launches.size());
  if (!pair.winner.has_result && pair.winner.obstacle.empty() && experiment::steady_now() < stop_at)
    pair.winner.obstacle =
        end.reply == "0" ? "the checker saw no launch" : "the run under it failed";
  return pair;
}

bool perform_checked_run_if_asked() {
  const std::string path = os::environment_value(checked_run_variable);
  if (path.empty()) return false;
  const Json job = kernel::decode_message(os::read_file(path).value());
  const model::Duration stop_at(job.at("stop_at").get<int64_t>());
  exit_at(stop_at);
  const model::Model model = model::load(job.at("trace"), experiment::script_load_options());
  Subject subject =
      experiment::find_subject(model, job.at("kernel"), job.at("launch").get<uint64_t>());
  subject.recorded_target.workspace = std::make_shared<std::string>(job.at("workspace"));
  Inputs inputs(subject);
  for (size_t i = 0; i < subject.stores.size(); i++)
    inputs.set(i, os::read_file(fmt::format("{}-{}", path, i)).value());
  const experiment::Cl cl = experiment::open_opencl();
  const experiment::Device device = experiment::choose_device(cl, subject.target(job.at("device")));
  experiment::Bench bench(cl, device, subject, inputs, experiment::Guards::none);
  const Setup winner = setup_from(job.at("winner"), subject);
  winner.run(bench, bench.build(winner.units));
  for (size_t i = 0; i < subject.stores.size(); i++) bench.memory().restore(i);
  exit_at(stop_at - model::Duration(job.at("spared").get<int64_t>()));
  bench.run(bench.build(subject.units), {subject.size});
  return true;
}

}  // namespace clwhy::tune
