// The executable and shared libraries that frames lie in.
#pragma once

#include <cstdint>

#include "record/recorder/entry/library.hpp"
#include "record/recorder/support/spin_lock.hpp"
#include "record/recorder/transport/stream.hpp"

namespace clwhy::recorder {

// Lasts as long as the process, even if the module is unloaded.
struct Module {
  // `library` is a libOpenCL: a loader, or a driver that does without one.
  enum class Role : uint8_t { program, recorder, layer, library, driver, python };

  uintptr_t bias;
  char* path;  // as the dynamic linker has it: empty for the main program
  uint8_t build_id[32];
  uint8_t build_id_size;
  uint32_t id;  // in the trace; 0 until it is on record
  Role role;
  std::atomic<const Library*> known_library;
};

// Null for generated code.
Module* module_at(uintptr_t address);

inline bool has_role(const Module* module, Module::Role role) {
  return module && module->role == role;
}

// Puts the module on record if it is not.
uint32_t module_id(Stream& stream, Module& module);

// Where the module's calls to exported functions would go without the recorder.
const Library* library_of(Module& module);
const Library* library_of_caller(const void* return_address);

// Changes when a remembered address may have come to mean other code, or its ids are void.
extern Relaxed<uint32_t> code_generation;

void reset_modules_after_fork();

}  // namespace clwhy::recorder
