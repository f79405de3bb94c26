#include "kernel/protocol.hpp"

#include <algorithm>

// NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE without `inline`, for the types that the header declares.
#define CLWHY_SHARED_FIELDS(Name, ...)                                         \
  void to_json(Json& nlohmann_json_j, const Name& nlohmann_json_t) {           \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))   \
  }                                                                            \
  void from_json(const Json& nlohmann_json_j, Name& nlohmann_json_t) {         \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_FROM, __VA_ARGS__)) \
  }

namespace clwhy::kernel {

CLWHY_SHARED_FIELDS(Device, version, c_version, extensions, features, address_bits, images)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Header, path, contents)
CLWHY_SHARED_FIELDS(Source, text, options, directory, headers, device)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Field, name, offset, type)
CLWHY_SHARED_FIELDS(Type, kind, name, number, size, alignment, fields)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Position, unit, header, line, column)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LineDirective, from, file, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Use, when, where)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Roles, as_bits, as_number, as_factor, pixels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Parameter, kind, name, type, is_constant, readable, writable,
                                   position, reads, writes, atomics, reads_first, roles)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Kernel, position, has_signature, parameters, features, macros,
                                   doubt)
CLWHY_SHARED_FIELDS(Facts, kernels, headers, line_directives, failure)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Formula, kind, a, b, c, figure, bits, is_signed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inequality, low, high, gap, outer)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Claim, id, condition, offset, length, argument, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Indexes, formulas, conditions, claims, fully_claimed)

CLWHY_SHARED_FIELDS(Range, dimensions, global, offset, local)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Launch::Argument, value, memory, begin, size, pointer)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Launch, range, arguments)
NLOHMANN_JSON_SERIALIZE_ENUM(Condition::Kind,
                             {{Condition::Kind::unknown, "unknown"},
                              {Condition::Kind::separate, "separate"},
                              {Condition::Kind::same_memory, "same-memory"},
                              {Condition::Kind::argument_is, "argument-is"},
                              {Condition::Kind::bytes_at_most, "bytes-at-most"},
                              {Condition::Kind::dimensions, "dimensions"},
                              {Condition::Kind::offset_is, "offset-is"},
                              {Condition::Kind::global_is, "global-is"},
                              {Condition::Kind::global_multiple, "global-multiple"},
                              {Condition::Kind::global_at_most, "global-at-most"},
                              {Condition::Kind::local_is, "local-is"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Condition, kind, of, value, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchChange, divisor, guarded, order, local)

CLWHY_SHARED_FIELDS(RewriteStep, rewrite, dimension, factor)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RewriteOffer, rewrite, dimension, factors, role, title, obstacle)
CLWHY_SHARED_FIELDS(RewriteRequest, kernel, launches, is_for_cpu, may_round, plan)
CLWHY_SHARED_FIELDS(Rewritten, obstacle, offers, text, options, plan, steps, conditions, change,
                    needs_local)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variant, checks, aliased, shadow_in_global, group, proved)
CLWHY_SHARED_FIELDS(TwinRequest, kernel, variant, lanes, macros, linked)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TwinPlace, unit, file, line, column, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TwinObject, name, element_type, place, space, argument, size,
                                   element_bytes, shift, is_read, is_written, is_atomic, is_opaque,
                                   is_tracked)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TwinSite, place, expression, touch, bytes, figure, mark, flags,
                                   barriers, related, proof, stores_lanes, order)
CLWHY_SHARED_FIELDS(Twin, obstacle, assumed, text, parameters, objects, sites, indexes, gaps,
                    local_words, follows_addresses, flags, expects_nan, expects_infinity,
                    has_sub_group_barrier)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outline::Region, kind, parent, scope, line, column,
                                   indexes_private)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outline::Work, region, line, operations, is_removable)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outline::Access, region, line, column, expression, touch, space,
                                   bytes, object, kept_in, has_address, is_removable, uses_result)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outline::Object, name, argument, size, row_bytes, granule,
                                   sample_shift)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outline::Promotion, region, line, column, cause, is_function)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outline, lines, regions, work, accesses, objects, promotions,
                                   gaps, sees_groups, has_barriers, has_linear_ids, groups_interact,
                                   has_vectors)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WhatIf, kind, subjects, figure)
CLWHY_SHARED_FIELDS(OutlineRequest, kernel, macros, linked, argument_sizes, global, local,
                    is_for_cpu, what_if)
CLWHY_SHARED_FIELDS(OutlineReply, obstacle, assumed, text, outline)

void to_json(Json& json, const Tuned& tuned) {
  const Json text = tuned.source;
  const bool is_text =
      Json::parse(text.dump(-1, ' ', false, Json::error_handler_t::ignore)) == text;
  json = {{"version", tuned.version},
          {"kernel", tuned.kernel},
          {"device", tuned.device},
          {"original", tuned.original},
          {"source",
           is_text ? text : Json(std::vector<uint8_t>(tuned.source.begin(), tuned.source.end()))},
          {"options", tuned.options},
          {"conditions", tuned.conditions},
          {"change", tuned.change},
          {"ranges", tuned.ranges},
          {"local_scale", tuned.local_scale}};
}

void from_json(const Json& json, Tuned& tuned) {
  if (json.at("version") != Tuned::current_version)
    throw std::runtime_error("it is from another version of clwhy");
  json.at("kernel").get_to(tuned.kernel);
  json.at("device").get_to(tuned.device);
  json.at("original").get_to(tuned.original);
  if (const Json& source = json.at("source"); source.is_array())
    for (const Json& byte : source) tuned.source += byte.get<char>();
  else
    source.get_to(tuned.source);
  json.at("options").get_to(tuned.options);
  json.at("conditions").get_to(tuned.conditions);
  json.at("change").get_to(tuned.change);
  json.at("ranges").get_to(tuned.ranges);
  json.at("local_scale").get_to(tuned.local_scale);
  const LaunchChange& change = tuned.change;
  if (!std::ranges::is_permutation(change.order, LaunchChange().order) ||
      !std::ranges::min(change.divisor) || (change.local && !std::ranges::min(*change.local)) ||
      std::max(std::ranges::max(change.divisor),
               std::ranges::max(change.local.value_or(Extent{}))) > INT32_MAX ||
      std::ranges::any_of(tuned.ranges, [](const Range& it) { return it.dimensions > 3; }))
    throw std::runtime_error("its launch is not valid");
}

std::string encode_message(const Json& message) {
  std::string bytes;
  Json::to_cbor(message, bytes);
  return bytes;
}

Json decode_message(std::string_view bytes) { return Json::from_cbor(bytes); }

Json try_decode_message(std::string_view bytes) { return Json::from_cbor(bytes, true, false); }

}  // namespace clwhy::kernel
