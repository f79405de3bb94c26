// What the recorder needs to know of an entry point, worked out from its signature in
// trace/api_list.hpp and its C type when the recorder is compiled.
#pragma once

#include <utility>

#include "record/recorder/entry/functions.hpp"
#include "record/recorder/support/words.hpp"

namespace clwhy::recorder {

using trace::Action;
using trace::no_parameter;
using trace::Type;

struct Field {
  Type type;
  int8_t counted_by;
  uint8_t fixed_count;
  uint8_t element_size;  // of what it points at; 1 for void
};

struct Layout {
  uint64_t (*forward)(void* function, const uint64_t* arguments);
  Api api;
  Action action;
  Type result;
  uint8_t count;     // of recorded arguments
  uint16_t inputs;   // a bit for each argument that points at something to store on entry
  uint16_t outputs;  // and on return
  // Where the arguments with a part to play are, or no_parameter.
  int8_t error, event, blocking, notify, answer, found, size, region;
  Field fields[trace::max_parameters];
};

namespace detail {

template <class T>
constexpr uint8_t pointee_size() {
  using Pointee = std::remove_pointer_t<T>;
  if constexpr (std::is_pointer_v<T> && std::is_scalar_v<Pointee>)
    return sizeof(Pointee);
  else
    return 1;
}

template <class Function>
struct Forwarder;

template <class Result, class... Arguments>
struct Forwarder<Result(Arguments...)> {
  static constexpr uint8_t element_sizes[] = {pointee_size<Arguments>()..., 0};

  template <size_t... i>
  [[gnu::always_inline]] static uint64_t unpack(void* function,
                                                [[maybe_unused]] const uint64_t* words,
                                                std::index_sequence<i...> /*indexes*/) {
    auto* typed = reinterpret_cast<Result (*)(Arguments...)>(function);
    if constexpr (std::is_void_v<Result>) {
      typed(from_word<Arguments>(words[i])...);
      return 0;
    } else {
      return to_word(typed(from_word<Arguments>(words[i])...));
    }
  }

  static uint64_t forward(void* function, const uint64_t* words) {
    return unpack(function, words, std::index_sequence_for<Arguments...>{});
  }
};

constexpr void place_parameter(Layout& layout, const trace::Parameter& parameter, int8_t i) {
  const Type type = parameter.type;
  if (type == Type::error)
    layout.error = i;
  else if (type == Type::info)
    layout.answer = i;
  else if (type == Type::event && parameter.output)
    layout.event = i;
  else if (parameter.output)
    layout.outputs |= 1 << i;
  else if (parameter.is_array() || (type >= Type::string && type <= Type::blob))
    layout.inputs |= 1 << i;
}

template <Api api>
constexpr Layout make_layout() {
  using Typed = Forwarder<Function<api>>;
  constexpr const trace::Signature& signature = trace::signature_v<api>;
  static_assert(signature.open_ended || signature.count + 1 == sizeof Typed::element_sizes);
  const auto find = [](std::string_view name) { return static_cast<int8_t>(signature.find(name)); };
  Layout layout{.forward = Typed::forward,
                .api = api,
                .action = signature.action,
                .result = signature.result,
                .count = signature.count,
                .error = no_parameter,
                .event = no_parameter,
                .blocking = find("blocking"),
                .notify = find("notify"),
                .answer = no_parameter,
                .found = find("found"),
                .size = find("size"),
                .region = find("region")};
  for (uint8_t i = 0; i < signature.count; i++) {
    const trace::Parameter& parameter = signature.parameters[i];
    // A sub-buffer's region is declared as a pointer to void.
    const uint8_t element_size =
        parameter.type == Type::size ? sizeof(size_t) : Typed::element_sizes[i];
    layout.fields[i] = {parameter.type, parameter.counted_by, parameter.fixed_count, element_size};
    place_parameter(layout, parameter, static_cast<int8_t>(i));
  }
  return layout;
}

}  // namespace detail

template <Api api>
inline constexpr Layout layout_v = detail::make_layout<api>();

}  // namespace clwhy::recorder
