#include "record/recorder/sites/modules.hpp"

#include <dlfcn.h>

#include <cerrno>
#include <cstdlib>

#include "os/process.hpp"
#include "record/recorder/entry/linker.hpp"
#include "record/recorder/linux/dynamic_section.hpp"
#include "record/recorder/linux/hook.hpp"
#include "record/recorder/linux/module_list.hpp"
#include "record/recorder/support/slots.hpp"
#include "record/recorder/support/tables.hpp"

namespace clwhy::recorder {
namespace {

SpinLock modules_lock;
GrowingMap<Module*, 4096> known_modules;
uint32_t modules_on_record;

void read_build_id(const dl_phdr_info& loaded, const ElfW(Phdr) & notes, Module& module) {
  const size_t alignment = notes.p_align == 8 ? 8 : 4;
  const auto padded = [alignment](size_t size) { return (size + alignment - 1) & -alignment; };
  const auto* bytes = reinterpret_cast<const uint8_t*>(loaded.dlpi_addr + notes.p_vaddr);
  for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= notes.p_memsz;) {
    const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(bytes + at);
    const size_t description = padded(at + sizeof note + note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
        note.n_descsz <= sizeof module.build_id) {
      std::memcpy(module.build_id, bytes + description, note.n_descsz);
      module.build_id_size = static_cast<uint8_t>(note.n_descsz);
    }
    at = padded(description + note.n_descsz);
  }
}

Module::Role find_role(const dl_phdr_info& loaded) {
  using Role = Module::Role;
  const DynamicSection dynamic(loaded);
  if (void* layer = dynamic.definition_of("clGetLayerInfo"))
    return is_in_recorder(layer) ? Role::recorder : Role::layer;
  if (dynamic.definition_of("clIcdGetPlatformIDsKHR")) return Role::driver;
  // Under another name, it is a library of the program's with a loader linked into it.
  for (const char* name : {"libOpenCL", "libGLES_mali", "libmali", "libPVROCL"})
    if (std::strstr(loaded.dlpi_name, name) && dynamic.definition_of("clGetPlatformIDs"))
      return Role::library;
  return dynamic.definition_of("Py_GetVersion") ? Role::python : Role::program;
}

// A plug-in that is rebuilt and loaded again, at the same address, is another module.
Module* intern_module(const dl_phdr_info& loaded) {
  Module seen{};
  for (size_t i = 0; i < loaded.dlpi_phnum; i++)
    if (loaded.dlpi_phdr[i].p_type == PT_NOTE) read_build_id(loaded, loaded.dlpi_phdr[i], seen);
  const uint64_t hash = mix(mix_text(loaded.dlpi_addr, loaded.dlpi_name),
                            hash_of(seen.build_id, seen.build_id_size).low);
  const Locked locked(modules_lock);
  Module** known = known_modules.find_or_add(hash);
  if (!known || *known) return known ? *known : nullptr;
  const size_t path_size = std::strlen(loaded.dlpi_name) + 1;
  auto* module = static_cast<Module*>(std::calloc(1, sizeof(Module) + path_size));
  if (!module) return nullptr;
  module->bias = loaded.dlpi_addr;
  module->role = find_role(loaded);
  module->path = static_cast<char*>(
      std::memcpy(reinterpret_cast<char*>(module + 1), loaded.dlpi_name, path_size));
  std::memcpy(module->build_id, seen.build_id, sizeof seen.build_id);
  module->build_id_size = seen.build_id_size;
  return *known = module;
}

// Ids count anew in a forked child. Those of its parent are the ones up to this.
uint32_t inherited_module_ids;

}  // namespace

constinit Relaxed<uint32_t> code_generation;

Module* module_at(uintptr_t address) {
  Module* found = nullptr;
  find_module([&](const dl_phdr_info& loaded) {
    if (!segment_at(loaded, address)) return false;
    found = intern_module(loaded);
    return true;
  });
  return found;
}

uint32_t module_id(Stream& stream, Module& module) {
  const Locked locked(modules_lock);
  if (module.id <= inherited_module_ids) {
    module.id = ++modules_on_record;
    char* resolved = realpath(*module.path ? module.path : os::own_executable(), nullptr);
    const char* path = resolved ? resolved : module.path;
    stream.write(slot::rare, trace::Kind::module, ticks(), {module.id - inherited_module_ids},
                 {{trace::module::path, path, std::strlen(path)},
                  {trace::module::build_id, module.build_id, module.build_id_size}});
    std::free(resolved);
  }
  return module.id - inherited_module_ids;
}

const Library* library_of(Module& module) {
  // A library in the global scope serves every module, and spares them a wait for the linker.
  static std::atomic<const Library*> global;
  const Library* library = module.known_library;
  if (library || module.role == Module::Role::recorder) return library;
  if (!(library = global) && (library = library_seen_by(module.path)) &&
      find_symbol(RTLD_NEXT, c_name(Api::clGetPlatformIDs)))
    global = library;
  module.known_library = library;
  return library;
}

const Library* library_of_caller(const void* return_address) {
  struct Latest {
    const void* caller;
    const Library* library;
    uint32_t generation;
  };
  // A driver that calls its own exports does so from few places.
  [[gnu::tls_model("initial-exec")]] static constinit thread_local Latest latest[4] = {};
  Latest& known = latest[mix(0, to_word(return_address)) % std::size(latest)];
  if (known.caller != return_address || known.generation != code_generation) {
    const int saved = errno;
    Module* module = module_at(reinterpret_cast<uintptr_t>(return_address));
    known = {return_address, module ? library_of(*module) : nullptr, code_generation};
    errno = saved;
  }
  return known.library;
}

void reset_modules_after_fork() {
  modules_lock.unlock();
  inherited_module_ids = modules_on_record;
  code_generation.add(1);
}

CLWHY_HOOK(int, dlclose, void* handle) {
  const uint64_t before = linker_counts().unloaded;
  const int result = real_dlclose(handle);
  if (linker_counts().unloaded != before) code_generation.add(1);
  return result;
}

}  // namespace clwhy::recorder
