// What the tool and its helper say to each other: one request on the helper's standard input, and
// one reply on its standard output. Both are CBOR, because a source need not be valid UTF-8.
//
// A request has "task", "source" and what the task adds. A reply that has "refusal" has no more.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "kernel/facts.hpp"
#include "kernel/outline.hpp"
#include "kernel/rewrite.hpp"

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

// Defined out of line, since they take long to compile.
void to_json(Json& json, const Device& it);
void from_json(const Json& json, Device& it);
void to_json(Json& json, const Source& it);
void from_json(const Json& json, Source& it);
void to_json(Json& json, const Type& it);
void from_json(const Json& json, Type& it);
void to_json(Json& json, const Facts& it);
void from_json(const Json& json, Facts& it);
void to_json(Json& json, const Range& it);
void from_json(const Json& json, Range& it);
void to_json(Json& json, const RewriteStep& it);
void from_json(const Json& json, RewriteStep& it);
void to_json(Json& json, const RewriteRequest& it);
void from_json(const Json& json, RewriteRequest& it);
void to_json(Json& json, const Rewritten& it);
void from_json(const Json& json, Rewritten& it);
void to_json(Json& json, const TwinRequest& it);
void from_json(const Json& json, TwinRequest& it);
void to_json(Json& json, const Twin& it);
void from_json(const Json& json, Twin& it);
void to_json(Json& json, const OutlineRequest& it);
void from_json(const Json& json, OutlineRequest& it);
void to_json(Json& json, const OutlineReply& it);
void from_json(const Json& json, OutlineReply& it);
// A source that is not UTF-8 becomes an array of bytes. Reading throws for what cannot be used.
void to_json(Json& json, const Tuned& tuned);
void from_json(const Json& json, Tuned& tuned);

std::string encode_message(const Json& message);
// Throws a Json::exception for bytes that are no message.
Json decode_message(std::string_view bytes);
// Gives a discarded value for them.
Json try_decode_message(std::string_view bytes);

}  // namespace clwhy::kernel
