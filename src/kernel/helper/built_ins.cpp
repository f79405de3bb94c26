#include "kernel/helper/built_ins.hpp"

namespace clwhy::kernel {

std::vector<Kernel::Feature> features_of_built_in(llvm::StringRef name) {
  if (name.endswith("barrier")) return {Kernel::barriers};
  if (name == "printf") return {Kernel::prints};
  if (name == "get_global_id") return {Kernel::global_id};
  if (name == "get_global_linear_id") return {Kernel::global_id, Kernel::global_size};
  if (name.startswith("get_global_")) return {Kernel::global_size};
  if (name == "get_group_id" || name == "get_num_groups") return {Kernel::group_ids};
  if (name.startswith("get_") && (name.contains("_local_") || name.contains("_sub_group")))
    return {Kernel::local_ids};
  if (name.contains("work_group_") || name.contains("sub_group_") || name == "wait_group_events")
    return {Kernel::collectives};
  return {};
}

Touch touch_by_built_in(llvm::StringRef name, unsigned index, bool is_const) {
  if (name.startswith("atomic_") || name.startswith("atom_") || name.startswith("__sync_")) {
    if (index > 0) return Touch::read_and_write;  // the expected value of a compare-and-exchange
    return name == "atomic_init"            ? Touch::write
           : name.startswith("atomic_load") ? Touch::read
                                            : Touch::atomic;
  }
  if (name.startswith("get_") || name.startswith("to_") || name == "prefetch")
    return Touch::nothing;
  if (name.endswith("_pipe"))
    return name.contains("read") == (index == 0) ? Touch::read : Touch::write;
  return is_const ? Touch::read : Touch::write;
}

}  // namespace clwhy::kernel
