#include "record/recorder/sites/site_cache.hpp"

#include "record/recorder/entry/thunks.hpp"
#include "record/recorder/sites/python.hpp"
#include "record/recorder/sites/site_table.hpp"
#include "record/recorder/support/own_work.hpp"

namespace clwhy::recorder {
namespace {

using Role = Module::Role;

// As a layer, the recorder is called by the loader, perhaps through other layers.
size_t frames_of_loader(const Stack& stack, const Target* target) {
  if (!target || !target->is_layer) return 0;
  size_t count = 0;
  for (; count + 1 < stack.depth; count++) {
    const Module* module = module_at(stack.addresses[count]);
    if (!has_role(module, Role::library) && !has_role(module, Role::layer)) break;
  }
  return count;
}

Frames frames_from(const Stack& stack, size_t first, Stream& stream) {
  Frames result{};
  for (size_t i = first; i < stack.depth; i++) {
    // A return address can lie just past its module's code.
    Module* module = module_at(stack.addresses[i] - 1);
    if (!module) break;
    if (module->role == Role::python) python::bind_interpreter();
    result.frames[result.count++] = {module_id(stream, *module), stack.addresses[i] - module->bias};
  }
  return result;
}

void note_checks(Site& site, const Stack& stack, const void* anchor) {
  for (size_t i = 1; i < stack.depth; i++) {
    const uint64_t offset = to_word(stack.homes[i]) - to_word(anchor);
    if (offset > INT32_MAX) break;  // the frames go on on another stack
    site.offsets[site.checks] = site.stack_bytes = static_cast<uint32_t>(offset);
    site.words[site.checks++] = *stack.homes[i];
  }
}

}  // namespace

uint32_t site_of_stack(Stream& stream, const Stack& stack) {
  return intern_site(stream, frames_from(stack, 0, stream));
}

Site examine_site(const Origin& origin) {
  const OwnWork work("finding a call's site");
  Stack stack = unwind_from(origin.caller);
  Site site{};
  note_checks(site, stack, origin.anchor);
  stack.depth = site.checks + 1;

  const size_t first = frames_of_loader(stack, origin.target);
  Module* caller = module_at(stack.addresses[first]);
  if (caller && !origin.target) site.library = library_of(*caller);
  // Drivers call their own exports, also on their own threads. A layer is always called by a
  // loader.
  site.from_driver =
      has_role(caller, Role::driver) || (!origin.target && has_role(caller, Role::library));
  if (!site.from_driver)
    site.id = intern_site(*current_stream(), frames_from(stack, first, *current_stream()));
  return site;
}

}  // namespace clwhy::recorder
