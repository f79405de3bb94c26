// What the tool and its helper say to each other: one request on the helper's standard input, and
// one reply on its standard output. Both are CBOR, because a source need not be valid UTF-8.
//
// A request has "task", "source" and what the task adds. A reply that has "refusal" has no more.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "kernel/facts.hpp"
#include "kernel/source.hpp"

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) {
    out = value ? json(*value) : json();
  }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional<T>(in.get<T>());
  }
};

namespace clwhy::kernel {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Device, version, c_version, extensions, features, address_bits,
                                   images)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Header, path, contents)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Source, text, options, directory, headers, device)

inline void to_json(Json&, const Type&);
inline void from_json(const Json&, Type&);
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Field, name, offset, type)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Type, kind, name, number, size, alignment, fields)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Position, unit, header, line, column)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LineDirective, from, file, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Use, when, where)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Roles, as_bits, as_number, as_factor, pixels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Parameter, kind, name, type, is_constant, readable, writable,
                                   position, reads, writes, atomics, reads_first, roles)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Kernel, position, has_signature, parameters, features, macros,
                                   doubt)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Facts, kernels, headers, line_directives, failure)

inline std::string encode_message(const Json& message) {
  std::string bytes;
  Json::to_cbor(message, bytes);
  return bytes;
}

}  // namespace clwhy::kernel
