// Prints what a trace holds, one tab-separated item a line, and checks its numbered records.
#include <cinttypes>
#include <cstdio>
#include <map>
#include <string>

#include "numbered.hpp"
#include "trace/reader.hpp"

namespace {

namespace trace = clwhy::trace;
using trace::Kind;

bool has_expected_bytes(const trace::Record& record) {
  const std::string_view payload = record.payload.text(0);
  for (size_t i = 0; i < payload.size(); i++)
    if (payload[i] != numbered::payload_byte(i)) return false;
  return record[numbered::scrambled] == numbered::scramble(record[numbered::number]) &&
         payload.size() == record[numbered::payload_size] &&
         (payload.empty() || record.payload.text(1) == "end");
}

std::string text_of(const trace::Record& record, int key) {
  return std::string(record.payload.text(key));
}

struct Digest : trace::Sink {
  struct Stream {
    uint64_t records = 0, next_number = 0;
  };
  std::map<uint32_t, Stream> streams;
  std::map<Kind, uint64_t> kinds;
  uint64_t wrong = 0, blob_bytes = 0;

  void on_record(const trace::Record& record) override {
    kinds[record.kind]++;
    if (record.kind == numbered::kind) {
      Stream& stream = streams[record.stream];
      wrong += !has_expected_bytes(record) ||
               (stream.records++ && record[numbered::number] != stream.next_number);
      stream.next_number = record[numbered::number] + 1;
    } else if (record.kind == Kind::blob) {
      blob_bytes += record.payload.text(trace::blob::bytes).size();
    } else if (record.kind == Kind::fact) {
      printf("fact\t%s\t%s\n", text_of(record, 0).c_str(), text_of(record, 1).c_str());
    } else if (record.kind == Kind::loss) {
      printf("loss\t%" PRIu64 "\t%s\n", record[0], text_of(record, 0).c_str());
    } else if (record.kind == Kind::run_end) {
      printf("end\t%" PRIu64 "\t%" PRIu64 "\n", record[0], record[1]);
    } else if (record.kind == Kind::process && record[trace::process::pid]) {
      printf("process\t%" PRIu64 "\t%" PRIu64 "\n", record[trace::process::pointer_bytes],
             record[trace::process::mid_run]);
    } else if (record.kind == Kind::symbol) {
      using namespace trace::symbol;
      printf("symbol\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%s\t%s\t%s\n", record[site],
             record[is_users], record[line], text_of(record, file).c_str(),
             text_of(record, function).c_str(), text_of(record, trace::symbol::module).c_str());
    }
  }
};

}  // namespace

int main(int, char** argv) try {
  Digest digest;
  const trace::ReadResult result = trace::read(argv[1], digest);
  for (const auto& [id, stream] : digest.streams)
    printf("stream\t%u\t%" PRIu64 "\n", id, stream.records);
  for (const auto& [kind, count] : digest.kinds)
    printf("kind\t%u\t%" PRIu64 "\n", static_cast<unsigned>(kind), count);
  printf("blob_bytes\t%" PRIu64 "\n", digest.blob_bytes);
  printf("faults\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\n", digest.wrong, result.gaps,
         result.damaged_bytes() + result.truncated());
} catch (const std::exception& error) {
  fprintf(stderr, "%s\n", error.what());
  return 1;
}
