#include "report/export/output_file.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstring>
#include <memory>
#include <system_error>
#include <utility>

#include "text/units.hpp"
#include "trace/file.hpp"

namespace clwhy::report {
namespace {

bool holds_a_trace(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(fopen(path.c_str(), "rb"), fclose);
  const trace::FileHeader header;
  char magic[sizeof header.magic];
  return file && fread(magic, sizeof magic, 1, file.get()) == 1 &&
         memcmp(magic, header.magic, sizeof magic) == 0;
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)), target_(path_) {
  if (path_.empty()) throw text::BadInput("the name of the output file is empty");
  struct stat status {};
  const bool exists = stat(path_.c_str(), &status) == 0;
  if (path_ == "-" || (exists && !S_ISREG(status.st_mode))) {
    stream_ = path_ == "-" ? fdopen(dup(STDOUT_FILENO), "wb") : fopen(path_.c_str(), "wb");
    if (!stream_) fail();
    return;
  }
  if (exists) {
    if (holds_a_trace(path_))
      throw text::BadInput(
          fmt::format("{} is a trace, and would be lost: name another file to write", path_));
    char resolved[PATH_MAX];  // a link stays a link
    if (access(path_.c_str(), W_OK) != 0 || !realpath(path_.c_str(), resolved)) fail();
    target_ = resolved;
  }
  std::string name = target_.substr(0, target_.rfind('/') + 1) + ".clwhy-XXXXXX";
  const int descriptor = mkstemp(name.data());  // readable by the user alone
  if (descriptor < 0) fail();
  temporary_ = std::move(name);
  stream_ = fdopen(descriptor, "wb");
  if (!stream_) fail();
}

OutputFile::~OutputFile() {
  if (stream_) fclose(stream_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  if (fwrite(bytes.data(), 1, bytes.size(), stream_) != bytes.size()) fail();
}

void OutputFile::commit() {
  if (fclose(std::exchange(stream_, nullptr)) != 0) fail();
  if (!temporary_.empty() && rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
}

void OutputFile::fail() const {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot write " + path_);
}

}  // namespace clwhy::report
