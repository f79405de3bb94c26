#include "record/collect/trace_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "record/collect/failure.hpp"
#include "record/collect/files.hpp"
#include "record/drain/facts.hpp"
#include "record/drain/trace_name.hpp"

namespace clwhy::collect {
namespace {

std::string with_rank(std::string path) {
  const char* rank = drain::job_rank();
  if (const size_t mark = path.find("%r"); mark != std::string::npos)
    return path.replace(mark, 2, rank ? rank : "0");
  const bool is_device = access(path.c_str(), F_OK) == 0 && !is_regular_file(path);
  if (!rank || is_device) return path;
  const std::string name = name_of(path);
  const size_t dot = name.rfind('.');
  const size_t extension = dot == std::string::npos || dot == 0 ? 0 : name.size() - dot;
  return path.insert(path.size() - extension, std::string(".rank") + rank);
}

TraceFile create_in_folder(const std::string& folder, const std::string& program_file) {
  const std::string prefix = folder.empty() || folder.ends_with('/') ? folder : folder + "/";
  drain::Path path;
  drain::Descriptor file =
      drain::create_numbered_trace((prefix + name_of(program_file).substr(0, 200)).c_str(), path);
  if (!file && folder.empty()) fail("cannot write a trace in this folder (-o names another place)");
  if (!file) fail("cannot write a trace in " + folder);
  flock(file.get(), LOCK_EX);
  return {std::move(file), path};
}

}  // namespace

TraceFile create_trace_file(const std::string& output, const std::string& program_file) {
  if (output.empty() || output.ends_with('/') || is_folder(output))
    return create_in_folder(output, program_file);
  std::string path = with_rank(output);
  if (real_path(path) == real_path(program_file))
    throw std::runtime_error("cannot write the trace to " + path + ": that is the program itself");
  drain::Descriptor file = drain::open_file(path.c_str(), O_WRONLY | O_CREAT);
  if (!file) fail("cannot write the trace to " + path);
  if (is_regular_file(path)) {
    if (flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      throw std::runtime_error("cannot write the trace to " + path + ": another run is writing it");
    fchmod(file.get(), 0600);
    if (ftruncate(file.get(), 0) != 0) fail("cannot write the trace to " + path);
  }
  return {std::move(file), std::move(path)};
}

}  // namespace clwhy::collect
