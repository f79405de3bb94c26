// An Oclgrind plugin that runs a sample of a launch's work-groups, and counts what they do.
#include <oclgrind/Context.h>
#include <oclgrind/KernelInvocation.h>
#include <oclgrind/Memory.h>
#include <oclgrind/Plugin.h>
#include <oclgrind/WorkGroup.h>

#include <algorithm>
#include <unordered_map>

#include "oclgrind/operations.hpp"
#include "oclgrind/sample.hpp"

namespace clwhy::counting {
namespace {

using oclgrind::KernelInvocation;
using oclgrind::Memory;
using oclgrind::Size3;
using oclgrind::WorkGroup;
using oclgrind::WorkItem;

constexpr uint64_t most_groups = 2048, least_groups = 5, enough_instructions = 1'500'000;

// Oclgrind runs every work-group, or else only the first and the last, and keeps its list private.
// An explicit instantiation may name a private member.
std::vector<Size3>& pending_groups(const KernelInvocation& launch);
template <std::vector<Size3> KernelInvocation::*member>
struct PendingGroups {
  friend std::vector<Size3>& pending_groups(const KernelInvocation& launch) {
    return const_cast<KernelInvocation&>(launch).*member;
  }
};
template struct PendingGroups<&KernelInvocation::m_workGroups>;

Counts* destination = nullptr;

class Counter final : public oclgrind::Plugin {
 public:
  using Plugin::Plugin;

  bool isThreadSafe() const override { return false; }

  void kernelBegin(const KernelInvocation* launch) override {
    launch_ = launch;
    const Size3 shape = launch->getNumGroups();
    const uint64_t groups = shape.x * shape.y * shape.z;
    sample_ = Sample(groups);
    order_ = sampling_order(groups, most_groups);
    finished_ = instructions_ = 0;
    pending_groups(*launch).clear();
    for (const uint64_t index : order_) pending_groups(*launch).emplace_back(index, shape);
  }

  void instructionExecuted(const WorkItem*, const llvm::Instruction* instruction,
                           const oclgrind::TypedValue&) override {
    const auto [entry, is_new] = known_.try_emplace(instruction);
    if (is_new) entry->second = work_of(*instruction);
    sample_.count(entry->second);
    instructions_++;
  }

  void workGroupComplete(const WorkGroup*) override {
    sample_.finish_group(order_[finished_++]);
    Counts counts = sample_.estimate();
    counts.errors = destination->errors;
    counts.by_item = launch_->getLocalSize() == Size3(1, 1, 1);
    *destination = counts;
    if (finished_ >= least_groups && instructions_ >= enough_instructions)
      pending_groups(*launch_).clear();
  }

  void log(oclgrind::MessageType type, const char*) override {
    destination->errors += type == oclgrind::ERROR;
  }

  void memoryLoad(const Memory* memory, const WorkItem*, size_t address, size_t size) override {
    access(*memory, false, address, size);
  }
  void memoryLoad(const Memory* memory, const WorkGroup*, size_t address, size_t size) override {
    access(*memory, false, address, size);
  }
  void memoryStore(const Memory* memory, const WorkItem*, size_t address, size_t size,
                   const uint8_t*) override {
    access(*memory, true, address, size);
  }
  void memoryStore(const Memory* memory, const WorkGroup*, size_t address, size_t size,
                   const uint8_t*) override {
    access(*memory, true, address, size);
  }
  void memoryAtomicLoad(const Memory* memory, const WorkItem*, oclgrind::AtomicOp, size_t address,
                        size_t size) override {
    access(*memory, false, address, size);
  }
  void memoryAtomicStore(const Memory* memory, const WorkItem*, oclgrind::AtomicOp, size_t address,
                         size_t size) override {
    access(*memory, true, address, size);
  }

 private:
  void access(const Memory& memory, bool writes, size_t address, size_t size) {
    if (memory.getAddressSpace() == oclgrind::AddrSpaceGlobal &&
        memory.isAddressValid(address, size))
      sample_.access(memory.extractBuffer(address), writes, memory.extractOffset(address), size);
  }

  const KernelInvocation* launch_ = nullptr;
  Sample sample_;
  std::vector<uint64_t> order_;
  uint64_t finished_ = 0, instructions_ = 0;
  std::unordered_map<const llvm::Instruction*, Work> known_;
};

std::unique_ptr<Counter> counter;  // `clwhy tune` makes one context

}  // namespace
}  // namespace clwhy::counting

extern "C" {

void clwhy_count_into(clwhy::counting::Counts* counts) { clwhy::counting::destination = counts; }

void initializePlugins(oclgrind::Context* context) {
  using namespace clwhy::counting;
  if (!destination || counter) return;
  counter = std::make_unique<Counter>(context);
  context->registerPlugin(counter.get());
}

void releasePlugins(oclgrind::Context* context) {
  context->unregisterPlugin(clwhy::counting::counter.get());
  clwhy::counting::counter.reset();
}
}
