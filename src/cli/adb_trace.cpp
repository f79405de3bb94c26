#include "cli/adb_trace.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "cli/adb_install.hpp"
#include "cli/run_summary.hpp"
#include "os/process.hpp"
#include "record/collect/remote_run.hpp"
#include "symbols/symbolize.hpp"
#include "text/words.hpp"
#include "trace/writer.hpp"

namespace clwhy::cli {
namespace {

// adb makes its files readable by all, so they arrive in a folder that is not.
class ArrivalFolder {
 public:
  explicit ArrivalFolder(const std::string& trace)
      : path(fmt::format("{}/.clwhy-adb-{}", os::folder_of(os::real_path(trace)),
                         os::process_id())) {
    if (!os::make_folders(path)) os::fail("cannot make the folder " + path);
  }
  ArrivalFolder(const ArrivalFolder&) = delete;
  ~ArrivalFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  const std::string path;
};

void copy_into_trace(const std::string& from, const collect::TraceFile& trace) {
  const os::File pulled = os::File::open(from.c_str(), os::File::Mode::read);
  std::string block(1 << 20, '\0');
  while (const size_t size = pulled.read(block))
    if (!trace.file().write({block.data(), size})) os::fail("cannot write " + trace.path());
  if (!pulled || trace.file().size() != pulled.size()) os::fail("cannot read " + from, EIO);
}

struct ModulesWithoutId : trace::Sink {
  void on_record(const trace::Record& record) override {
    if (record.kind == trace::Kind::module && record.payload.text(trace::module::build_id).empty())
      paths.emplace(record.payload.text(trace::module::path));
  }
  std::set<std::string> paths;
};

// Android's own libraries have no lines, and a driver is large.
bool is_worth_pulling(const std::string& path) {
  for (const char* system : {"/system", "/vendor/", "/apex/", "/odm/", "/product/"})
    if (path.starts_with(system)) return false;
  return path.starts_with('/') && path.find("/..") == std::string::npos &&
         path.find('\\') == std::string::npos;
}

// Only a build id proves that a local file is the one that ran. Any other comes from the phone.
std::vector<std::string> find_symbols(const Phone& phone, const std::string& path,
                                      const std::string& arrivals) {
  ModulesWithoutId without_id;
  symbols::Symbolized local = symbols::symbolize(path, {"."}, &without_id);
  std::set<std::string> wanted = without_id.paths;
  for (const symbols::MissingModule& module : local.missing) wanted.insert(module.path);
  std::erase_if(wanted, [](const std::string& it) { return !is_worth_pulling(it); });
  if (wanted.empty()) return std::move(local.chunks);
  std::vector<std::string> roots = {arrivals, "."};
  for (const std::string& module : wanted) {
    os::make_folders(os::folder_of(arrivals + module));
    try {
      phone.pull(module, arrivals + module, "copy " + module + " from");
    } catch (const PhoneError& error) {
      collect::print_message(error.what());
      if (without_id.paths.contains(module)) roots = {arrivals};
    }
  }
  return symbols::symbolize(path, roots).chunks;
}

}  // namespace

RemoteRunState state_of_remote_run(const Phone& phone, const std::string& folder) {
  namespace remote = collect::remote_run;
  const std::vector<std::string> lines = phone.lines_of(
      fmt::format("{} {} {}", phone_launcher, remote::state_command, remote_word(folder)),
      "finish the trace on");
  for (const std::string& line : lines) {
    const std::vector<std::string> words = text::split(line + " ", ' ');
    if (words[0] == remote::no_trace || words[0] == remote::growing || words[0] == remote::finished)
      return {words[0] != remote::no_trace, words[0] == remote::growing,
              words.size() < 2 || words[1].empty() ? std::nullopt
                                                   : std::optional(std::atoi(words[1].c_str()))};
  }
  throw PhoneError(fmt::format("the launcher on {} gave no answer", phone.serial()));
}

void fetch_trace(const Phone& phone, const std::string& folder, collect::TraceFile& trace,
                 const std::vector<std::string>& sysroots) {
  const ArrivalFolder arrivals(trace.path());
  const std::string pulled = arrivals.path + collect::remote_run::trace_file;
  phone.pull(folder + collect::remote_run::trace_file, pulled, "copy the trace from");
  copy_into_trace(pulled, trace);
  if (const std::string notice = trace.replace_old(); !notice.empty())
    collect::print_message(notice);
  trace.file().unlock();
  try {
    std::vector<std::string> notes = sysroots.empty()
                                         ? find_symbols(phone, trace.path(), arrivals.path)
                                         : symbols::symbolize(trace.path(), sysroots).chunks;
    trace::ChunkBuilder origin;
    origin.add(trace::Kind::fact, 0, {},
               {{trace::fact::key, fetched_fact}, {trace::fact::value, "adb"}});
    notes.emplace_back(origin.bytes());
    trace::append_notes(trace.path(), notes);
  } catch (const std::exception& error) {  // the trace is whole without
    collect::print_message(error.what());
  }
}

}  // namespace clwhy::cli
