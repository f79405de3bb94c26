// The entry points' ids, and their signatures parsed into tables. Needs no library.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "trace/api_list.hpp"

namespace clwhy::trace {

enum class Api : uint16_t {
#define CLWHY_ID(name, action, signature) name,
  CLWHY_API(CLWHY_ID)
#undef CLWHY_ID
};
#define CLWHY_COUNT(name, action, signature) +1  // NOLINT(bugprone-macro-parentheses)
inline constexpr size_t api_count = 0 CLWHY_API(CLWHY_COUNT);
#undef CLWHY_COUNT

// What a call does. From `launch` on, it enqueues a command.
enum class Action : uint8_t {
  query,
  create,
  retain,
  release,
  allocate,
  free,
  build,
  set_argument,
  flush,
  wait,
  other,
  launch,
  read,
  write,
  copy,
  fill,
  map,
  unmap,
  migrate,
  marker,
  barrier,
  other_command,
};
constexpr bool enqueues(Action action) { return action >= Action::launch; }

// The handle types' values are stored in traces.
enum class Type : uint8_t {
  status,  // as a result: the call returns its error code
  platform,
  device,
  context,
  queue,
  mem,
  sampler,
  program,
  kernel,
  event,
  cmdbuf,
  integer,
  flags,
  boolean,
  pointer,
  function,
  size,
  u32,
  u64,
  bytes,
  string,
  properties,
  image_format,
  image_desc,
  blob,
  info,
  error,
  nothing,
};
constexpr bool is_handle(Type type) { return type >= Type::platform && type <= Type::cmdbuf; }

inline constexpr size_t max_parameters = 14;
inline constexpr int no_parameter = -1;

struct Parameter {
  std::string_view name;
  Type type = Type::nothing;
  bool output = false;
  int8_t counted_by = no_parameter;  // the parameter that gives an array's length
  uint8_t fixed_count = 0;           // or its literal length

  constexpr bool is_array() const { return counted_by != no_parameter || fixed_count; }
};

struct Signature {
  std::string_view name;
  Action action = Action::other;
  Type result = Type::status;
  bool open_ended = false;
  uint8_t count = 0;
  std::array<Parameter, max_parameters> parameters{};

  constexpr int find(std::string_view wanted) const {
    for (int i = 0; i < count; i++)
      if (parameters[i].name == wanted) return i;
    return no_parameter;
  }
};

namespace detail {

// Unlike substr, this cannot throw, so it needs no C++ runtime.
constexpr std::string_view slice(std::string_view text, size_t from, size_t to) {
  return {text.data() + from, (to < text.size() ? to : text.size()) - from};
}

constexpr Type parse_type(std::string_view word) {
  constexpr std::string_view words[] = {
      "status",  "platform", "device", "context", "queue", "mem",   "sampler",
      "program", "kernel",   "event",  "cmdbuf",  "int",   "flags", "bool",
      "ptr",     "fn",       "size",   "u32",     "u64",   "bytes", "str",
      "props",   "format",   "desc",   "blob",    "info",  "err",   "void"};
  size_t i = 0;
  while (words[i] != word) i++;  // a misspelt type runs off the end, which does not compile
  return static_cast<Type>(i);
}

constexpr Signature parse_signature(std::string_view name, Action action, std::string_view text) {
  Signature parsed{name, action};
  std::array<std::string_view, max_parameters> lengths{};
  for (size_t at = 0; at < text.size();) {
    const std::string_view word = slice(text, at, text.find(' ', at));
    at += word.size() + 1;
    if (word == "...") {
      parsed.open_ended = true;
    } else if (word[0] == '-') {
      parsed.result = parse_type(slice(word, 2, word.size()));
    } else {
      Parameter& parameter = parsed.parameters[parsed.count];
      const size_t colon = word.find(':'), bracket = word.find('[');
      parameter.name = slice(word, 0, colon);
      parameter.output = word[colon + 1] == '>';
      parameter.type = parse_type(slice(word, colon + 1 + parameter.output, bracket));
      if (word.back() == ']') lengths[parsed.count] = slice(word, bracket + 1, word.size() - 1);
      parsed.count++;
    }
  }
  for (size_t i = 0; i < parsed.count; i++) {
    if (lengths[i].empty()) continue;
    Parameter& parameter = parsed.parameters[i];
    parameter.counted_by = static_cast<int8_t>(parsed.find(lengths[i]));
    if (parameter.counted_by != no_parameter) continue;
    for (const char digit : lengths[i])
      parameter.fixed_count = static_cast<uint8_t>(parameter.fixed_count * 10 + digit - '0');
  }
  return parsed;
}

struct ApiText {
  std::string_view name;
  Action action;
  std::string_view signature;
};
inline constexpr ApiText api_texts[] = {
#define CLWHY_TEXT(name, action, signature) {#name, Action::action, signature},
    CLWHY_API(CLWHY_TEXT)
#undef CLWHY_TEXT
};

constexpr Signature parse_signature(size_t id) {
  return parse_signature(api_texts[id].name, api_texts[id].action, api_texts[id].signature);
}

}  // namespace detail

constexpr std::string_view name_of(Api api) {
  return detail::api_texts[static_cast<size_t>(api)].name;
}
constexpr Action action_of(Api api) { return detail::api_texts[static_cast<size_t>(api)].action; }

// False if no entry point has this name.
constexpr bool find_api(std::string_view name, Api& api) {
  for (size_t id = 0; id < api_count; id++)
    if (api = static_cast<Api>(id); name_of(api) == name) return true;
  return false;
}

constexpr bool find_api_or_alias(std::string_view name, Api& api) {
#define CLWHY_ALIAS(alias, core) \
  if (name == #alias) name = #core;
  CLWHY_ALIASES(CLWHY_ALIAS)
#undef CLWHY_ALIAS
  return find_api(name, api);
}

// For templates; only the signatures that a file names are parsed when it compiles.
template <Api api>
inline constexpr Signature signature_v = detail::parse_signature(static_cast<size_t>(api));

// For everything else.
const Signature& signature_of(Api api);

}  // namespace clwhy::trace
