#include "mutate.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <random>
#include <vector>

#include "memory_file.hpp"
#include "model/commands.hpp"
#include "trace/reader.hpp"
#include "trace/writer.hpp"

namespace clwhy::fuzz {
namespace {

using trace::Kind;

constexpr size_t most_records = 6000;

struct LooseRecord {
  Kind kind;
  uint32_t process, stream;
  uint64_t pause;  // since the record before
  std::array<uint64_t, trace::max_words> words;
  std::vector<std::pair<uint8_t, std::string>> attachments;
};
using LooseRecords = std::vector<LooseRecord>;

struct Unpacker : trace::Sink {
  void on_record(const trace::Record& record) override {
    if (records.size() == most_records) return;
    const int64_t pause = records.empty() ? 1 : std::max<int64_t>(record.time_ns - latest, 1);
    latest = records.empty() ? record.time_ns : std::max(latest, record.time_ns);
    LooseRecord loose{record.kind, record.process, record.stream, static_cast<uint64_t>(pause)};
    std::copy_n(record.words, trace::max_words, loose.words.begin());
    for (uint8_t key = 0; key < trace::max_parameters; key++)
      if (const auto bytes = record.payload.find(key)) loose.attachments.emplace_back(key, *bytes);
    records.push_back(std::move(loose));
  }
  LooseRecords records;
  int64_t latest = 0;
};

LooseRecords unpack(std::string_view bytes) {
  Unpacker unpacker;
  try {
    trace::read(MemoryFile(bytes).path(), unpacker);
  } catch (const trace::Unreadable&) {
    return {};
  }
  return std::move(unpacker.records);
}

constexpr uint64_t first_tick = 1'000'000'000;

std::string mark_bytes(uint64_t ticks) {
  uint8_t mark[trace::max_mark_size];
  return {mark, trace::put_mark(mark, {ticks, ticks})};
}

// One batch, with a segment for each stream.
std::string pack(const LooseRecords& records) {
  std::map<uint32_t, std::pair<uint32_t, trace::ChunkBuilder>> streams;
  uint64_t now = first_tick;
  for (const LooseRecord& record : records) {
    std::vector<trace::Attachment> attachments;
    attachments.reserve(record.attachments.size());
    for (const auto& [key, bytes] : record.attachments) attachments.push_back({key, bytes});
    auto& [process, chunk] = streams[record.stream];
    process = record.process;
    chunk.add(record.kind, now += record.pause, record.words, attachments);
  }
  std::string batch = mark_bytes(now + 1);
  for (const auto& [id, stream] : streams) {
    const std::string_view bytes = stream.second.bytes();
    uint8_t head[trace::max_segment_head];
    batch.append(head, trace::put_segment_head(head, {stream.first, id, 0, 0, bytes.size()}));
    batch += bytes;
  }
  return batch;
}

std::string sealed(const std::string& batch) {
  std::string file(trace::file_header_bytes());
  for (const std::string& body : {mark_bytes(first_tick), batch}) {
    const auto header = frame_header(trace::Codec::none, body.data(), body.size(), body.size());
    file.append(reinterpret_cast<const char*>(&header), sizeof header) += body;
  }
  return file;
}

class Mutator {
 public:
  Mutator(std::string_view trace, uint32_t seed) : records(unpack(trace)), random_(seed) {}

  uint64_t below(uint64_t bound) { return bound ? random_() % bound : 0; }

  void change_bytes(std::string& bytes) {
    // What means something to a terminal, a page, a spreadsheet, C or the scanners of source.
    constexpr std::string_view pieces[] = {"\x1b[2J",
                                           "\r",
                                           "\n",
                                           "\xff",
                                           "\xc2\x9b",
                                           "</script>",
                                           "=1+",
                                           "\"",
                                           "\\",
                                           "%s{}",
                                           "/*",
                                           "*/",
                                           "//",
                                           "(",
                                           ")",
                                           "{",
                                           "}",
                                           "[",
                                           ",",
                                           ";",
                                           "*",
                                           "#if ",
                                           "\n#else\n",
                                           "\n#endif\n",
                                           "kernel ",
                                           "global ",
                                           "printf(",
                                           "-D A=A ",
                                           "\n#define A(x) A(x) x##x\n",
                                           "A(",
                                           ":1:1: error: ",
                                           "99999999999999999999"};
    const size_t at = below(bytes.size() + 1), size = 1 + below(below(2) ? 4 : bytes.size());
    switch (below(5)) {
      case 0: bytes.erase(at, size); break;
      case 1: bytes.insert(below(bytes.size()), bytes.substr(at, size)); break;
      case 2: bytes.replace(at, 1, 1, static_cast<char>(below(256))); break;
      default: bytes.insert(at, pieces[below(std::size(pieces))]);
    }
  }

  void change_a_record() {
    const size_t at = below(records.size());
    LooseRecord& record = records[at];
    const size_t length = std::min<size_t>(1 + below(below(4) ? 4 : 40), records.size() - at);
    const auto first = records.begin() + static_cast<ptrdiff_t>(at),
               last = first + static_cast<ptrdiff_t>(length);
    switch (below(16)) {
      case 0: records.erase(first, last); break;
      case 1: insert({first, last}, below(records.size())); break;
      case 2: repeat({first, last}, at); break;
      case 3: std::rotate(first, first + 1, last); break;
      case 4:
        record.pause = 1 + (below(4) ? below(200'000'000) : random_() >> (4 + below(40)));
        break;
      case 5: move_to_stream(at, length); break;
      case 6: record.kind = any_kind(); break;
      case 7: change_everywhere(record); break;
      case 8:
      case 9:
      case 10: change_attachment(record); break;
      default: change_word(record);
    }
  }

  // Sums of times come near their limits only if many times grow at once, and overlap.
  void slow_down() {
    if (!below(4)) repeat(LooseRecords(records), records.size());
    if (!below(4))
      std::erase_if(records, [&](const LooseRecord& record) {
        return record.kind == Kind::call_return && !below(4);
      });
    uint64_t length = 0;
    for (const LooseRecord& record : records) length += record.pause;
    const uint64_t wanted_bits = 51 + below(7),
                   host = wanted_bits - std::min<uint64_t>(std::bit_width(length), wanted_bits),
                   other = host + (below(2) ? 0 : below(20));
    for (LooseRecord& record : records) {
      record.pause <<= host;
      const auto grow = [&](std::initializer_list<size_t> words, uint64_t most) {
        for (const size_t word : words)
          record.words[word] = static_cast<uint64_t>(std::min(
              std::ldexp(record.words[word], static_cast<int>(other)), static_cast<double>(most)));
      };
      if (record.kind == Kind::stamps) {
        using namespace trace::stamps;
        record.words[queued] <<= host;
        grow({to_submit, to_start}, model::Stamps::longest / 2 - 1);
        grow({to_end}, model::Stamps::longest - 1);
      } else if (record.kind == Kind::evidence) {
        using namespace trace::evidence;
        grow({span_ns, cpu_ns, run_queue_ns, process_user_ns, process_system_ns}, INT64_MAX);
      } else if (record.kind == Kind::own_work) {
        grow({trace::own_work::duration_ns}, INT64_MAX);
      }
    }
  }

  void insert(const LooseRecords& more, size_t at) {
    if (records.size() + more.size() <= most_records)
      records.insert(records.begin() + static_cast<ptrdiff_t>(at), more.begin(), more.end());
  }

  LooseRecords records;

 private:
  LooseRecord& any_record() { return records[below(records.size())]; }

  Kind any_kind() {
    if (below(2)) return trace::kind_of(static_cast<trace::Api>(below(trace::api_count + 1)));
    return static_cast<Kind>(1 + below(static_cast<uint64_t>(Kind::content)));
  }

  // Handles, tickets and hashes only match if they are taken from another record.
  uint64_t other_number(uint64_t old) {
    constexpr uint64_t first_query_name = 0x1000, query_names = 0x320;
    switch (below(9)) {
      case 0: return 0;
      case 1: return below(5);
      case 2: return 0 - below(73);  // the error codes
      case 3: return (uint64_t{1} << below(64)) - below(2);
      case 4: return old + below(9) - 4;
      case 5: return old ^ uint64_t { 1 } << below(64);
      case 6: return first_query_name + below(query_names);
      default: return any_record().words[below(4)];
    }
  }

  size_t word_in_use(const LooseRecord& record) {
    size_t used = record.words.size() - 1;
    while (used > 4 && !record.words[used - 1]) used--;
    return below(used + 1);
  }

  void change_word(LooseRecord& record) {
    uint64_t& word = record.words[word_in_use(record)];
    word = other_number(word);
  }

  // A rule may need the same oddity in every launch.
  void change_everywhere(const LooseRecord& like) {
    const size_t word = word_in_use(like);
    const uint64_t value = other_number(like.words[word]);
    for (LooseRecord& record : records)
      if (record.kind == like.kind) record.words[word] = value;
  }

  void change_attachment(LooseRecord& record) {
    auto& attachments = record.attachments;
    if (attachments.empty() || !below(16))
      attachments.emplace_back(below(trace::max_parameters), std::string(8 * below(4), '\1'));
    std::string& bytes = attachments[below(attachments.size())].second;
    const bool was_whole_blob =
        record.kind == Kind::blob && record.words[trace::blob::size] == bytes.size();
    if (!below(8)) {
      attachments.pop_back();
    } else if (!bytes.empty() && bytes.size() % 8 == 0 && below(4)) {
      const size_t entry = below(bytes.size() / 8);
      const uint64_t value = other_number(trace::List(bytes)[entry]);
      bytes.replace(8 * entry, 8, trace::list_bytes({&value, 1}));
    } else {
      for (uint64_t left = 1 + below(4); left; left--) change_bytes(bytes);
      if (was_whole_blob) record.words[trace::blob::size] = bytes.size();
    }
  }

  void repeat(const LooseRecords& stretch, size_t at) {
    for (uint64_t left = 1 + below(below(8) ? 4 : 60); left; left--) insert(stretch, at);
  }

  void move_to_stream(size_t at, size_t length) {
    const auto stream = static_cast<uint32_t>(below(5));
    for (LooseRecord& record : std::span(records).subspan(at, length)) {
      record.stream = stream;
      record.process = stream == 4 ? 2 : 1;
    }
  }

  std::mt19937_64 random_;
};

}  // namespace

std::string mutate(std::string_view trace, uint32_t seed) {
  Mutator mutator(trace, seed);
  const uint64_t layer = mutator.below(32);
  if (layer == 0 || mutator.records.empty()) {
    std::string file(trace);
    mutator.change_bytes(file);
    return file;
  }
  for (uint64_t left = 1 + mutator.below(8); left && !mutator.records.empty(); left--)
    mutator.change_a_record();
  if (layer == 3) mutator.slow_down();
  std::string batch = pack(mutator.records);
  if (layer <= 2) mutator.change_bytes(batch);
  return sealed(batch);
}

std::string splice(std::string_view trace, std::string_view donor, uint32_t seed) {
  Mutator mutator(trace, seed);
  LooseRecords gift = unpack(donor);
  gift.erase(gift.begin(), gift.begin() + static_cast<ptrdiff_t>(mutator.below(gift.size())));
  gift.resize(std::min<size_t>(gift.size(), 1 + mutator.below(60)));
  mutator.insert(gift, mutator.below(mutator.records.size()));
  return sealed(pack(mutator.records));
}

}  // namespace clwhy::fuzz
