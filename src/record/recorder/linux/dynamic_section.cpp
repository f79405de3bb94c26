#include "record/recorder/linux/dynamic_section.hpp"

#include <cstring>
#include <span>

namespace clwhy::recorder {

DynamicSection::DynamicSection(const dl_phdr_info& module) : bias_(module.dlpi_addr) {
  for (const ElfW(Phdr) & part : std::span(module.dlpi_phdr, module.dlpi_phnum))
    if (part.p_type == PT_DYNAMIC) entries_ = reinterpret_cast<ElfW(Dyn)*>(bias_ + part.p_vaddr);
}

uintptr_t DynamicSection::entry(long tag) const {
  for (const ElfW(Dyn)* at = entries_; at && at->d_tag != DT_NULL; at++)
    if (at->d_tag == tag) return at->d_un.d_val;
  return 0;
}

void* DynamicSection::definition_of(const char* name) const {
  if (const auto* words = table<uint32_t>(DT_GNU_HASH)) return search_gnu_table(words, name);
  const auto* words = table<uint32_t>(DT_HASH);
  return words ? search_old_table(words, name) : nullptr;
}

void* DynamicSection::definition_at(uint32_t index, const char* name) const {
  const ElfW(Sym)& symbol = table<ElfW(Sym)>(DT_SYMTAB)[index];
  if (symbol.st_shndx == SHN_UNDEF ||
      std::strcmp(table<char>(DT_STRTAB) + symbol.st_name, name) != 0)
    return nullptr;
  return reinterpret_cast<void*>(bias_ + symbol.st_value);
}

// Four words, a Bloom filter, the buckets, and a word for each symbol that is odd at a chain's end.
void* DynamicSection::search_gnu_table(const uint32_t* words, const char* name) const {
  const uint32_t bucket_count = words[0], first_symbol = words[1], filter_size = words[2];
  const uint32_t* buckets = words + 4 + filter_size * (sizeof(ElfW(Addr)) / sizeof *words);
  uint32_t hash = 5381;
  for (const char* at = name; *at; at++) hash = hash * 33 + *at;
  for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
    if (void* found = definition_at(index, name)) return found;
    if (buckets[bucket_count + index - first_symbol] & 1) break;
  }
  return nullptr;
}

// Few modules have only this table, so it serves just to count their symbols.
void* DynamicSection::search_old_table(const uint32_t* words, const char* name) const {
  for (uint32_t index = 1; index < words[1]; index++)
    if (void* found = definition_at(index, name)) return found;
  return nullptr;
}

}  // namespace clwhy::recorder
