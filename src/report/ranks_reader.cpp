#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <nlohmann/json.hpp>
#include <thread>

#include "os/file.hpp"
#include "os/machine.hpp"
#include "report/coverage.hpp"
#include "report/json.hpp"
#include "report/ranks.hpp"

namespace clwhy::report {
namespace {

constexpr uint64_t job_memory_budget = uint64_t{1} << 30;
constexpr uint64_t model_bytes_per_file_byte = 40;  // of a tight loop, which compresses best
constexpr size_t most_job_readers = 16;

uint64_t memory_to_load(const std::string& path) {
  constexpr uint64_t most = 300 << 20;  // a long run is analysed in windows
  return std::min(most, os::status_of(path.c_str()).size * model_bytes_per_file_byte);
}

class JobReader {
 public:
  JobReader(const std::vector<std::string>& paths, const AnalyseTrace& analyse, Source source,
            const std::function<void(size_t)>& progress)
      : paths_(paths), analyse_(analyse), source_(source), progress_(progress) {}

  void read_until_done() {
    std::unique_lock lock(mutex_);
    while (next_ < paths_.size()) {
      const size_t position = next_++;
      const uint64_t memory = memory_to_load(paths_[position]);
      room_.wait(lock, [&] { return memory_in_use_ + memory <= job_memory_budget; });
      memory_in_use_ += memory;
      lock.unlock();
      read_one(position);
      lock.lock();
      memory_in_use_ -= memory;
      room_.notify_all();
      progress_(++done_);
    }
  }

  JobReport finish() const {
    if (job_.empty()) throw std::runtime_error(failures_.begin()->second);
    JobReport report{job_.finish(), {}, source_, checked_};
    if (checked_) report.not_checked = not_checked_;
    for (const auto& [position, message] : failures_) report.unreadable.push_back(message);
    for (const auto& [place, each] : suppressed_) {
      report.suppressed.push_back(each.suppressed);
      report.suppressed_details.push_back(each.detail);
    }
    return report;
  }

 private:
  struct FirstSuppressed {
    size_t position;
    diagnose::Suppressed suppressed;
    std::string detail;
  };

  void add_suppressed(size_t position, const model::Model& model,
                      const diagnose::Suppressed& each) {
    const Json json = suppressed_json(model, {each})["suppressed_findings"][0];
    const FirstSuppressed own{position, each, to_line(json)};
    const std::string place = to_line(Json::array(
        {json["rule"], json["call"], json["site"], json["kernel_site"], json["kernels"]}));
    if (auto& first = suppressed_.try_emplace(place, own).first->second; position < first.position)
      first = own;
  }

  void read_one(size_t position) {
    try {
      const diagnose::Analysis analysis = analyse_(paths_[position]);
      const model::Model& model = analysis.model;
      const std::lock_guard lock(mutex_);
      checked_ |= model.checks.asked != 0;
      if (!model.checks.asked)
        not_checked_.insert("the ranks that ran without `clwhy check`");
      else
        std::ranges::move(Coverage(model).not_checked,
                          std::inserter(not_checked_, not_checked_.end()));
      for (const diagnose::Suppressed& each : analysis.diagnosis.suppressed)
        add_suppressed(position, model, each);
      job_.add(position, model, analysis.diagnosis,
               [&](auto& finding) { return finding_json_text(model, finding); });
    } catch (const std::exception& error) {
      const std::lock_guard lock(mutex_);
      const std::string cause = error.what(), &path = paths_[position];
      failures_[position] = cause.find(path) == std::string::npos ? path + ": " + cause : cause;
    }
  }

  const std::vector<std::string>& paths_;
  const AnalyseTrace& analyse_;
  Source source_;
  const std::function<void(size_t)>& progress_;
  std::mutex mutex_;
  std::condition_variable room_;
  size_t next_ = 0, done_ = 0;
  uint64_t memory_in_use_ = 0;
  diagnose::Job job_;
  bool checked_ = false;
  std::set<std::string> not_checked_;
  std::map<size_t, std::string> failures_;
  std::map<std::string, FirstSuppressed> suppressed_;
};

}  // namespace

JobReport read_job(const std::vector<std::string>& paths, const AnalyseTrace& analyse,
                   Source source, const std::function<void(size_t)>& progress) {
  JobReader reader(paths, analyse, source, progress);
  std::vector<std::jthread> threads(std::min({os::usable_cores(), most_job_readers, paths.size()}));
  for (std::jthread& thread : threads) thread = std::jthread([&] { reader.read_until_done(); });
  threads.clear();
  return reader.finish();
}

}  // namespace clwhy::report
