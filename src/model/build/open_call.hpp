// A call between its entry and its return, with its parameters found by role.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "model/calls.hpp"
#include "model/commands.hpp"

namespace clwhy::model::build {

// The parameter names of trace/api_list.hpp that the builder looks for.
// clang-format off
#define CLWHY_ROLES(X) \
  X(queue) X(queues) X(kernel) X(context) X(device) X(program) X(parent) X(waits) X(event) \
  X(blocking) X(flags) X(properties) X(size) X(region) X(host) X(pointer) X(pointers) X(mems) \
  X(src) X(src_offset) X(src_origin) X(src_row_pitch) X(src_slice_pitch) \
  X(dst) X(dst_offset) X(dst_origin) X(dst_row_pitch) X(dst_slice_pitch) \
  X(dims) X(offset) X(global) X(local) X(index) X(value) X(name) X(status) X(found) X(enable) \
  X(format) X(desc) X(width) X(height) X(depth) X(row_pitch) X(slice_pitch) \
  X(code) X(options) X(inputs) X(devices) X(platform) X(packet_size) X(packets) \
  X(pattern_size) X(notify) X(headers) X(header_names)
// clang-format on

enum class Role : uint8_t {
#define CLWHY_ROLE(role) role,
  CLWHY_ROLES(CLWHY_ROLE)
#undef CLWHY_ROLE
      role_count
};

struct Layout {
  Api api{};
  const trace::Signature* signature = nullptr;
  std::array<int8_t, static_cast<size_t>(Role::role_count)> roles{};
  std::vector<int8_t> handles;  // the input parameters that are handles, or arrays of them
};
const Layout& layout_of(Api api);

struct OpenCall {
  const Layout* layout = nullptr;  // null for an entry point from a newer version
  CallId id;
  std::array<uint64_t, trace::max_words> words{};
  std::string inputs;
  std::array<ObjectId, trace::max_parameters> objects;
  std::vector<std::pair<int, ObjectId>> listed;  // each entry of each array, with its parameter
  Argument argument;                             // what a set_argument call sets
  size_t first_misuse = 0;
  bool misused = false;

  Api api() const { return layout->api; }
  const trace::Signature& signature() const { return *layout->signature; }
  int index(Role role) const { return layout->roles[static_cast<size_t>(role)]; }
  bool has(Role role) const { return index(role) != trace::no_parameter; }

  // Each is zero or empty if the call has no such parameter.
  uint64_t at(int parameter) const { return words[trace::call::first_argument + parameter]; }
  uint64_t operator[](Role role) const { return has(role) ? at(index(role)) : 0; }
  ObjectId object(Role role) const { return has(role) ? objects[index(role)] : ObjectId(); }
  std::string_view text(Role role) const { return trace::Payload(inputs).text(index(role)); }
  trace::List list(Role role) const { return trace::List(text(role)); }

  template <class Visit>
  void for_each_listed(Role role, Visit visit) const {
    for (const auto& [parameter, object] : listed)
      if (parameter == index(role) && object) visit(object);
  }
};

}  // namespace clwhy::model::build
