#include "kernel/helper/built_ins.hpp"

namespace clwhy::kernel {

BuiltIn kind_of_built_in(llvm::StringRef name) {
  if (name == "barrier" || name == "work_group_barrier") return BuiltIn::barrier;
  if (name.endswith("barrier")) return BuiltIn::sub_group_barrier;
  if (name.startswith("work_group_") || name == "wait_group_events") return BuiltIn::group_function;
  if (name.endswith("mem_fence") || name == "atomic_work_item_fence") return BuiltIn::fence;
  if (name.startswith("vload")) return BuiltIn::vector_load;
  if (name.startswith("vstore")) return BuiltIn::vector_store;
  if (is_one_of(name, {"async_work_group_copy", "async_work_group_strided_copy"}))
    return BuiltIn::async_copy;
  if (name.startswith("read_image")) return BuiltIn::image_read;
  if (name.startswith("write_image")) return BuiltIn::image_write;
  if (name.startswith("atomic_") || name.startswith("atom_") || name.startswith("__sync_"))
    return BuiltIn::atomic;
  if (is_one_of(name, {"fract", "frexp", "lgamma_r", "modf", "remquo", "sincos"}))
    return BuiltIn::second_result;
  if (name.startswith("get_") || name.startswith("to_") || name == "prefetch")
    return BuiltIn::no_access;
  return name == "printf" ? BuiltIn::print : BuiltIn::other;
}

std::vector<Kernel::Feature> features_of_built_in(llvm::StringRef name) {
  const BuiltIn kind = kind_of_built_in(name);
  if (kind == BuiltIn::barrier || kind == BuiltIn::sub_group_barrier) return {Kernel::barriers};
  if (kind == BuiltIn::print) return {Kernel::prints};
  if (name == "get_global_id") return {Kernel::global_id};
  if (name == "get_global_linear_id") return {Kernel::global_id, Kernel::global_size};
  if (name.startswith("get_global_")) return {Kernel::global_size};
  if (name == "get_group_id" || name == "get_num_groups") return {Kernel::group_ids};
  if (name.startswith("get_") && (name.contains("_local_") || name.contains("_sub_group")))
    return {Kernel::local_ids};
  if (kind == BuiltIn::group_function || name.contains("work_group_") ||
      name.contains("sub_group_"))
    return {Kernel::collectives};
  return {};
}

Touch touch_by_built_in(llvm::StringRef name, unsigned index, bool is_const) {
  if (kind_of_built_in(name) == BuiltIn::atomic) {
    if (index > 0) return Touch::read_and_write;  // the expected value of a compare-and-exchange
    return name == "atomic_init"            ? Touch::write
           : name.startswith("atomic_load") ? Touch::read
                                            : Touch::atomic;
  }
  if (kind_of_built_in(name) == BuiltIn::no_access) return Touch::nothing;
  if (name.endswith("_pipe"))
    return name.contains("read") == (index == 0) ? Touch::read : Touch::write;
  return is_const ? Touch::read : Touch::write;
}

}  // namespace clwhy::kernel
