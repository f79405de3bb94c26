// The interface of a rewrite. Each is a file of this folder, and a line in `rewrites` below.
//
// A rewrite edits the user's text, which is then parsed again for the next one. It throws Refusal
// unless it can show that the kernel computes the same, given the conditions that it requires.
#pragma once

#include "kernel/helper/rewrite/code.hpp"
#include "kernel/rewrite.hpp"

namespace clwhy::kernel::rewrite {

// One step's view of the kernel, and what it makes of it.
class Work {
 public:
  Work(const Code& code, const Source& source, const RewriteRequest& request, Rewritten& result)
      : code(code), text(code.text), request(request), result(result), source_(source) {}

  const Range& range() const { return request.launches[0].range; }
  bool always_holds(const Condition& condition) const;  // in the recorded launches
  void require(const Condition& condition);             // refuses unless it does
  void require_no_offset(uint32_t dimension);
  void require_multiple(uint32_t dimension, uint64_t of);       // as the global size
  void require_ids_to_fit(uint32_t dimension, uint64_t times);  // into an `int`, with room to spare
  // Requires that the buffer overlaps no other argument, or none that is written if it is not.
  void require_separate(const VarDecl* buffer);
  Condition separation_of(const VarDecl* buffer) const;
  void require_same_local_size();
  // Refuses a kernel with code that its build left out, which this step would have to change too.
  void refuse_conditionals(const Stmt* within) const;

  const Parameter& facts_of(const VarDecl* parameter) const;
  // `wanted`, or that with a number if the program already has the name.
  std::string new_name(const std::string& wanted);

  const Code& code;
  const SourceText& text;
  const RewriteRequest& request;
  Rewritten& result;
  Edits edits;

 private:
  const Source& source_;
  std::set<std::string> new_names_;
};

struct Rewrite {
  const char *name, *title;
  RewriteOffer::Role role{};
  // It runs work-items in another order, so they must not depend on each other.
  bool reorders = false;
  // The factors worth a trial in this dimension, the likeliest first. Without this function, the
  // rewrite has one step.
  std::vector<uint32_t> (*factors)(const Work& work, uint32_t dimension) = nullptr;
  // Returns what it did, as an order: "swap dimensions 0 and 1".
  std::string (*apply)(Work& work, const RewriteStep& step) = nullptr;
};

extern const Rewrite global_id, single_precision, native_functions, private_variables,
    restrict_pointers, guard, vectorize, interleave, swap_dimensions, group_atomics,
    pad_local_arrays, unroll, fixed_arguments, fixed_local_size, relaxed_math;

// In the order in which a plan is carried out.
inline const Rewrite* const rewrites[] = {
    &global_id,     &single_precision, &native_functions, &private_variables, &restrict_pointers,
    &guard,         &vectorize,        &interleave,       &swap_dimensions,   &unroll,
    &group_atomics, &pad_local_arrays, &fixed_arguments,  &fixed_local_size,  &relaxed_math};

// Refuses a kernel whose work-items may see in which order they run. See independence.cpp.
void require_independent_work_items(Work& work);
// See fusing.cpp.
void refuse_sums_that_may_fuse(const Work& work);

}  // namespace clwhy::kernel::rewrite
