#include "check/results.hpp"

#include <atomic>
#include <chrono>
#include <cstring>
#include <list>
#include <thread>

#include "check/table.hpp"
#include "os/process.hpp"

namespace clwhy::check {
namespace {

constexpr std::chrono::seconds longest_last_wait(2);

struct Waiting {
  std::mutex mutex;
  std::list<Pending> results;
  uint32_t process = os::process_id();
};
Waiting& waiting() {
  static auto* all = new Waiting;
  return *all;
}

std::string as_lines(const std::vector<std::string>& gaps) {
  std::string text;
  for (const std::string& gap : gaps) text += (text.empty() ? "" : "\n") + gap;
  return text;
}

cl_int status_of(const Driver& driver, const Owned<cl_event>& event) {
  return event ? ask<cl_int, Api::clGetEventInfo>(driver, event.get(),
                                                  CL_EVENT_COMMAND_EXECUTION_STATUS)
               : CL_COMPLETE;
}

// False if it has yet to come.
bool take_result(const Pending& pending, bool may_wait) {
  const Driver& driver = pending.queue->driver;
  cl_int status = status_of(driver, pending.arrival);
  if (status > CL_COMPLETE && may_wait && pending.command &&
      status_of(driver, pending.command) <= CL_COMPLETE) {
    const cl_event arrival = pending.arrival.get();
    driver.call<Api::clWaitForEvents>(1, &arrival);
    status = status_of(driver, pending.arrival);
  }
  if (status > CL_COMPLETE) return false;
  std::vector<std::string> gaps;
  if (status == CL_COMPLETE)
    gaps = pending.launch ? write_faults(pending.serial, *pending.launch)
                          : write_faults(pending.serial, *pending.download);
  Record end(trace::Kind::checked_end, {pending.serial, status != CL_COMPLETE});
  if (!gaps.empty()) end.add(trace::checked_end::gap, as_lines(gaps));
  end.write();
  if (!pending.launch || status != CL_COMPLETE) return true;

  for (const auto& [storage, version] : pending.launch->shadow_versions) storage->confirm(version);
  constexpr size_t most_spare_reports = 256;
  static constexpr kernel::Report clean{};
  if (const std::unique_lock lock(pending.queue->mutex, std::try_to_lock);
      lock && pending.queue->clean_reports.size() < most_spare_reports &&
      !std::memcmp(&pending.launch->report, &clean, sizeof clean))
    pending.queue->clean_reports.push_back(pending.launch->report_buffer);
  return true;
}

bool is_anything_waiting() {
  const std::lock_guard lock(waiting().mutex);
  return !waiting().results.empty();
}

// A program need not wait for its last launches. A child of fork() has no driver to ask.
void collect_last_results() {
  if (waiting().process != os::process_id()) return;
  const auto deadline = std::chrono::steady_clock::now() + longest_last_wait;
  for (collect_results(true); is_anything_waiting() && std::chrono::steady_clock::now() < deadline;
       collect_results(true))
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace

uint64_t begin_checked_command(const std::vector<std::string>& gaps, bool runs_unchanged) {
  static std::atomic<uint64_t> serials;
  const uint64_t serial = ++serials;
  Record record(trace::Kind::checked_launch, {serial, runs_unchanged});
  if (!gaps.empty()) record.add(trace::checked_launch::gap, as_lines(gaps));
  record.write();
  return serial;
}

void await_result(Pending pending) {
  // Registered after the driver's own handlers, so that it runs before them.
  static const int at_exit = std::atexit([] { services().unrecorded(collect_last_results); });
  static_cast<void>(at_exit);
  const std::lock_guard lock(waiting().mutex);
  waiting().results.push_back(std::move(pending));
}

void collect_results(bool after_wait) {
  std::list<Pending> taken;
  std::unique_lock lock(waiting().mutex);
  taken.swap(waiting().results);
  lock.unlock();
  for (auto pending = taken.begin(); pending != taken.end();) {
    if (take_result(*pending, after_wait))
      pending = taken.erase(pending);
    else
      pending = after_wait ? std::next(pending) : taken.end();
  }
  lock.lock();
  waiting().results.splice(waiting().results.begin(), taken);
}

}  // namespace clwhy::check

// For the Python package, at the end of a test or a cell.
extern "C" [[gnu::visibility("default")]] void clwhy_collect_results() {
  using namespace clwhy::check;
  if (!is_anything_waiting()) return;
  services().unrecorded([] {
    for (const auto& queue : Table<Queue>::all().list())
      queue->driver.call<Api::clFlush>(queue->handle);
    collect_last_results();
  });
}
