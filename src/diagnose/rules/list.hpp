// The one list of rules. To add a rule, write its file in a family's folder and name it here.
//
// RULE(name) is a `const Rule` that the file defines. SEARCH(name) is a function that looks for it,
// of the type `Search` in the family's header. A family's searches run in the order given.
#pragma once

// clang-format off

// The first search that explains a call ends the inquiry. A thread that is off its core, or behind
// a lock, also sees device work end meanwhile, so those two go early where they account for the
// whole call, and late where they only may.
#define CLWHY_STALL_RULES(RULE, SEARCH)                               \
  RULE(waits_for_earlier_work) SEARCH(find_waits_for_earlier_work)    \
  RULE(inline_execution)       SEARCH(find_inline_execution)          \
                               SEARCH(find_wholly_descheduled)        \
                               SEARCH(find_plain_contention)          \
  RULE(printf_launch)          SEARCH(find_printf_launch)             \
  RULE(private_memory_growth)  SEARCH(find_private_memory_growth)     \
  RULE(first_use_migration)    SEARCH(find_first_use_migration)       \
  RULE(pageable_transfer)      SEARCH(find_pageable_transfer)         \
  RULE(queue_full)             SEARCH(find_queue_full)                \
  RULE(implicit_sync)          SEARCH(find_implicit_sync)             \
  RULE(descheduled)            SEARCH(find_descheduled)               \
  RULE(thread_contention)      SEARCH(find_thread_contention)         \
  RULE(unexplained_stall)      SEARCH(find_unexplained_stall)

// An idle device comes last, since the others' findings say what else a gap went on.
#define CLWHY_LATE_RULES(RULE, SEARCH)                                \
  RULE(launch_compile)         SEARCH(find_launch_compiles)           \
  RULE(first_touch)            SEARCH(find_first_touches)             \
  RULE(awkward_work_size)      SEARCH(find_awkward_work_sizes)        \
  RULE(low_parallelism)        SEARCH(find_low_parallelism)           \
  RULE(missing_flush)          SEARCH(find_missing_flushes)           \
  RULE(device_idle)            SEARCH(find_idle_devices)

#define CLWHY_WASTE_RULES(RULE, SEARCH)                               \
  RULE(sync_per_launch)        SEARCH(find_syncs_per_launch)          \
  RULE(buffer_churn)           SEARCH(find_buffer_churn)              \
  RULE(repeated_build)         SEARCH(find_repeated_builds)           \
  RULE(slow_build)             SEARCH(find_slow_builds)               \
  RULE(small_transfers)        SEARCH(find_small_transfers)           \
  RULE(redundant_transfer)     SEARCH(find_redundant_transfers)

#define CLWHY_TIMING_RULES(RULE, SEARCH)                              \
  RULE(partial_timing)         SEARCH(find_partial_timings)           \
  RULE(cold_timing)            SEARCH(find_cold_timings)              \
  RULE(profiling_unavailable)  SEARCH(find_unavailable_profiling)     \
  RULE(bad_timestamps)         SEARCH(find_bad_timestamps)

// A call gets one explanation, from the first search that claims it.
#define CLWHY_WRONG_RULES(RULE, SEARCH)                               \
  RULE(released_object)        SEARCH(find_released_objects)          \
                               SEARCH(find_consequences)              \
  RULE(no_device)              SEARCH(find_missing_devices)           \
  RULE(invalid_wait_list)      SEARCH(find_invalid_wait_lists)        \
                               SEARCH(find_invalid_handles)           \
  RULE(unset_argument)         SEARCH(find_unset_arguments)           \
  RULE(invalid_work_size)      SEARCH(find_invalid_work_sizes)        \
  RULE(build_failed)           SEARCH(find_failed_builds)             \
  RULE(host_overrun)           SEARCH(find_host_overruns)             \
  RULE(call_failed)            SEARCH(find_failed_calls)              \
                               SEARCH(find_accepted_mistakes)         \
                               SEARCH(find_early_frees)               \
  RULE(shared_kernel)          SEARCH(find_shared_kernels)            \
  RULE(race)                   SEARCH(find_races)                     \
  RULE(host_memory_race)                                              \
                               SEARCH(find_uses_while_mapped)         \
  RULE(unflushed_dependency)   SEARCH(find_unflushed_dependencies)    \
  RULE(argument_mismatch)      SEARCH(find_mismatched_arguments)      \
  RULE(read_only_write)        SEARCH(find_read_only_writes)          \
  RULE(never_written)          SEARCH(find_unwritten_inputs)          \
  RULE(never_waited)           SEARCH(find_unwaited_reads)            \
  RULE(hang)                   SEARCH(find_hangs)                     \
  RULE(crash)                  SEARCH(find_crash)                     \
  RULE(leak)                   SEARCH(find_leaks)

#define CLWHY_KERNEL_RULES(RULE, SEARCH)                              \
  RULE(barrier_divergence)     SEARCH(find_divergent_barriers)        \
  RULE(out_of_bounds)          SEARCH(find_out_of_bounds)             \
  RULE(misaligned_access)      SEARCH(find_misaligned_accesses)       \
  RULE(work_item_race)         SEARCH(find_work_item_races)           \
  RULE(uninitialized_read)     SEARCH(find_uninitialized_reads)       \
  RULE(nan_origin)             SEARCH(find_nan_origins)               \
  RULE(early_host_access)      SEARCH(find_early_host_accesses)

// clang-format on

// A family's header declares its list; its family.cpp makes the arrays `rules` and `searches`.
#define CLWHY_DECLARE_RULES(LIST) LIST(CLWHY_RULE_DECLARATION, CLWHY_SEARCH_DECLARATION)
#define CLWHY_GATHER_RULES(LIST)                                        \
  constexpr const Rule* rules[] = {LIST(CLWHY_ADDRESS, CLWHY_NOTHING)}; \
  constexpr Search* searches[] = {LIST(CLWHY_NOTHING, CLWHY_ADDRESS)};

#define CLWHY_RULE_DECLARATION(name) extern const Rule name;
#define CLWHY_SEARCH_DECLARATION(name) Search name;
#define CLWHY_ADDRESS(name) &(name),
#define CLWHY_NOTHING(name)
