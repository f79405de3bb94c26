// OpenCL C's built-in scalar and vector types.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

namespace clwhy::opencl {

struct NumberType {
  enum class Kind : uint8_t { signed_integer, unsigned_integer, floating };
  std::string_view scalar;  ///< "uint"
  uint32_t scalar_bytes = 0;
  Kind kind{};
  uint32_t lanes = 1;

  bool is_floating() const { return kind == Kind::floating; }
  /// Three lanes take the room of four.
  uint32_t bytes() const { return scalar_bytes * (lanes == 3 ? 4 : lanes); }
};

/// In order of conversion rank; `half` comes last, since few devices compute with it.
inline constexpr NumberType scalar_types[] = {{"char", 1, NumberType::Kind::signed_integer},
                                              {"uchar", 1, NumberType::Kind::unsigned_integer},
                                              {"short", 2, NumberType::Kind::signed_integer},
                                              {"ushort", 2, NumberType::Kind::unsigned_integer},
                                              {"int", 4, NumberType::Kind::signed_integer},
                                              {"uint", 4, NumberType::Kind::unsigned_integer},
                                              {"long", 8, NumberType::Kind::signed_integer},
                                              {"ulong", 8, NumberType::Kind::unsigned_integer},
                                              {"float", 4, NumberType::Kind::floating},
                                              {"double", 8, NumberType::Kind::floating},
                                              {"half", 2, NumberType::Kind::floating}};

/// For a name such as "float4".
inline std::optional<NumberType> number_type(std::string_view name) {
  constexpr std::pair<std::string_view, uint32_t> widths[] = {{"", 1},  {"2", 2}, {"3", 3},
                                                              {"4", 4}, {"8", 8}, {"16", 16}};
  for (const NumberType& type : scalar_types)
    for (const auto& [suffix, lanes] : widths)
      if (name.substr(0, type.scalar.size()) == type.scalar &&
          name.substr(type.scalar.size()) == suffix)
        return NumberType{type.scalar, type.scalar_bytes, type.kind, lanes};
  return std::nullopt;
}

}  // namespace clwhy::opencl
