#include "repro/archive.hpp"

#include <zip.h>

#include "repro/c_support.hpp"

namespace clwhy::repro {

void write_archive(const Reproducer& reproducer,
                   const std::function<void(std::string_view)>& write) {
  const std::string readme = write_readme(reproducer);
  const std::string support = support_header(reproducer.program.source);
  std::vector<File> files = {{"README.md", readme},
                             {"CMakeLists.txt", repro_cmake_lists},
                             {"repro.c", reproducer.program.source},
                             {"support.h", support}};
  files.insert(files.end(), reproducer.program.files.begin(), reproducer.program.files.end());

  const auto failure = [](const std::string& cause) {
    return std::runtime_error("cannot make the zip: " + cause);
  };
  const std::unique_ptr<zip_source_t, void (*)(zip_source_t*)> memory(
      zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
  std::unique_ptr<zip_t, void (*)(zip_t*)> archive(
      memory ? zip_open_from_source(memory.get(), ZIP_TRUNCATE, nullptr) : nullptr, zip_discard);
  if (!archive) throw failure("there is no memory");
  zip_source_keep(memory.get());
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
    zip_file_set_external_attributes(archive.get(), index, 0, ZIP_OPSYS_UNIX,
                                     (file.path.ends_with('/') ? 040700U : 0100600U) << 16);
  }
  if (zip_close(archive.get()) != 0) throw failure(zip_strerror(archive.get()));
  [[maybe_unused]] const zip_t* closed = archive.release();
  std::string piece(1 << 16, '\0');
  zip_int64_t size = zip_source_open(memory.get());
  while (size >= 0 && (size = zip_source_read(memory.get(), piece.data(), piece.size())) > 0)
    write({piece.data(), static_cast<size_t>(size)});
  if (size < 0) throw failure(zip_error_strerror(zip_source_error(memory.get())));
}

}  // namespace clwhy::repro
