// dwelf_elf_gnu_build_id() shares a file with code for libdwfl, which is not built and never asks.
#pragma once

typedef struct {
  int e_type;
} Dwfl_Module;
#define NO_VADDR ((GElf_Addr)-1)
#define DWFL_E_NOERROR 0
#define __libdwfl_relocate_value(...) 1
#define __libdwfl_seterrno(error)
