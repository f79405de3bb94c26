#include "os/memory.hpp"

#include <algorithm>
#include <cstdio>

#include "os/clock.hpp"
#include "os/windows/win32.hpp"

namespace clwhy::os {
namespace {

// A mapped file. It stays open, so that its locks last as long as the view.
struct View {
  std::atomic<const char*> pages;
  size_t size;
  int file;
  DWORD volume, index_high, index_low;
};
constinit View views[32] = {};

// Windows waits on an address within one process only. So a word has an event, which is named for
// its place in its file.
File event_of(const std::atomic<uint32_t>& word) {
  const auto address = reinterpret_cast<uintptr_t>(&word);
  char name[96];
  snprintf(name, sizeof name, "Local\\clwhy-%lx-%zx", GetCurrentProcessId(), address);
  for (const View& view : views)
    if (const size_t offset = address - reinterpret_cast<uintptr_t>(view.pages.load());
        offset < view.size)
      snprintf(name, sizeof name, "Local\\clwhy-%lx-%lx-%lx-%zx", view.volume, view.index_high,
               view.index_low, offset);
  return owned(CreateEventA(nullptr, FALSE, FALSE, name));
}

char* map_view(HANDLE file, size_t size) {
  const File section = owned(CreateFileMappingW(file, nullptr, PAGE_READWRITE, size >> 32,
                                                static_cast<DWORD>(size), nullptr));
  return section ? static_cast<char*>(MapViewOfFile(handle_of(section), FILE_MAP_WRITE, 0, 0, size))
                 : nullptr;
}

}  // namespace

void* allocate_pages(size_t size) {
  return VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void* allocate_shared_pages(size_t size) { return allocate_pages(size); }  // nothing forks

void* map_file(const File& file, size_t size) {
  BY_HANDLE_FILE_INFORMATION about{};
  GetFileInformationByHandle(handle_of(file), &about);
  char* pages = map_view(handle_of(file), size);
  if (!pages) return nullptr;
  for (View& view : views) {
    if (const char* none = nullptr; !view.pages.compare_exchange_strong(none, pages)) continue;
    HANDLE kept = nullptr;
    DuplicateHandle(GetCurrentProcess(), handle_of(file), GetCurrentProcess(), &kept, 0, FALSE,
                    DUPLICATE_SAME_ACCESS);
    view.file = owned(kept).release();
    view.volume = about.dwVolumeSerialNumber;
    view.index_high = about.nFileIndexHigh;
    view.index_low = about.nFileIndexLow;
    view.size = size;
    return pages;
  }
  UnmapViewOfFile(pages);
  errno = EMFILE;
  return nullptr;
}

void free_pages(void* pages, size_t /*size*/) {
  View* view = std::find_if(views, std::end(views), [&](View& it) { return it.pages == pages; });
  if (view == std::end(views)) return void(VirtualFree(pages, 0, MEM_RELEASE));
  const File closed(view->file);
  view->size = 0;
  view->pages = nullptr;
  UnmapViewOfFile(pages);
}

std::array<const char*, 5> folders_for_shared_memory() {
  static constinit Path folder = {};
  wchar_t wide[MAX_PATH + 1];
  const DWORD size = GetTempPathW(std::size(wide), wide);  // with a backslash at its end
  return {to_utf8({wide, size ? size - 1 : 0}, folder).data()};
}

void load_pages(const void* pages, size_t size) {
  for (size_t at = 0; at < size; at += 4096) (void)static_cast<const volatile char*>(pages)[at];
}

void keep_from_children(void* /*pages*/, size_t /*size*/, bool /*is_kept*/) {}  // they get none

// The event wakes one sleeper, which wakes the next.
void wait_for_change(const std::atomic<uint32_t>& word, uint32_t seen, uint64_t timeout_ns) {
  if (word != seen) return;
  const File event = event_of(word);
  if (!event) return sleep_ns(timeout_ns);
  if (word == seen &&
      WaitForSingleObject(handle_of(event), milliseconds_in(timeout_ns)) == WAIT_OBJECT_0 &&
      word != seen)
    SetEvent(handle_of(event));
}

void announce_change(std::atomic<uint32_t>& word) {
  word++;
  SetEvent(handle_of(event_of(word)));
}

}  // namespace clwhy::os
