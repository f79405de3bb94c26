// What elfutils needs of a Unix, for reading images that are already in memory. Whatever it would
// do with a file fails.
#pragma once

#define _SEARCH_PRIVATE  // for node_t
#include <errno.h>
#include <malloc.h>
#include <search.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HAVE_ERROR_H 1
#define HAVE_STDATOMIC_H 1
#define HAVE_GCC_STRUCT 1
#define HAVE_DECL_MEMPCPY 1

#define LITTLE_ENDIAN 1234
#define BIG_ENDIAN 4321
#define BYTE_ORDER LITTLE_ENDIAN
#define bswap_16 __builtin_bswap16
#define bswap_32 __builtin_bswap32
#define bswap_64 __builtin_bswap64
#define be64toh bswap_64
#define htobe64 bswap_64

#define dgettext(domain, text) (text)
#define error(...) abort()
#define sysconf(page_size) 4096
#define realpath(...) NULL
#define pread(...) (errno = ENOSYS, -1)
#define pwrite(...) (errno = ENOSYS, -1)
#define fcntl(...) (errno = EBADF, -1)
#define MAP_FAILED ((void*)-1)
#define mmap(...) MAP_FAILED
#define munmap(...) 0

#define ARMAG "!<arch>\n"
#define SARMAG 8
#define ARFMAG "`\n"
struct ar_hdr {
  char ar_name[16], ar_date[12], ar_uid[6], ar_gid[6], ar_mode[8], ar_size[10], ar_fmag[2];
};

// Nothing here unwinds, so there is never such a cache.
struct Dwarf_CFI_s;
static inline void __libdw_destroy_frame_cache(struct Dwarf_CFI_s* cache) {}

static inline char* stpcpy(char* to, const char* from) { return strcpy(to, from) + strlen(from); }

static inline void* memrchr(const void* bytes, int wanted, size_t size) {
  while (size--)
    if (((const char*)bytes)[size] == (char)wanted) return (char*)bytes + size;
  return NULL;
}

static inline void tdestroy(void* root, void (*free_key)(void*)) {
  for (node_t *node = root, *next; node; node = next) {
    tdestroy(node->llink, free_key);
    next = node->rlink;
    free_key(node->key);
    free(node);
  }
}

#include <eu-config.h>
