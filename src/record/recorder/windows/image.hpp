// An executable or a DLL as it lies in memory: what it exports and imports.
#pragma once

#include <span>

#include "os/windows/win32.hpp"

namespace clwhy::recorder {

class Image {
 public:
  explicit Image(const void* base) : base_(static_cast<char*>(const_cast<void*>(base))) {}
  static Image holding(const void* address);
  static Image of_recorder();

  explicit operator bool() const { return base_; }
  bool operator==(const Image&) const = default;
  char* base() const { return base_; }
  char* end() const { return base_ + headers().OptionalHeader.SizeOfImage; }
  std::string_view path(os::Path& buffer) const;

  // The export table's entry: an offset from the base. Null if the image lacks the name, or
  // forwards it to another library.
  DWORD* export_slot(const char* name) const;
  void* exported(const char* name) const;

  bool imports_from(const char* library) const;
  // Shows `visit` each place that holds the address of an imported function.
  template <class Visit>
  void for_each_import(Visit visit) const {
    for (const auto* from = imports(); from && from->Name; from++)
      for (auto** slot = at<void*>(from->FirstThunk); *slot; slot++) visit(*slot);
    // The first call binds these, and it may have come before us.
    for (const auto* from =
             directory<IMAGE_DELAYLOAD_DESCRIPTOR>(IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT).data();
         from && from->DllNameRVA && from->Attributes.RvaBased; from++)
      for (auto** slot = at<void*>(from->ImportAddressTableRVA); *slot; slot++) visit(*slot);
  }

  // The signature and age of its PDB file; failing that, its time stamp, size and checksum.
  size_t copy_build_id(std::span<uint8_t, 32> id) const;

 private:
  template <class T>
  T* at(size_t offset) const {
    return reinterpret_cast<T*>(base_ + offset);
  }
  const IMAGE_NT_HEADERS64& headers() const {
    return *at<IMAGE_NT_HEADERS64>(at<IMAGE_DOS_HEADER>(0)->e_lfanew);
  }
  // A .NET library may be loaded with a 32-bit header, and has nothing of interest.
  template <class T>
  std::span<const T> directory(unsigned index) const {
    const IMAGE_OPTIONAL_HEADER64& header = headers().OptionalHeader;
    if (header.Magic != IMAGE_NT_OPTIONAL_HDR64_MAGIC || index >= header.NumberOfRvaAndSizes ||
        !header.DataDirectory[index].VirtualAddress)
      return {};
    return {at<T>(header.DataDirectory[index].VirtualAddress),
            header.DataDirectory[index].Size / sizeof(T)};
  }
  const IMAGE_IMPORT_DESCRIPTOR* imports() const {
    return directory<IMAGE_IMPORT_DESCRIPTOR>(IMAGE_DIRECTORY_ENTRY_IMPORT).data();
  }

  char* base_;
};

// The process's images, in the order of loading. Each is kept loaded while `visit` has it, and the
// first for which that gives true ends the walk.
bool find_image(bool (*visit)(Image, void* context), void* context = nullptr);

}  // namespace clwhy::recorder
