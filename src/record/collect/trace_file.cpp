#include "record/collect/trace_file.hpp"

#include <algorithm>
#include <cstring>

#include "record/drain/facts.hpp"
#include "record/drain/trace_name.hpp"
#include "text/units.hpp"
#include "text/words.hpp"
#include "trace/file.hpp"

namespace clwhy::collect {
namespace {

std::string with_rank(std::string path) {
  const char* rank = drain::job_rank();
  if (const size_t mark = path.find("%r"); mark != std::string::npos)
    return path.replace(mark, 2, rank ? rank : "0");
  const bool is_device = os::exists(path) && !os::is_regular_file(path);
  if (!rank || is_device) return path;
  const std::string name = os::name_of(path);
  const size_t dot = name.rfind('.');
  const size_t extension = dot == std::string::npos || dot == 0 ? 0 : name.size() - dot;
  return path.insert(path.size() - extension, std::string(".rank") + rank);
}

// As an argument, as an option's value, or as a word of a shell's script.
bool is_named_in(const std::string& path, std::string argument) {
  if (os::is_same_file(path, argument) ||
      os::is_same_file(path, argument.substr(argument.find('=') + 1)))
    return true;
  std::replace_if(
      argument.begin(), argument.end(), [](char c) { return strchr("\n=<>;|&'\"()", c); }, ' ');
  const std::vector<std::string> words = text::split(argument, ' ');
  return std::any_of(words.begin(), words.end(),
                     [&](const std::string& word) { return os::is_same_file(path, word); });
}

}  // namespace

TraceFile::TraceFile(const std::string& output, const std::string& program_file,
                     const std::vector<std::string>& command) {
  using Mode = os::File::Mode;
  if (const bool has_no_name = os::name_of(output).empty(); has_no_name || os::is_folder(output)) {
    std::string program = os::name_of(program_file);
    if (text::lower_case(program).ends_with(".exe")) program.resize(program.rfind('.'));
    create_numbered((has_no_name ? output : output + "/") + program.substr(0, 200),
                    "cannot write a trace in " +
                        (output.empty() ? "this folder (-o names another place)" : output));
    return;
  }
  path_ = with_rank(output);
  const std::string problem = "cannot write the trace to " + path_;
  if (os::is_same_file(path_, program_file))
    throw text::BadInput(problem + ": that is the program itself");
  is_new_ = !os::exists(path_);
  file_ = os::File::open(path_.c_str(), Mode::create);
  if (!file_) os::fail(problem);
  if (!os::is_regular_file(path_)) return;
  if (!file_.try_lock()) throw std::runtime_error(problem + ": another run is writing it");
  if (!file_.size()) {
    file_.make_private();
    return;
  }

  if (os::is_same_file(path_, "/dev/stdin") ||
      std::any_of(command.begin() + 1, command.end(),
                  [&](const std::string& word) { return is_named_in(path_, word); }))
    throw text::BadInput(problem + ": the program is given that file, and it would be lost");
  old_file_ = std::move(file_);
  old_path_ = path_;
  old_is_trace_ = run_of_trace(path_).has_value();
  std::string stem = os::status_of(path_.c_str(), false).kind == os::FileStatus::Kind::regular
                         ? path_
                         : os::real_path(path_);
  if (stem.ends_with(".clwhy")) stem.resize(stem.rfind('.'));
  create_numbered(stem + ".new", problem);
  old_readers_.emplace(old_path_);
}

void TraceFile::create_numbered(const std::string& stem, const std::string& problem) {
  os::Path path;
  file_ = drain::create_numbered_trace(stem.c_str(), path);
  if (!file_) os::fail(problem);
  file_.lock();
  path_ = path;
  is_new_ = true;
}

std::string TraceFile::replace_old() {
  if (!is_pending()) return "";
  const std::string old = std::exchange(old_path_, ""), real = os::real_path(old);
  const os::File locked = std::move(old_file_);
  if (old_readers_->has_seen_a_read())
    return old + " was read during the run, so it is kept. The new trace is " + path_ + ".";
  if (!os::move_file(path_.c_str(), (real.empty() ? old : real).c_str()))
    return "cannot replace " + old + " (" + strerror(errno) + "). The new trace is " + path_ + ".";
  path_ = old;
  return "";
}

std::string TraceFile::discard() {
  file_.resize(0);
  if (is_new_) os::remove_file(os::real_path(path_).c_str());
  path_.clear();
  return "the program did not start, so " + std::exchange(old_path_, "") + " is kept.";
}

std::string draft_of(const std::string& path, uint32_t run) {
  return path.substr(0, path.size() - os::name_of(path).size()) + ".clwhy-draft-" +
         std::to_string(run);
}

std::optional<uint32_t> run_of_trace(const std::string& path) {
  trace::FileHeader header;
  const std::string front = os::read_file(path, sizeof header).value_or("");
  if (front.size() != sizeof header || std::memcmp(front.data(), &header, sizeof header.magic) != 0)
    return std::nullopt;
  std::memcpy(&header, front.data(), sizeof header);
  return header.version <= trace::format_version ? std::optional(header.run) : std::nullopt;
}

}  // namespace clwhy::collect
