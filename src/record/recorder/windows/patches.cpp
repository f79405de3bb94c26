#include "record/recorder/windows/patches.hpp"

#include <algorithm>
#include <cstring>

#include "record/recorder/entry/thunks.hpp"

namespace clwhy::recorder {
namespace {

struct Redirection {
  void *function, *hook;
};
// Sorted by function. A library that has any stays loaded.
constinit Redirection redirections[trace::api_count * thunks_per_function + 8] = {};
constinit size_t redirection_count = 0;

Redirection* place_for(const void* function) {
  return std::partition_point(redirections, redirections + redirection_count,
                              [&](const Redirection& it) { return it.function < function; });
}

template <class T>
bool overwrite(T& slot, T value) {
  MEMORY_BASIC_INFORMATION page{};
  VirtualQuery(&slot, &page, sizeof page);
  constexpr DWORD runs =
      PAGE_EXECUTE | PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY;
  DWORD before = 0;
  if (!VirtualProtect(&slot, sizeof slot,
                      page.Protect & runs ? PAGE_EXECUTE_READWRITE : PAGE_READWRITE, &before))
    return false;
  __atomic_store_n(&slot, value, __ATOMIC_RELEASE);
  return VirtualProtect(&slot, sizeof slot, before, &before);
}

// An export is a 32-bit offset from its library, so it needs a jump that lies just above.
struct alignas(16) Jump {
  uint8_t code[8] = {0xff, 0x25, 2, 0, 0, 0, 0xcc, 0xcc};  // jmp *target
  void* target;
};
constexpr size_t jumps_size = trace::api_count * sizeof(Jump);

Jump* allocate_jumps(Image library) {
  constexpr uintptr_t granule = 1 << 16, reach = INT32_MAX - granule;
  const auto rounded_up = [](uintptr_t address) { return (address + granule - 1) & -granule; };
  const auto base = reinterpret_cast<uintptr_t>(library.base());
  MEMORY_BASIC_INFORMATION region{};
  for (uintptr_t at = rounded_up(reinterpret_cast<uintptr_t>(library.end()));
       at - base < reach && VirtualQuery(reinterpret_cast<void*>(at), &region, sizeof region);
       at = rounded_up(at + region.RegionSize))
    if (void* pages = region.State == MEM_FREE
                          ? VirtualAlloc(reinterpret_cast<void*>(at), jumps_size,
                                         MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE)
                          : nullptr)
      return static_cast<Jump*>(pages);
  return nullptr;
}

// A loader that is linked into the program starts up outside any call, and asks each driver for
// just these.
bool is_loaders_question(Api api) {
  return api == Api::clGetExtensionFunctionAddress || api == Api::clGetPlatformInfo;
}

}  // namespace

void redirect(void* function, void* hook) {
  if (!function || redirection_count == std::size(redirections)) return;
  Redirection* place = place_for(function);
  std::copy_backward(place, redirections + redirection_count, redirections + redirection_count + 1);
  *place = {function, hook};
  redirection_count++;
}

void patch_imports(Image image) {
  if (image == Image::of_recorder()) return;
  image.for_each_import([](void*& slot) {
    const Redirection* found = place_for(slot);
    if (found != redirections + redirection_count && found->function == slot)
      overwrite(slot, found->hook);
  });
}

bool patch_opencl_library(Image image, bool is_driver) {
  Library table{};
  for (size_t i = 0; i < trace::api_count; i++)
    table.functions[i] = image.exported(c_name(static_cast<Api>(i)));
  const Library* library = intern_library(table);
  Jump* jumps = library ? allocate_jumps(image) : nullptr;
  if (!jumps) return false;
  for (size_t i = 0; i < trace::api_count; i++) {
    const auto api = static_cast<Api>(i);
    void* function = is_driver && is_loaders_question(api) ? nullptr : table.find(api);
    jumps[i] = {.target = wrap_function(api, function, library)};
  }
  if (DWORD before = 0; !VirtualProtect(jumps, jumps_size, PAGE_EXECUTE_READ, &before))
    return false;
  bool is_whole = true;
  for (size_t i = 0; i < trace::api_count; i++) {
    if (!jumps[i].target) continue;
    const auto offset = static_cast<DWORD>(reinterpret_cast<char*>(&jumps[i]) - image.base());
    is_whole &= jumps[i].target != table.functions[i] &&
                overwrite(*image.export_slot(c_name(static_cast<Api>(i))), offset);
    redirect(table.functions[i], &jumps[i]);
  }
  return is_whole;
}

}  // namespace clwhy::recorder
