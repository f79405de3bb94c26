#include "report/export/output_file.hpp"

#include <fmt/core.h>

#include <cstring>

#include "os/terminal.hpp"
#include "text/units.hpp"
#include "trace/file.hpp"

namespace clwhy::report {
namespace {

bool holds_a_trace(const std::string& path) {
  const trace::FileHeader header;
  const auto front = os::read_file(path, sizeof header.magic);
  return front && front->size() == sizeof header.magic &&
         memcmp(front->data(), header.magic, sizeof header.magic) == 0;
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (path_.empty()) throw text::BadInput("the name of the output file is empty");
  if (path_ == "-") {
    stream_ = {stdout, fflush};
    return;
  }
  const bool exists = os::exists(path_);
  if (!exists || os::is_regular_file(path_)) {
    if (holds_a_trace(path_))
      throw text::BadInput(
          fmt::format("{} is a trace, and would be lost: name another file to write", path_));
    if (exists && !os::may(os::Access::write, path_.c_str())) fail();
    if (!draft_.emplace(path_).file()) fail();
  }
  stream_.reset(fopen(draft_ ? draft_->path().c_str() : path_.c_str(), "wb"));
  if (!stream_) fail();
}

bool OutputFile::is_terminal() const { return os::is_terminal(stream_.get()); }

void OutputFile::write(std::string_view bytes) {
  if (fwrite(bytes.data(), 1, bytes.size(), stream_.get()) != bytes.size()) fail();
}

void OutputFile::finish() {
  if (stream_ && stream_.get_deleter()(stream_.release()) != 0) fail();
}

void OutputFile::commit() {
  finish();
  if (draft_ && !draft_->commit()) fail();
}

void OutputFile::fail() const { os::fail("cannot write " + path_); }

}  // namespace clwhy::report
