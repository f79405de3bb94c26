// clwhy-kernel: clang in a process of its own, because it crashes beside a driver's LLVM, and
// because a source may make it hang. See kernel/protocol.hpp.

#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/raw_ostream.h>

#include <map>

#include "kernel/helper/tasks.hpp"

namespace clwhy::kernel {
namespace {

Json answer(llvm::StringRef bytes) {
  const std::map<std::string, Json (*)(const Source&, const Json&)> tasks{
      {"facts", facts_task},
      {"rewrite", rewrite_task},
      {"outline", outline_task},
      {"twin", twin_task},
  };
  try {
    const Json request = decode_message(bytes);
    const auto task = tasks.find(request.at("task").get<std::string>());
    if (task == tasks.end()) return {{"refusal", "is of another version"}};
    return task->second(request.at("source").get<Source>(), request);
  } catch (const std::exception& error) {
    return {{"refusal", std::string("failed: ") + error.what()}};
  }
}

}  // namespace
}  // namespace clwhy::kernel

int main() {  // NOLINT(bugprone-exception-escape): the tool reports a helper that aborts
  llvm::sys::ChangeStdoutToBinary();
  const auto input = llvm::MemoryBuffer::getSTDIN();
  if (!input) return 1;
  llvm::outs() << clwhy::kernel::encode_message(clwhy::kernel::answer((*input)->getBuffer()));
}
