#include "record/recorder/windows/image.hpp"

#include <psapi.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" char __ImageBase[];

namespace clwhy::recorder {

Image Image::holding(const void* address) {
  void* base = nullptr;
  return Image(RtlPcToFileHeader(const_cast<void*>(address), &base));
}

Image Image::of_recorder() { return Image(__ImageBase); }

std::string_view Image::path(os::Path& buffer) const {
  wchar_t wide[1024];
  return os::to_utf8(
      {wide, GetModuleFileNameW(reinterpret_cast<HMODULE>(base_), wide, std::size(wide))}, buffer);
}

DWORD* Image::export_slot(const char* name) const {
  const std::span<const char> bytes = directory<char>(IMAGE_DIRECTORY_ENTRY_EXPORT);
  if (bytes.empty()) return nullptr;
  const auto& table = *reinterpret_cast<const IMAGE_EXPORT_DIRECTORY*>(bytes.data());
  const DWORD *names = at<DWORD>(table.AddressOfNames), *end = names + table.NumberOfNames;
  const DWORD* found = std::partition_point(
      names, end, [&](DWORD other) { return std::strcmp(at<char>(other), name) < 0; });
  if (found == end || std::strcmp(at<char>(*found), name) != 0) return nullptr;
  DWORD* slot =
      at<DWORD>(table.AddressOfFunctions) + at<WORD>(table.AddressOfNameOrdinals)[found - names];
  const bool is_forwarded = static_cast<size_t>(at<char>(*slot) - bytes.data()) < bytes.size();
  return is_forwarded ? nullptr : slot;
}

void* Image::exported(const char* name) const {
  const DWORD* slot = export_slot(name);
  return slot ? at<char>(*slot) : nullptr;
}

bool Image::imports_from(const char* library) const {
  for (const auto* from = imports(); from && from->Name; from++)
    if (_stricmp(at<char>(from->Name), library) == 0) return true;
  return false;
}

size_t Image::copy_build_id(std::span<uint8_t, 32> id) const {
  constexpr std::string_view pdb_record = "RSDS";
  constexpr size_t signature_and_age = 20;
  for (const auto& entry : directory<IMAGE_DEBUG_DIRECTORY>(IMAGE_DIRECTORY_ENTRY_DEBUG)) {
    const std::string_view record(at<char>(entry.AddressOfRawData), entry.SizeOfData);
    if (entry.Type == IMAGE_DEBUG_TYPE_CODEVIEW && entry.AddressOfRawData &&
        record.size() >= pdb_record.size() + signature_and_age && record.starts_with(pdb_record)) {
      std::memcpy(id.data(), record.data() + pdb_record.size(), signature_and_age);
      return signature_and_age;
    }
  }
  const DWORD words[] = {headers().FileHeader.TimeDateStamp, headers().OptionalHeader.SizeOfImage,
                         headers().OptionalHeader.CheckSum};
  std::memcpy(id.data(), words, sizeof words);
  return sizeof words;
}

bool find_image(bool (*visit)(Image, void*), void* context) {
  constexpr size_t most_images = 4096;
  auto* modules = static_cast<HMODULE*>(std::malloc(most_images * sizeof(HMODULE)));
  DWORD bytes = 0;
  if (modules)
    K32EnumProcessModules(GetCurrentProcess(), modules, most_images * sizeof(HMODULE), &bytes);
  bool is_found = false;
  for (size_t i = 0; !is_found && i < std::min(bytes / sizeof(HMODULE), most_images); i++) {
    HMODULE held = nullptr;
    if (!GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                            reinterpret_cast<const wchar_t*>(modules[i]), &held))
      continue;
    is_found = visit(Image(held), context);
    FreeLibrary(held);
  }
  std::free(modules);
  return is_found;
}

}  // namespace clwhy::recorder
