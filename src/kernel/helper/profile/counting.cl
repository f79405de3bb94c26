// What a counting copy calls. kernel/outline.hpp describes the buffer, `io`.
//
// Each work-item counts its regions in private memory, and adds them to the totals at its end.

#define CLWHY_INLINE __attribute__((always_inline))
// PoCL compiles a kernel with barriers slowly if it has many branches, so ours are then in calls.
#if CLWHY_HAS_BARRIERS
#define CLWHY_HOOK __attribute__((noinline))
#else
#define CLWHY_HOOK CLWHY_INLINE
#endif
#define CLWHY_APART __attribute__((noinline))

typedef struct {
  __global uint* io;
  uint item;  // from 1 in a group that is logged, and 0 in the others
  uint slot;  // CLWHY_SLOTS in a group that is not counted
  uint local_id, linear_id;
  ulong counts[CLWHY_REGIONS];
} clwhy_state;

CLWHY_INLINE uint clwhy_mix(uint x) {
  x = (x ^ x >> 16) * 0x7feb352du;
  x = (x ^ x >> 15) * 0x846ca68bu;
  return x ^ x >> 16;
}

CLWHY_INLINE int clwhy_is_chosen(uint group, uint shift) {
  return !((group ^ clwhy_mix((group >> shift) + 1)) & ((1u << shift) - 1));
}

CLWHY_HOOK int clwhy_choose(__private clwhy_state* s, uint group, uint groups, uint x, uint y, uint z) {
  __global uint* io = s->io;
  const int is_logged = io[CLWHY_LOG_CAPACITY] && clwhy_is_chosen(group, io[CLWHY_LOG_SHIFT]);
  s->item = is_logged ? 1 + (group >> io[CLWHY_LOG_SHIFT] << 16) + s->local_id : 0;
  s->slot = group == 0 || group == groups - 1               ? 0
            : clwhy_is_chosen(group, io[CLWHY_COUNT_SHIFT]) ? 1 + group % (CLWHY_SLOTS - 1)
                                                            : CLWHY_SLOTS;
  if (io[CLWHY_LOG_CAPACITY] || io[CLWHY_KEY_REGION]) s->slot = CLWHY_SLOTS;
  for (uint i = 0; i < CLWHY_REGIONS; i++) s->counts[i] = 0;
  if (group == 0 && s->local_id == 0) vstore3((uint3)(x, y, z), 0, io + CLWHY_LOCAL_SIZE);
  return is_logged || !io[CLWHY_SKIP_UNLOGGED];
}

#define CLWHY_LINEAR(id, size) ((id(2) * size(1) + id(1)) * size(0) + id(0))
#define CLWHY_FROM_OFFSET(axis) (get_global_id(axis) - get_global_offset(axis))

// False if this group is not to run.
CLWHY_INLINE int clwhy_begin(__private clwhy_state* s, __global uint* io) {
  s->io = io;
  s->local_id = CLWHY_LINEAR(get_local_id, get_local_size);
  s->linear_id = CLWHY_LINEAR(CLWHY_FROM_OFFSET, get_global_size);
  return clwhy_choose(s, CLWHY_LINEAR(get_group_id, get_num_groups),
                      get_num_groups(0) * get_num_groups(1) * get_num_groups(2), get_local_size(0),
                      get_local_size(1), get_local_size(2));
}

CLWHY_APART void clwhy_add(volatile __global uint* total, ulong count) {
  const uint low = (uint)count;
  const uint high = (uint)(count >> 32) + (atomic_add(total, low) + low < low);
  if (high) atomic_add(total + 1, high);
  if (low > total[2]) atomic_max(total + 2, low);
}

CLWHY_HOOK void clwhy_end(__private clwhy_state* s) {
  if (s->io[CLWHY_KEY_REGION])
    s->io[CLWHY_LOG / 4 + s->linear_id] = (uint)s->counts[s->io[CLWHY_KEY_REGION] - 1];
  if (s->slot < CLWHY_SLOTS)
    for (uint i = 0; i < CLWHY_REGIONS; i++)
      if (s->counts[i])
        clwhy_add(s->io + CLWHY_TOTALS / 4 + 3 * (s->slot * CLWHY_REGIONS + i), s->counts[i]);
}

// Whether an entry is kept depends on `when` alone, so work-items in step are logged together.
CLWHY_APART void clwhy_log(__global uint* io, uint item, uint region, uint probe, uint when,
                           ulong address) {
  if (clwhy_mix(when / CLWHY_WINDOW) >> 1 >= io[CLWHY_HEADER_WORDS + region] ||
      ((volatile __global uint*)io)[CLWHY_LOG_USED] > io[CLWHY_LOG_CAPACITY])
    return;
  const uint at = atomic_inc(io + CLWHY_LOG_USED);
  if (at < io[CLWHY_LOG_CAPACITY])
    ((__global uint4*)io)[CLWHY_LOG / 16 + at] =
        (uint4)(item - 1, when, (uint)address, ((uint)(address >> 32) & 0xffff) | probe << 16);
}

// The `when` of a loop's first iteration, less one.
CLWHY_INLINE uint clwhy_enter(uint when, uint loop) {
  return clwhy_mix(when + loop * 0x9e3779b9u) * CLWHY_WINDOW - 1;
}

// A call keeps its place in its caller's run of iterations.
CLWHY_INLINE uint clwhy_call(uint when, uint call) {
  return clwhy_enter(when / CLWHY_WINDOW, call) + 1 + when % CLWHY_WINDOW;
}

CLWHY_HOOK void clwhy_count(__private clwhy_state* s, uint region, uint when) {
  s->counts[region]++;
  if (s->item) clwhy_log(s->io, s->item, region, region, when, 0);
}

CLWHY_HOOK size_t clwhy_count_copy(__private clwhy_state* s, uint region, size_t elements) {
  if (s->local_id == 0) s->counts[region] += elements;
  return elements;
}

// A fixed share of all sectors is marked, each at a random place in the table.
CLWHY_INLINE void clwhy_mark(__global uint* io, uint table, uint shift, ulong address) {
  const uint sector = (uint)(address / CLWHY_SECTOR_BYTES);
  if (shift && clwhy_mix(sector) >> (32 - shift)) return;
  __global uchar* mark = (__global uchar*)io + CLWHY_TABLES + table * CLWHY_TABLE_BYTES +
                         clwhy_mix(~sector) % CLWHY_TABLE_BYTES;
  if (!*mark) *mark = 1;
}

// Bit 0 of `marks` is for the object's table of reads, and bit 1 for that of writes.
CLWHY_HOOK void clwhy_touch(__private clwhy_state* s, uint region, uint probe, uint when,
                            uint object, uint marks, uint shift, uint bytes, ulong address) {
  if (s->item) clwhy_log(s->io, s->item, region, probe, when, address);
  for (uint done = 0; done < bytes; done += CLWHY_SECTOR_BYTES) {
    if (marks & 1) clwhy_mark(s->io, 2 * object, shift, address + done);
    if (marks & 2) clwhy_mark(s->io, 2 * object + 1, shift, address + done);
  }
}

#define CLWHY_DEFINE_AT(name, space)                                                          \
  CLWHY_INLINE space char* clwhy_at_##name(__private clwhy_state* s, uint region, uint probe, \
                                           uint when, uint object, uint marks, uint shift,    \
                                           uint bytes, space char* address) {                 \
    clwhy_touch(s, region, probe, when, object, marks, shift, bytes, (size_t)address);        \
    return address;                                                                           \
  }
CLWHY_DEFINE_AT(global, __global)
CLWHY_DEFINE_AT(local, __local)
CLWHY_DEFINE_AT(constant, __constant)
CLWHY_DEFINE_AT(generic, )
