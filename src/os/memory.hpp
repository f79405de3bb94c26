// Pages of memory, and waiting on a word that processes share. Needs libc alone.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "os/file.hpp"

namespace clwhy::os {

// These give null on failure. Fresh pages are zero, and cost nothing until they are touched.
void* allocate_pages(size_t size);
void* allocate_shared_pages(size_t size);  // forked children share them
void* map_file(const File& file, size_t size);
void free_pages(void* pages, size_t size);

// For files that are only there to be mapped. In order of preference; some may be null.
std::array<const char*, 5> folders_for_shared_memory();

void load_pages(const void* pages, size_t size);  // now, so that no later use has to wait
// Whether a forked child lacks them.
void keep_from_children(void* pages, size_t size, bool is_kept = true);

// Sleeps while `word` is `seen`, or until the time runs out.
void wait_for_change(const std::atomic<uint32_t>& word, uint32_t seen, uint64_t timeout_ns);
// Counts `word` up and wakes its sleepers. Safe in a signal handler.
void announce_change(std::atomic<uint32_t>& word);

}  // namespace clwhy::os
