// The recorder as a layer of the ICD loader, which sees the calls that get past a preload.
#include "record/recorder/entry/thunks.hpp"
// clang-format off
#include <CL/cl_icd.h>
// clang-format on

#include <cstdlib>

#include "record/recorder/calls/answer.hpp"
#include "record/recorder/timing/watcher.hpp"

namespace clwhy::recorder {
namespace {

constexpr cl_uint layer_api_version_query = 0x4240, layer_name_query = 0x4241;
constexpr cl_uint layer_api_version = 100;
// OpenCL 3.1 added one entry after the last of 3.0.
constexpr size_t suggestion_index =
    offsetof(cl_icd_dispatch, clSetContextDestructorCallback) / sizeof(void*) + 1;
constexpr size_t dispatch_size = suggestion_index + 1;

// Where an entry point sits in a dispatch table; past its end if it has no place there.
template <class Dispatch = cl_icd_dispatch>
size_t dispatch_index(Api api) {
  if (api == Api::clGetKernelSuggestedLocalWorkSize) return suggestion_index;
#define CLWHY_INDEX(name, action, signature)   \
  if constexpr (requires { &Dispatch::name; }) \
    if (api == Api::name) return offsetof(Dispatch, name) / sizeof(void*);
  CLWHY_API(CLWHY_INDEX)
#undef CLWHY_INDEX
  return dispatch_size;
}

// The loader fills the entries that stay null with those of the layer below.
void fill_layer(void** layer, void* const* below, size_t size) {
  Library table{};
  for (size_t i = 0; i < trace::api_count; i++)
    if (const size_t at = dispatch_index(static_cast<Api>(i)); at < size)
      table.functions[i] = below[at];
  const Library* library = intern_library(table);
  for (size_t i = 0; i < trace::api_count; i++) {
    const auto api = static_cast<Api>(i);
    if (void* function = table.find(api))
      layer[dispatch_index(api)] = wrap_function(api, function, library, true);
  }
}

// Each loader in the process gets a table of its own, and may keep it for good.
struct LayerTable {
  void* entries[dispatch_size];
  LayerTable* next;
};
std::atomic<LayerTable*> layer_tables;  // or a leak checker would blame the program for them

cl_int start_layer(cl_uint entries, void* const* below, cl_uint* entries_out, void*** layer_out) {
  if (!below || !entries_out || !layer_out) return CL_INVALID_VALUE;
  auto* table = static_cast<LayerTable*>(std::calloc(1, sizeof(LayerTable)));
  if (!table) return CL_OUT_OF_HOST_MEMORY;
  table->next = layer_tables.exchange(table);
  *layer_out = table->entries;
  *entries_out = entries < dispatch_size ? entries : dispatch_size;
  fill_layer(*layer_out, below, *entries_out);
  return CL_SUCCESS;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

cl_int clGetLayerInfo(cl_uint name, size_t capacity, void* value, size_t* size_out) {
  const Answer answer{capacity, value, size_out};
  if (name == layer_api_version_query) return answer.give(&layer_api_version, sizeof(cl_uint));
  if (name == layer_name_query) return answer.give("clwhy", sizeof "clwhy");
  return CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint entries, void* const* below, cl_uint* entries_out, void*** layer_out) {
  return start_layer(entries, below, entries_out, layer_out);
}

cl_int clInitLayerWithProperties(cl_uint entries, void* const* below, cl_uint* entries_out,
                                 void*** layer_out, const cl_ulong* /*properties*/) {
  return start_layer(entries, below, entries_out, layer_out);
}

// The loader is about to unload the drivers.
cl_int clDeinitLayer() {
  stop_watcher();
  return CL_SUCCESS;
}
}
#pragma GCC visibility pop

}  // namespace clwhy::recorder
