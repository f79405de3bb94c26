// The OpenCL C around the user's code, in element-wise kernels and reductions. The generator fills
// in each @FIELD.
#pragma once

#include <string_view>

namespace clwhy::detail {

// Fusing a multiplication with an addition changes results, and compilers do it in some variants
// only.
inline constexpr std::string_view generated_prologue = R"(#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#pragma OPENCL FP_CONTRACT OFF
#line 1 "preamble"
@PREAMBLE
)";

inline constexpr std::string_view element_function = R"(#line 1 "parameters"
void clwhy_element(@PARAMETERS, const size_t i) {
#line 1 "body"
@BODY
;}
#line 1 "generated"
)";

inline constexpr std::string_view elementwise_head =
    "__kernel void @NAME(@PARAMETERS, const @INDEX clwhy_first, const @INDEX clwhy_end, "
    "const @INDEX clwhy_span) {\n";

// For a launch exactly as asked.
inline constexpr std::string_view plain_elements =
    "  clwhy_element(@ARGUMENTS, get_global_id(0));\n}\n";

inline constexpr std::string_view vector_function = R"(#ifdef CLWHY_WIDTH
@SUPPORT
@ACCESS
#define CLWHY_STORE_WHERE(type, p, value, mask)                           \
  if (all(mask)) {                                                        \
    CLWHY_STORE(type, p, value);                                          \
  } else if (any(mask)) {                                                 \
    type clwhy_values[CLWHY_WIDTH];                                       \
    int clwhy_wanted[CLWHY_WIDTH];                                        \
    CLWHY_V(vstore)(value, 0, clwhy_values);                              \
    CLWHY_V(vstore)(mask, 0, clwhy_wanted);                               \
    for (int clwhy_lane = 0; clwhy_lane < CLWHY_WIDTH; ++clwhy_lane)      \
      if (clwhy_wanted[clwhy_lane]) p[i + clwhy_lane] = clwhy_values[clwhy_lane]; \
  }
// The build fails if a literal has another type than the vector code gives it.
typedef char clwhy_check[sizeof(0.5) == @LITERAL_SIZE ? 1 : -1];
#define CLWHY_LANES_2 0, 1
#define CLWHY_LANES_4 CLWHY_LANES_2, 2, 3
#define CLWHY_LANES_8 CLWHY_LANES_4, 4, 5, 6, 7
#define CLWHY_LANES_16 CLWHY_LANES_8, 8, 9, 10, 11, 12, 13, 14, 15
@VECTOR_RESULT clwhy_vector(@PARAMETERS, const size_t i@VECTOR_TOTAL) {
@VECTOR}
#endif
)";

inline constexpr std::string_view chosen_elements = R"(#ifdef CLWHY_LOOP
  size_t i = clwhy_first + get_global_id(0) * clwhy_span;
  const size_t clwhy_stop = i + clwhy_span < clwhy_end ? i + clwhy_span : clwhy_end;
#ifdef CLWHY_WIDTH
  for (; i + CLWHY_WIDTH <= clwhy_stop; i += CLWHY_WIDTH) clwhy_vector(@ARGUMENTS, i);
#endif
  for (; i < clwhy_stop; ++i) clwhy_element(@ARGUMENTS, i);
#elif defined(CLWHY_WIDTH)
  size_t i = clwhy_first + get_global_id(0) * CLWHY_WIDTH;
  if (i + CLWHY_WIDTH <= clwhy_end) {
    clwhy_vector(@ARGUMENTS, i);
  } else {
    for (; i < clwhy_end; ++i) clwhy_element(@ARGUMENTS, i);
  }
#else
  const size_t i = clwhy_first + get_global_id(0);
  if (@WHOLE_GROUP) {
    clwhy_element(@ARGUMENTS, i);
  } else if (i < clwhy_end) {
    clwhy_element(@ARGUMENTS, i);
  }
#endif
}
)";

// A CPU loads unaligned vectors at full speed. A GPU must be told that they are aligned.
inline constexpr std::string_view unaligned_access =
    R"(#if defined(__clang__) && !defined(__SPIR__)
// PoCL cuts a vload or vstore into pieces of 16 bytes.
#define CLWHY_LOOSE(type) typedef CLWHY_V(type) __attribute__((aligned(1))) clwhy_loose
#define CLWHY_LOAD(type, clwhy_space, p) ({ CLWHY_LOOSE(type); *(clwhy_space const clwhy_loose*)(p + i); })
#define CLWHY_STORE(type, p, value) { CLWHY_LOOSE(type); *(__global clwhy_loose*)(p + i) = value; }
#else
#define CLWHY_LOAD(type, clwhy_space, p) CLWHY_V(vload)(0, p + i)
#define CLWHY_STORE(type, p, value) CLWHY_V(vstore)(value, 0, p + i)
#endif)";
inline constexpr std::string_view aligned_access =
    R"(#define CLWHY_LOAD(type, clwhy_space, p) (*(clwhy_space const CLWHY_V(type)*)(p + i))
#define CLWHY_STORE(type, p, value) (*(__global CLWHY_V(type)*)(p + i) = value))";

// The same for all of a group, so that a CPU's compiler can drop the bounds check from its loop.
inline constexpr std::string_view whole_group_test =
    "clwhy_first + (get_group_id(0) + 1) * get_local_size(0) <= clwhy_end";

// A map that returns nothing for an element leaves it out.
inline constexpr std::string_view fold_functions = R"(#line 1 "generated"
typedef char Result_must_be_as_large_as_the_host_type[sizeof(@RESULT) == @RESULT_BYTES ? 1 : -1];
@RESULT clwhy_identity(void) {
#line 1 "identity"
@IDENTITY
;}
@RESULT clwhy_combine(@RESULT a, @RESULT b) {
#line 1 "combine"
@COMBINE
;}
#line 1 "parameters"
@RESULT clwhy_element(@PARAMETERS, const size_t i) {
#line 1 "map"
@BODY
; return clwhy_identity(); }
#line 1 "generated"
)";

// Each work-item keeps a total for each of @LANES neighbouring elements, with or without vectors,
// so that both builds combine in one order. A CPU's group is one work-item, which takes a stretch
// of the elements, and reads both halves at once to keep more loads in flight. A GPU's work-items
// take turns.
inline constexpr std::string_view fold_kernels = R"(#if @GROUP > 1
#define CLWHY_ROOM __local @RESULT clwhy_room[@GROUP];
#define CLWHY_DELIVER                                                                  \
  const uint clwhy_me = get_local_id(0);                                               \
  clwhy_room[clwhy_me] = clwhy_total;                                                  \
  for (uint clwhy_half = get_local_size(0) / 2; clwhy_half > 0; clwhy_half /= 2) {     \
    barrier(CLK_LOCAL_MEM_FENCE);                                                      \
    if (clwhy_me < clwhy_half) {                                                       \
      clwhy_total = clwhy_combine(clwhy_total, clwhy_room[clwhy_me + clwhy_half]);     \
      clwhy_room[clwhy_me] = clwhy_total;                                              \
    }                                                                                  \
  }                                                                                    \
  if (clwhy_me == 0) clwhy_results[clwhy_at + get_group_id(0)] = clwhy_total;
#else
#define CLWHY_ROOM
#define CLWHY_DELIVER clwhy_results[clwhy_at + get_global_id(0)] = clwhy_total;
#endif
__kernel void @NAME(@PARAMETERS, const @INDEX clwhy_first, const @INDEX clwhy_end,
    const @INDEX clwhy_span, __global @RESULT* clwhy_results, const @INDEX clwhy_at) {
  CLWHY_ROOM
#if @STRETCHES
#define CLWHY_STREAMS 2
  size_t i = clwhy_first + get_global_id(0) * clwhy_span;
  const size_t clwhy_stop = i + clwhy_span < clwhy_end ? i + clwhy_span : clwhy_end;
  const size_t clwhy_apart = (clwhy_stop - i) / (2 * @LANES) * @LANES;
  const size_t clwhy_last = i + clwhy_apart, clwhy_step = @LANES;
#else
#define CLWHY_STREAMS 1
  size_t i = clwhy_first + get_global_id(0) * @LANES;
  const size_t clwhy_stop = clwhy_end, clwhy_apart = 0;
  const size_t clwhy_last = clwhy_end, clwhy_step = get_global_size(0) * @LANES;
#endif
#define CLWHY_EACH_VECTOR                           \
  for (; i + @LANES <= clwhy_last; i += clwhy_step) \
    for (size_t clwhy_s = 0, clwhy_i = i; clwhy_s < CLWHY_STREAMS; ++clwhy_s, clwhy_i += clwhy_apart)
  @RESULT clwhy_lanes[@LANES];
#ifdef CLWHY_WIDTH
  CLWHY_V(@RESULT) clwhy_totals = (CLWHY_V(@RESULT))(clwhy_identity());
  CLWHY_EACH_VECTOR clwhy_totals = clwhy_vector(@ARGUMENTS, clwhy_i, clwhy_totals);
  CLWHY_V(vstore)(clwhy_totals, 0, clwhy_lanes);
#else
  for (int clwhy_k = 0; clwhy_k < @LANES; ++clwhy_k) clwhy_lanes[clwhy_k] = clwhy_identity();
  CLWHY_EACH_VECTOR for (int clwhy_k = 0; clwhy_k < @LANES; ++clwhy_k)
    clwhy_lanes[clwhy_k] = clwhy_combine(clwhy_lanes[clwhy_k], clwhy_element(@ARGUMENTS, clwhy_i + clwhy_k));
#endif
  @RESULT clwhy_total = clwhy_lanes[0];
  for (int clwhy_k = 1; clwhy_k < @LANES; ++clwhy_k)
    clwhy_total = clwhy_combine(clwhy_total, clwhy_lanes[clwhy_k]);
  for (i += clwhy_apart; i < clwhy_stop; ++i)
    clwhy_total = clwhy_combine(clwhy_total, clwhy_element(@ARGUMENTS, i));
  CLWHY_DELIVER
}
__kernel void @FINISH(__global const @RESULT* clwhy_partials, const @INDEX clwhy_count,
    __global @RESULT* clwhy_results, const @INDEX clwhy_at) {
  CLWHY_ROOM
  @RESULT clwhy_total = clwhy_identity();
  for (size_t i = get_local_id(0); i < clwhy_count; i += get_local_size(0))
    clwhy_total = clwhy_combine(clwhy_total, clwhy_partials[i]);
  CLWHY_DELIVER
}
)";

}  // namespace clwhy::detail
