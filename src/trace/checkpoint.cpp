#include "trace/checkpoint.hpp"

#include <zstd.h>

#include <algorithm>

#include "trace/fields.hpp"
#include "trace/file.hpp"

namespace clwhy::trace {

void fields(auto& io, Forgotten& it) { io(it.released, it.alive, it.alive_bytes, it.recalled); }
void fields(auto& io, ForgottenKey& it) { io(it.process, it.site, it.type); }
void fields(auto& io, Checkpoint& it) {
  Census& census = it.census;
  io(it.position.record, it.position.offset, it.position.streams, it.from_ns, it.calls, it.seen,
     census.objects, census.threads, census.launches, census.forgotten, census.made_unseen,
     census.has_gaps, census.has_lost_order, it.past);
}

namespace {

constexpr int64_t latest_time_ns = int64_t{1} << 60;

// False at the end, or at malformed bytes.
bool take_kept(Fields<true>& in, Record& record, Remark& remark, uint64_t* words) {
  if (in.bytes.empty()) return false;
  size_t count = 0, size = 0;
  in(record.number, record.kind, record.process, record.stream, record.time_ns, remark.label,
     remark.flags, count);
  std::fill_n(words, max_words, 0);
  for (size_t i = 0; i < std::min(count, max_words); i++) in(words[i]);
  in(size);
  if (in.failed || count > max_words || size > in.bytes.size()) return false;
  record.time_ns = std::clamp(record.time_ns, -latest_time_ns, latest_time_ns);
  record.words = words;
  record.payload = Payload(in.bytes.substr(0, size));
  in.bytes.remove_prefix(size);
  return true;
}

std::string packed_frame(uint16_t type, std::string body, std::string_view rest) {
  const size_t head = body.size();
  body.resize(head + ZSTD_compressBound(rest.size()));
  const size_t size =
      ZSTD_compress(body.data() + head, body.size() - head, rest.data(), rest.size(), 1);
  if (ZSTD_isError(size) || std::max(head + size, rest.size()) > max_frame_size) return "";
  body.resize(head + size);
  const FrameHeader header = frame_header(Codec::zstd, body.data(), body.size(), rest.size(), type);
  return std::string(reinterpret_cast<const char*>(&header), sizeof header) + body;
}

bool is_plausible(const Checkpoint& checkpoint) {
  return checkpoint.from_ns >= 0 && checkpoint.from_ns < latest_time_ns &&
         checkpoint.position.record < UINT64_MAX / 2 &&
         checkpoint.past.records <= checkpoint.past.bytes.size();
}

}  // namespace

void Excerpt::add(const Record& record, Remark remark) {
  size_t count = max_words, size = record.payload.bytes().size();
  while (count && !record[count - 1]) count--;
  Fields<false> out{std::move(bytes)};
  Record head = record;
  out(head.number, head.kind, head.process, head.stream, head.time_ns, remark.label, remark.flags,
      count);
  for (uint64_t word : std::span(record.words, count)) out(word);
  out(size);
  bytes = std::move(out.bytes);
  bytes += record.payload.bytes();
  records++;
}

void Excerpt::for_each(const Visit& visit) const {
  Fields<true> in{bytes};
  Record record{};
  Remark remark;
  for (uint64_t words[max_words]; take_kept(in, record, remark, words);) visit(record, remark);
}

Excerpt Excerpt::joined(std::span<const Excerpt* const> parts) {
  std::map<uint64_t, std::string_view> by_number;
  for (const Excerpt* part : parts) {
    Fields<true> in{part->bytes};
    Record record{};
    Remark remark;
    uint64_t words[max_words];
    for (std::string_view rest = in.bytes; take_kept(in, record, remark, words); rest = in.bytes)
      by_number.emplace(record.number, rest.substr(0, rest.size() - in.bytes.size()));
  }
  Excerpt all{"", by_number.size()};
  for (const auto& entry : by_number) all.bytes += entry.second;
  return all;
}

std::string frame_of(const Checkpoint& checkpoint) {
  const CheckpointHead head{checkpoint.position.record, checkpoint.from_ns, checkpoint.calls};
  return packed_frame(FrameHeader::checkpoint, {reinterpret_cast<const char*>(&head), sizeof head},
                      pack_fields(checkpoint));
}

std::string frame_of(const Beginning& beginning) {
  return packed_frame(FrameHeader::beginning, "",
                      pack_fields(beginning.checkpoint, beginning.totals));
}

std::optional<Checkpoint> checkpoint_from(std::string_view body) {
  Checkpoint read;
  if (!unpack_fields(body, read) || !is_plausible(read)) return std::nullopt;
  return read;
}

std::optional<Beginning> beginning_from(std::string_view body) {
  Beginning read;
  if (!unpack_fields(body, read.checkpoint, read.totals) || !is_plausible(read.checkpoint))
    return std::nullopt;
  return read;
}

}  // namespace clwhy::trace
