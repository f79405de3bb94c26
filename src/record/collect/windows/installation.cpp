#include "record/collect/installation.hpp"

#include <memory>

#include "os/paths.hpp"
#include "os/windows/spawn.hpp"
#include "text/words.hpp"

namespace clwhy::collect {
namespace {

constexpr char vendors_key[] = R"(SOFTWARE\Khronos\OpenCL\Vendors)";
constexpr char classes_key[] = R"(SYSTEM\CurrentControlSet\Control\Class\)";
// Graphics adapters, and their software components.
constexpr const char* adapter_classes[] = {"{4d36e968-e325-11ce-bfc1-08002be10318}",
                                           "{5c4c3332-344d-483c-8739-259e934c9cc8}"};

using Key = std::unique_ptr<HKEY__, decltype(&RegCloseKey)>;

Key open_key(const std::string& path) {
  HKEY key = nullptr;
  RegOpenKeyExW(HKEY_LOCAL_MACHINE, os::Wide(path), 0, KEY_READ, &key);
  return {key, RegCloseKey};
}

// A value's name is a library, and its data is 0 if loaders are to use it.
void add_vendors(std::vector<Driver>& drivers) {
  const Key key = open_key(vendors_key);
  for (DWORD i = 0; key; i++) {
    wchar_t name[sizeof(os::Path)];
    BYTE data[sizeof(os::Path)] = {};
    DWORD size = std::size(name), type = 0, data_size = sizeof data;
    if (RegEnumValueW(key.get(), i, name, &size, nullptr, &type, data, &data_size) != ERROR_SUCCESS)
      break;
    const bool is_on = type == REG_DWORD && !(data[0] | data[1] | data[2] | data[3]);
    drivers.push_back({std::string("HKLM\\") + vendors_key, os::narrowed({name, size}),
                       is_on ? "" : "is switched off: its value is not the DWORD 0"});
  }
}

void add_adapters(std::vector<Driver>& drivers, const std::string& path) {
  const Key key = open_key(path);
  wchar_t adapter[256];
  for (DWORD i = 0; key && RegEnumKeyW(key.get(), i, adapter, std::size(adapter)) == ERROR_SUCCESS;
       i++) {
    wchar_t library[sizeof(os::Path)];
    DWORD size = sizeof library;
    if (RegGetValueW(key.get(), adapter, L"OpenCLDriverName", RRF_RT_REG_SZ | RRF_RT_REG_MULTI_SZ,
                     nullptr, library, &size) == ERROR_SUCCESS)
      drivers.push_back({"HKLM\\" + path + "\\" + os::narrowed(adapter), os::narrowed(library)});
  }
}

}  // namespace

std::vector<Driver> registered_drivers() {
  std::vector<Driver> drivers;
  for (const std::string& library : text::split(os::environment_value("OCL_ICD_FILENAMES"), ';'))
    if (!library.empty()) drivers.push_back({"OCL_ICD_FILENAMES", library});
  for (const char* kind : adapter_classes) add_adapters(drivers, std::string(classes_key) + kind);
  add_vendors(drivers);
  return drivers;
}

Advice installation_advice(const std::string& loader) {
  return {
      .no_loader = "It comes with a graphics driver: install the one from your device's maker.",
      .no_driver =
          std::string(
              "There is no OpenCL platform, because no graphics driver names one and HKLM\\") +
          vendors_key +
          " lists none. Install the driver from your device's maker, or Intel's runtime for the "
          "CPU.",
      .no_device =
          "Check the device in Device Manager. A service or a remote desktop may not see it.",
      .drivers_passed_over =
          "There is no OpenCL platform, although each driver works alone: the loader " + loader +
          " passes them over. OCL_ICD_ENABLE_TRACE=1 may make it say why.",
      .no_calls =
          "The program may need an option to use it, or may leave the work to a service or to an "
          "elevated process. If it has a loader linked into it, run it without administrator "
          "rights."};
}

}  // namespace clwhy::collect
