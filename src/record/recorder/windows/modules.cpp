#include "record/recorder/windows/modules.hpp"

#include <cstdlib>

#include "record/recorder/entry/linker.hpp"
#include "record/recorder/support/slots.hpp"
#include "record/recorder/support/tables.hpp"

namespace clwhy::recorder {
namespace {

SpinLock modules_lock;
GrowingMap<Module*, 4096> known_modules;
uint32_t modules_on_record;

// Both export the whole API. A renamed copy of Khronos's loader still asks the system for its
// graphics adapters.
bool is_loader(Image image) {
  os::Path path;
  const std::string_view whole = image.path(path);
  const char* name = path + whole.rfind('\\') + 1;
  return _strnicmp(name, "OpenCL", 6) == 0 || _strnicmp(name, "libOpenCL", 9) == 0 ||
         image.imports_from("cfgmgr32.dll");
}

}  // namespace

constinit Relaxed<uint32_t> code_generation;

Module::Role role_of(Image image) {
  using Role = Module::Role;
  if (image == Image::of_recorder()) return Role::recorder;
  if (image.export_slot("clGetLayerInfo")) return Role::layer;
  if (image.export_slot("Py_GetVersion")) return Role::python;
  if (image.export_slot("clIcdGetPlatformIDsKHR")) return Role::driver;
  if (image.export_slot("clGetPlatformIDs") && is_loader(image)) return Role::library;
  const bool is_program = image == Image(GetModuleHandleW(nullptr));
  return image.export_slot("clGetExtensionFunctionAddress") && !is_program ? Role::driver
                                                                           : Role::program;
}

// A plug-in that is rebuilt and loaded again, at the same address, is another module.
Module* module_at(uintptr_t address) {
  const Image image = Image::holding(reinterpret_cast<void*>(address));
  if (!image) return nullptr;
  uint8_t id[sizeof Module::build_id] = {};
  const size_t id_size = image.copy_build_id(id);
  const uint64_t hash = mix(to_word(image.base()), hash_of(id, id_size).low);
  {
    const Locked locked(modules_lock);
    Module** known = known_modules.find_or_add(hash);
    if (!known || *known) return known ? *known : nullptr;
  }
  // These may wait for the system's loader lock, whose holder may be waiting for ours.
  auto* module = static_cast<Module*>(std::calloc(1, sizeof(Module) + sizeof(os::Path)));
  if (!module) return nullptr;
  module->bias = to_word(image.base());
  module->role = role_of(image);
  module->path = reinterpret_cast<char*>(module + 1);
  image.path(*reinterpret_cast<os::Path*>(module->path));
  std::memcpy(module->build_id, id, sizeof id);
  module->build_id_size = static_cast<uint8_t>(id_size);
  const Locked locked(modules_lock);
  Module*& known = *known_modules.find_or_add(hash);
  if (known) std::free(std::exchange(module, known));
  return known = module;
}

uint32_t module_id(Stream& stream, Module& module) {
  const Locked locked(modules_lock);
  if (!module.id) {
    module.id = ++modules_on_record;
    stream.write(slot::rare, trace::Kind::module, ticks(), {module.id},
                 {{trace::module::path, module.path, std::strlen(module.path)},
                  {trace::module::build_id, module.build_id, module.build_id_size}});
  }
  return module.id;
}

void reset_modules_after_fork() {}

// Here every call comes through a thunk, which knows its library, so no module is bound to one.
const Library* library_of(Module& /*module*/) { return nullptr; }
const Library* library_of_caller(const void* /*return_address*/) { return nullptr; }
const Library* any_library_with(Api api) { return known_library_with(api); }

bool is_in_recorder(const void* address) {
  return address >= Image::of_recorder().base() && address < Image::of_recorder().end();
}

const char* module_path_of(const void* address) {
  const Module* module = module_at(to_word(address));
  return module ? module->path : nullptr;
}

void keep_loaded(const void* address) {
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     static_cast<const wchar_t*>(address), &module);
}

void* first_definition_of(const char* name) {
  std::pair<const char*, void*> search{name, nullptr};
  find_image(
      [](Image image, void* context) {
        auto& [wanted, found] = *static_cast<decltype(search)*>(context);
        return (found = image.exported(wanted)) != nullptr;
      },
      &search);
  return search.second;
}

}  // namespace clwhy::recorder
