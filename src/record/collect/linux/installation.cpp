#include "record/collect/installation.hpp"

#include <cstring>

#include "os/linux/c_library.hpp"
#include "os/paths.hpp"
#include "text/words.hpp"

namespace clwhy::collect {
namespace {

constexpr char default_vendors[] = "/etc/OpenCL/vendors";

// Where the loader looks for .icd files.
std::string vendors_place() {
  return os::environment_value(
      "OCL_ICD_VENDORS", os::environment_value("OPENCL_VENDOR_PATH", default_vendors).c_str());
}

// Loaders strip one final newline and nothing else, so neither may we.
Driver read_icd_file(const std::string& file) {
  const std::optional<std::string> text = os::read_file(file, sizeof(os::Path));
  if (!text) return {file, "", std::string("cannot be read: ") + strerror(errno)};
  Driver driver{file, *text};
  if (driver.library.ends_with('\n')) driver.library.pop_back();
  if (driver.library.empty()) {
    driver.problem = "is empty; it should name the driver's library";
  } else if (driver.library.starts_with("\xEF\xBB\xBF") ||
             driver.library.find_first_of("\r\n") != std::string::npos ||
             driver.library.ends_with(' ')) {
    driver.problem =
        "has a carriage return, byte-order mark, space or second line, which loaders take for part "
        "of the library's name";
    driver.library.resize(strcspn(driver.library.c_str(), "\r\n"));
  }
  return driver;
}

std::string why_passed_over(const std::string& loader) {
  if (const std::string place = os::environment_value("OCL_ICD_VENDORS");
      !place.empty() && !place.ends_with('/'))
    return "There is no OpenCL platform, although each driver works alone. Some loaders, such as "
           "the CUDA toolkit's, need OCL_ICD_VENDORS to be a folder that ends in a slash; it is " +
           place + ".";
  return "There is no OpenCL platform, although each driver works alone: the loader " + loader +
         " passes them over. OCL_ICD_DEBUG=15 or OCL_ICD_ENABLE_TRACE=1 may make it say why.";
}

}  // namespace

std::vector<Driver> registered_drivers() {
  std::vector<Driver> drivers;
  for (const std::string& library : text::split(os::environment_value("OCL_ICD_FILENAMES"), ':'))
    if (!library.empty()) drivers.push_back({"OCL_ICD_FILENAMES", library});
  const std::string place = vendors_place();
  if (os::is_folder(place)) {
    for (const std::string& file : os::list_folder(place))
      if (file.ends_with(".icd")) drivers.push_back(read_icd_file(file));
  } else if (place.ends_with(".icd")) {
    const std::string among_vendors = default_vendors + ("/" + place);
    drivers.push_back(read_icd_file(os::is_regular_file(among_vendors) ? among_vendors : place));
  } else if (os::name_of(place).find(".so") != std::string::npos) {
    drivers.push_back({"OCL_ICD_VENDORS", place});
  }
  return drivers;
}

Advice installation_advice(const std::string& loader) {
  if (os::c_library() == os::CLibrary::bionic) {
    const std::string from_maker =
        "On Android, OpenCL comes from the phone's maker, and some leave it out. If its library is "
        "in an unusual folder, name that in LD_LIBRARY_PATH.";
    const std::string no_platform = "There is no OpenCL platform. " + from_maker;
    return {from_maker, no_platform, from_maker, no_platform,
            "The program may need an option to use it."};
  }
  return {
      .no_loader = "Install a loader (ocl-icd-libopencl1 on Debian and Ubuntu) and a driver.",
      .no_driver =
          "There is no OpenCL platform, because no driver is registered: there is no .icd file "
          "in " +
          vendors_place() +
          ". Install your device's OpenCL driver, or pocl-opencl-icd for the CPU.",
      .no_device =
          "Check that the kernel driver is loaded, and that you may open its files in /dev "
          "(often through the group `render` or `video`).",
      .drivers_passed_over = why_passed_over(loader),
      .no_calls =
          "The program may need an option to use it, or may leave the work to a process that is "
          "beyond the recorder's reach: a service, a container, sudo or ssh. A launcher that "
          "preloads its own OpenCL goes in front: `LAUNCHER clwhy run -- ./app`."};
}

}  // namespace clwhy::collect
