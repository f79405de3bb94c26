// Prints a trace's records, one a line, for recording.py: kind, process, stream, time, the words,
// then each attachment as key=hex. First come the calls' names and parameters.
#include <cinttypes>
#include <cstdio>

#include "trace/reader.hpp"

namespace {

using namespace clwhy::trace;

class Printer : public Sink {
  void on_record(const Record& record) override {
    std::printf("%u %u %u %" PRId64 " ", static_cast<unsigned>(record.kind), record.process,
                record.stream, record.time_ns);
    size_t count = max_words;
    while (count > 1 && record[count - 1] == 0) count--;
    for (size_t i = 0; i < count; i++)
      std::printf(i ? ",%" PRId64 : "%" PRId64, static_cast<int64_t>(record[i]));
    for (int key = 0; key < static_cast<int>(max_parameters); key++) {
      const auto bytes = record.payload.find(key);
      if (!bytes) continue;
      std::printf(" %d=", key);
      for (const unsigned char byte : *bytes) std::printf("%02x", byte);
    }
    std::putchar('\n');
  }
};

}  // namespace

int main(int /*argc*/, char** argv) {
  for (size_t id = 0; id < api_count; id++) {
    const Signature& signature = signature_of(static_cast<Api>(id));
    std::printf("%s site", signature.name.data());
    for (size_t i = 0; i < signature.count; i++) {
      const std::string_view name = signature.parameters[i].name;
      std::printf(" %.*s", static_cast<int>(name.size()), name.data());
    }
    std::putchar('\n');
  }
  Printer printer;
  const ReadResult result = read(argv[1], printer);
  return result.gaps || result.damaged_bytes();
}
