#include "repro/archive.hpp"

#include <fmt/core.h>
#include <zip.h>

#include "repro/c_support.hpp"
#include "text/units.hpp"

namespace clwhy::replay {

void write_archive(const std::string& path, const Reproducer& reproducer) {
  const std::string readme = write_readme(reproducer);
  const std::string support = support_header(reproducer.program.source);
  std::vector<File> files = {{"README.md", readme},
                             {"CMakeLists.txt", repro_cmake_lists},
                             {"repro.c", reproducer.program.source},
                             {"support.h", support}};
  files.insert(files.end(), reproducer.program.files.begin(), reproducer.program.files.end());

  const auto failure = [&](const char* cause) {
    return text::BadInput(fmt::format("cannot write {}: {}", path, cause));
  };
  std::unique_ptr<zip_t, void (*)(zip_t*)> archive(
      zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr), zip_discard);
  if (!archive) throw failure("it is no ordinary file");
  for (const File& file : files) {
    zip_source_t* source =
        zip_source_buffer(archive.get(), file.bytes.data(), file.bytes.size(), 0);
    const zip_int64_t index =
        source ? zip_file_add(archive.get(), file.path.c_str(), source, 0) : -1;
    if (index < 0) {
      zip_source_free(source);
      throw failure(zip_strerror(archive.get()));
    }
    zip_set_file_compression(archive.get(), index, ZIP_CM_DEFLATE, 3);
    zip_file_set_external_attributes(archive.get(), index, 0, ZIP_OPSYS_UNIX, 0100644U << 16);
  }
  if (zip_close(archive.get()) != 0) throw failure(zip_strerror(archive.get()));
  [[maybe_unused]] const zip_t* closed = archive.release();
}

}  // namespace clwhy::replay
