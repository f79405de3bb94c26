#include "report/html/pack.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <protozero/varint.hpp>
#include <stdexcept>

#include "text/words.hpp"

namespace clwhy::report {
namespace {

void append_sized(std::string& out, std::string_view bytes) {
  protozero::write_varint(std::back_inserter(out), bytes.size());
  out += bytes;
}

void append_column(std::string& out, std::string_view name, uint64_t count,
                   std::string_view values) {
  append_sized(out, name);
  protozero::write_varint(std::back_inserter(out), count);
  append_sized(out, values);
}

std::string deflated(const std::string& bytes) {
  uLongf size = compressBound(bytes.size());
  std::string out(size, '\0');
  // Times are mostly noise, on which higher levels only take longer.
  if (compress2(reinterpret_cast<Bytef*>(out.data()), &size,
                reinterpret_cast<const Bytef*>(bytes.data()), bytes.size(), 4) != Z_OK)
    throw std::runtime_error("there is not enough memory to compress the page");
  out.resize(size);
  return out;
}

// Unpadded, which browsers accept.
std::string in_base64(const std::string& bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string out;
  uint32_t bits = 0, held = 0;
  for (const unsigned char byte : bytes) {
    bits = bits << 8 | byte;
    for (held += 8; held >= 6; held -= 6) out += digits[bits >> (held - 6) & 63];
  }
  if (held) out += digits[bits << (6 - held) & 63];
  return out;
}

}  // namespace

void PackedColumn::add(int64_t value) {
  const auto bits = static_cast<uint64_t>(value);
  protozero::write_varint(std::back_inserter(bytes_),
                          protozero::encode_zigzag64(static_cast<int64_t>(bits - last_)));
  if (steps_) last_ = bits;
  count_++;
}

PackedTable Pack::table(const TableLayout& layout) {
  std::vector<PackedColumn*> made;
  for (const std::string& column : text::split(layout.columns, ' ')) {
    const bool steps = column.starts_with('+');
    made.push_back(
        &columns_[fmt::format("{}{}.{}", steps ? "+" : "", layout.name, column.substr(steps))]);
    made.back()->steps_ = steps;
  }
  return PackedTable(std::move(made));
}

uint32_t Pack::string(std::string_view text) {
  if (const auto found = strings_.find(text); found != strings_.end()) return found->second;
  string_bytes_ += text;
  string_ends_->steps_ = true;
  string_ends_->add(static_cast<int64_t>(string_bytes_.size()));
  return strings_.emplace(text, strings_.size()).first->second;
}

std::string Pack::finish(std::string_view json) {
  std::string out;
  append_sized(out, json);
  for (const auto& [name, column] : columns_)
    append_column(out, name, column.count_, column.bytes_);
  append_column(out, "strings.bytes", 0, string_bytes_);
  return in_base64(deflated(out));
}

}  // namespace clwhy::report
