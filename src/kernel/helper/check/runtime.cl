// What every twin starts with. kernel/twin.hpp describes its arguments and its report, and the
// rewriter defines the macros in capitals that are not defined here.
//
// Nearly all arguments of these functions are constants, so little is left of each after inlining.

#if __OPENCL_C_VERSION__ >= 120
#define CLWHY_STATIC static
#else
#define CLWHY_STATIC
#endif
#define CLWHY_INLINE CLWHY_STATIC __attribute__((always_inline))
#define CLWHY_COLD CLWHY_STATIC __attribute__((noinline))
// Compilers take time far out of proportion to a function's size, so a large twin makes calls.
#if CLWHY_COMPACT
#define CLWHY_SHARED CLWHY_COLD
#else
#define CLWHY_SHARED CLWHY_INLINE
#endif
#define CLWHY_RARELY(condition) __builtin_expect(!!(condition), 0)
#define CLWHY_CODE(kind, object, site) ((uint)(kind) << 27 | (object) << 16 | (site))

// With a plain store, work-items that run in lockstep would not see each other's marks.
#if CLWHY_LANES && defined(cl_khr_int64_base_atomics)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define CLWHY_SWAP(word, mine, old, rival) old = rival = atom_xchg(word, mine)
#else
#define CLWHY_SWAP(word, mine, old, rival) old = *word, *word = mine, rival = *word
#endif

typedef struct {
  uint code, count, reach, other_site;
  ulong item, group, a, b, c, d;
} clwhy_entry;

typedef struct {
  uint overflowed, barriers_reached, padding[14];
  clwhy_entry entries[31];
} clwhy_report;

typedef struct {
  ulong base, size;
  uint id;
  long shadow;
  __global uchar* written;
} clwhy_object;

// Bounds faults wait here for the end of the kernel, which keeps calls out of its loops.
typedef struct {
  uint code;
  ulong offset, base;
  long farthest;  // offset, at the same site
} clwhy_fault;

typedef struct {
  uint spins;
  clwhy_fault bad_load, bad_store;
  __global clwhy_report* report;
  __global ulong* global_shadow;
  CLWHY_SHADOW ulong* local_shadow;
  __global const ulong* allocations;
  uint allocation_count, is_strict;
  ulong item, group;
  uint local_item, local_items;  // without gaps, for work that a group shares
  uint who, first, items;        // as shadow words have them
  uint epoch, now;               // barriers passed; `now` equals no epoch once that has run out
  uint barriers_reached, stores;
  ulong stored;  // a filter for the shadow words of its first stores since the last barrier
  ulong unwritten[CLWHY_LOCAL_READS + 1];  // the code and offset of a first such read, by object
  uint returned_garbage, origin;
  ulong4 origin_values;
  uint votes[CLWHY_VOTES + 1];
  clwhy_object returned;
  CLWHY_OBJECTS
} clwhy_state;

#define CLWHY_S __private clwhy_state* s
#define CLWHY_O __private const clwhy_object* o

// ---- Reports

// The first work-item to raise a code describes it. Returns its entry.
CLWHY_COLD uint clwhy_write_entry(__global clwhy_report* report, uint code, uint other_site,
                                  ulong item, ulong group, ulong a, ulong b, ulong c, ulong d) {
  for (uint tries = 0, at = code % 31; tries < 31; tries++, at = (at + 1) % 31) {
    __global volatile clwhy_entry* entry = report->entries + at;
    uint found = entry->code;
    if (!found) found = atomic_cmpxchg(&entry->code, 0, code);
    if (!found) {
      entry->other_site = other_site;
      entry->item = item, entry->group = group;
      entry->a = a, entry->b = b, entry->c = c, entry->d = d;
    }
    if (!found || found == code) return at;
  }
  report->overflowed = 1;
  return 31;
}

// After a load that was suppressed, a work-item's values are not the program's.
CLWHY_SHARED void clwhy_raise(CLWHY_S, uint code, uint other_site, ulong a, ulong b, ulong c,
                              ulong d) {
  if (!s->bad_load.code)
    clwhy_write_entry(s->report, code, other_site, s->item, s->group, a, b, c, d);
}

CLWHY_COLD void clwhy_count_fault(__global clwhy_report* report, uint code, ulong item, ulong group,
                                  ulong offset, ulong base, long farthest) {
  uint at = clwhy_write_entry(report, code, 0, item, group, offset, base, 0, 0);
  if (at == 31) return;
  atomic_inc(&report->entries[at].count);
  atomic_max(&report->entries[at].reach, convert_uint_sat(farthest));
}

// ---- A work-item's life

CLWHY_INLINE void clwhy_begin(CLWHY_S, __global clwhy_report* report, __global ulong* global_shadow,
                              CLWHY_SHADOW ulong* local_shadow, __global const ulong* allocations,
                              ulong4 launch) {
#if __OPENCL_C_VERSION__ >= 200
  uint x = get_enqueued_local_size(0), y = get_enqueued_local_size(1),
       z = get_enqueued_local_size(2);
#else
  uint x = get_local_size(0), y = get_local_size(1), z = get_local_size(2);
#endif
  uint place = get_local_id(0) + x * (get_local_id(1) + y * get_local_id(2));
  ulong group =
      get_group_id(0) + get_num_groups(0) * (get_group_id(1) + get_num_groups(1) * get_group_id(2));
  s->report = report;
  s->global_shadow = global_shadow;
  s->local_shadow = local_shadow + (CLWHY_SHADOW_IN_GLOBAL ? group * launch.y : 0);
  s->allocations = allocations;
  s->allocation_count = launch.z;
  s->is_strict = launch.w;
  s->items = x * y * z;
  s->item = group * s->items + place;
  s->group = x | (ulong)y << 21 | (ulong)z << 42;
  s->local_items = get_local_size(0) * get_local_size(1) * get_local_size(2);
  s->local_item =
      get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
  // Ids start again in a launch with too many, which can only hide a race.
  s->first = (uint)launch.x << 26 | min((uint)(s->item - place) & 0x3ffffff, 0x4000000 - s->items);
  s->who = s->first + place;
}

CLWHY_INLINE void clwhy_clear_shadow(CLWHY_S, uint words) {
  for (uint at = s->local_item; at < words; at += s->local_items) s->local_shadow[at] = 0;
}

CLWHY_INLINE void clwhy_pass_barrier(CLWHY_S, uint bit) {
  s->epoch = min(s->epoch + 1, 16383u);
  s->now = s->epoch < 16383u ? s->epoch : ~0u;
  s->barriers_reached |= bit;
  s->stores = 0, s->stored = 0;
}

CLWHY_INLINE void clwhy_end(CLWHY_S) {
  if (CLWHY_RARELY(s->bad_load.code))
    clwhy_count_fault(s->report, s->bad_load.code, s->item, s->group, s->bad_load.offset,
                      s->bad_load.base, s->bad_load.farthest);
  if (CLWHY_RARELY(s->bad_store.code))
    clwhy_count_fault(s->report, s->bad_store.code, s->item, s->group, s->bad_store.offset,
                      s->bad_store.base, s->bad_store.farthest);
#pragma unroll
  for (int at = 0; at < CLWHY_LOCAL_READS; at++)
    if (CLWHY_RARELY(s->unwritten[at]))
      clwhy_raise(s, s->unwritten[at] >> 32, 0, (uint)s->unwritten[at], 0, 0, 0);
  if (CLWHY_RACES && CLWHY_RARELY(s->now == ~0u))
    clwhy_raise(s, CLWHY_CODE(CLWHY_MANY_BARRIERS, 0, 0), 0, 0, 0, 0, 0);
  if (CLWHY_VOTES && CLWHY_RARELY(*(volatile CLWHY_SHADOW ulong*)s->local_shadow))
    atomic_or(&s->report->barriers_reached, s->barriers_reached);
}

// A suppressed load gives zero, on which a search could go on for ever.
CLWHY_INLINE bool clwhy_may_loop(CLWHY_S) { return !s->bad_load.code || ++s->spins < 4096; }

// ---- Bounds

CLWHY_INLINE clwhy_object clwhy_make_object(ulong base, ulong size, uint id, long shadow,
                                            __global uchar* written) {
  clwhy_object made = {base, size, id, shadow, written};
  return made;
}

// `about` is what the host says of an argument. A pointer into the middle of an allocation may be
// indexed backwards.
CLWHY_INLINE clwhy_object clwhy_make_argument(ulong base, uint id, long4 about, bool is_tracked,
                                              bool is_written, __global uchar* written) {
  long shadow = is_tracked ? about.z : -1;
  return clwhy_make_object(base - about.w, about.x, id, shadow,
                           is_written || about.y < 0 ? 0 : written + about.y);
}

CLWHY_SHARED void clwhy_refuse(CLWHY_S, bool is_store, uint code, ulong offset, ulong base) {
  __private clwhy_fault* fault = is_store ? &s->bad_store : &s->bad_load;
  bool is_first = !fault->code;
  fault->code = is_first ? code : fault->code;
  fault->offset = is_first ? offset : fault->offset;
  fault->farthest = fault->code == code ? max(fault->farthest, (long)offset) : fault->farthest;
  if (CLWHY_FOLLOWS_ADDRESSES) fault->base = is_first ? base : fault->base;
}

// `stray` has the bits of the address that its alignment forbids.
CLWHY_INLINE bool clwhy_inside(CLWHY_S, CLWHY_O, ulong address, ulong bytes, bool is_proved,
                               uint stray, bool is_store, uint site) {
  ulong offset = address - o->base;
  bool fits = is_proved || offset < (o->size < bytes ? 0 : o->size - (bytes - 1));
  if (!CLWHY_RARELY(!fits | (stray != 0))) return true;
  clwhy_refuse(s, is_store, CLWHY_CODE(fits ? CLWHY_MISALIGNED : CLWHY_OUTSIDE, o->id, site),
               offset, o->base);
  return false;
}

CLWHY_INLINE bool clwhy_index(CLWHY_S, CLWHY_O, ulong index, ulong length, bool is_store,
                              uint site) {
  if (!CLWHY_RARELY(index >= length)) return true;
  clwhy_refuse(s, is_store, CLWHY_CODE(CLWHY_INDEX, o->id, site), index, 0);
  return false;
}

// Reports the last of a copy's elements if the first is inside.
CLWHY_INLINE bool clwhy_all_inside(CLWHY_S, CLWHY_O, ulong address, ulong count, ulong step,
                                   uint bytes, bool is_store, uint site) {
  return !count ||
         (clwhy_inside(s, o, address, bytes, false, 0, is_store, site) &&
          clwhy_inside(s, o, address + (count - 1) * step, bytes, false, 0, is_store, site));
}

CLWHY_INLINE bool clwhy_pixel(CLWHY_S, int4 at, int4 extent, uint object, uint site) {
  if (!CLWHY_RARELY(any(as_uint4(at) >= as_uint4(extent)))) return true;
  clwhy_raise(s, CLWHY_CODE(CLWHY_PIXEL, object, site), 0, upsample((uint)at.y, (uint)at.x),
              upsample((uint)extent.y, (uint)extent.x), at.z, extent.z);
  return false;
}

// A pointer that was kept in memory has lost its object. It gets the nearest that it may be in.
CLWHY_INLINE void clwhy_prefer_nearer(__private clwhy_object* best, __private ulong* gap,
                                      clwhy_object other, ulong address) {
  ulong distance = address < other.base               ? other.base - address
                   : address - other.base < other.size ? 0
                                                       : address - other.base - other.size + 1;
  if (other.id && distance < *gap) *best = other, *gap = distance;
}

CLWHY_INLINE void clwhy_search_allocations(CLWHY_S, __private clwhy_object* best,
                                           __private ulong* gap, ulong address, uint site) {
  for (uint at = 0; at < s->allocation_count && *gap; at++)
    clwhy_prefer_nearer(best, gap,
                        clwhy_make_object(s->allocations[2 * at], s->allocations[2 * at + 1],
                                          CLWHY_ALLOCATION, -1, 0),
                        address);
  if (!*gap || s->is_strict || address < 4096) return;
  clwhy_raise(s, CLWHY_CODE(CLWHY_UNKNOWN_POINTER, 0, site), 0, 0, 0, 0, 0);
  *best = clwhy_make_object(0, ~0ul, 0, -1, 0);
}

// ---- Unwritten global memory

typedef uint __attribute__((may_alias)) clwhy_any_uint;

// Padding and the unused lanes of a vector may be unwritten, so one written byte is enough.
CLWHY_COLD bool clwhy_is_unwritten(__global volatile uchar* written, uint bytes) {
  for (uint at = 0; at < bytes; at++)
    if (written[at]) return false;
  return true;
}

CLWHY_SHARED uint clwhy_find_unwritten(CLWHY_S, __global uchar* written, ulong offset, uint bytes,
                                       uint object, uint site) {
  if (!clwhy_is_unwritten(written + offset, bytes)) return 0;
  clwhy_raise(s, CLWHY_CODE(CLWHY_UNWRITTEN, object, site), 0, offset, 0, 0, 0);
  return 1u << object % 32;
}

// Returns the object's bit if the value is garbage: see garbage.cpp.
CLWHY_INLINE uint clwhy_need_written(CLWHY_S, CLWHY_O, ulong address, uint bytes, uint site) {
  ulong offset = address - o->base;
  if (!o->written || !CLWHY_RARELY(!o->written[offset])) return 0;
  return clwhy_find_unwritten(s, o->written, offset, bytes, o->id, site);
}

CLWHY_INLINE void clwhy_use(CLWHY_S, uint garbage, uint site) {
  if (CLWHY_RARELY(garbage))
    clwhy_raise(s, CLWHY_CODE(CLWHY_GARBAGE_USED, 0, site), 0, garbage, 0, 0, 0);
}

CLWHY_INLINE void clwhy_set_written(CLWHY_O, ulong address, uint bytes, bool in_words) {
  if (!o->written) return;
  __global uchar* written = o->written + (address - o->base);
  if (in_words)
    for (uint at = 0; at < bytes / 4; at++) ((__global uint*)written)[at] = 0x01010101;
  else
    for (uint at = 0; at < bytes; at++) written[at] = 1;
}

// ---- Races
//
// A shadow word is the last access to its granule. From the top: the launch's tag (6 bits), the
// work-item (26), its epoch (14), the site's mark (9), whether the value is no
// garbage (1), its hash (5), and the state (3).
//
// Words are read and written without locks. Each is still a true account of some access, so a
// lost update can hide a race but cannot invent one.

enum {
  CLWHY_READ = 1,
  CLWHY_READS,
  CLWHY_READS_BY_GROUPS,
  CLWHY_WRITE,
  CLWHY_SAME_WRITES,
  CLWHY_COUNT,  // an atomic addition, whose result a plain read should not race with
  // Any other, which programs commonly precede with a plain read. Also the lanes that a store to
  // one lane of a vector writes back, since those too clash with stores alone.
  CLWHY_ATOMIC,
  CLWHY_UPDATE  // the store of `+=`: a write, which a work-item need not record again and again
};

enum { CLWHY_VALID = 256 };
#define CLWHY_WHO_AND_WHEN (~0ul << 18)

CLWHY_INLINE uint clwhy_hash(__private const uchar* value, uint bytes) {
  uint hash = 0;
  if (bytes % 4)
    for (uint at = 0; at < bytes; at++) hash = (hash + value[at]) * 0x9e3779b1u;
  else
    for (uint at = 0; at < bytes; at += 4) {
      uint word = *(__private const clwhy_any_uint*)(value + at);
      hash = (hash + (word ^ word >> 15)) * 0x9e3779b1u;
    }
  return hash >> 27;
}

CLWHY_INLINE bool clwhy_is_near(CLWHY_S, ulong word) {
  return (uint)(word >> 32) - s->first < s->items;
}

// Whether nothing orders that access before this moment.
CLWHY_INLINE bool clwhy_is_unordered(CLWHY_S, ulong word, bool is_global) {
  if (is_global && (!clwhy_is_near(s, word) || (word & 7) == CLWHY_READS_BY_GROUPS))
    return (uint)(word >> 58) == s->who >> 26;
  return word && (uint)word >> 18 == s->now;
}

CLWHY_INLINE bool clwhy_is_rival(CLWHY_S, ulong word, bool is_global) {
  uint was = word & 7;
  return clwhy_is_unordered(s, word, is_global) &&
         ((uint)(word >> 32) != s->who || was == CLWHY_READS || was == CLWHY_READS_BY_GROUPS ||
          was == CLWHY_SAME_WRITES);
}

// The kind of fault that two unordered accesses are, or 0.
CLWHY_COLD uint clwhy_judge(ulong mine, ulong other, uint first, uint items, uint lanes,
                            bool stored_too) {
  uint is = mine & 7, was = other & 7;
  bool was_stored = was == CLWHY_WRITE || was == CLWHY_SAME_WRITES;
  if (is == CLWHY_WRITE) {
    if (was_stored && !((mine ^ other) & 0xf8)) return CLWHY_SAME_VALUE;
  } else if (was_stored) {
    if (is == CLWHY_READ && (stored_too || was == CLWHY_SAME_WRITES)) return 0;
  } else if (is == CLWHY_READ ? was != CLWHY_COUNT : is != CLWHY_COUNT || was >= CLWHY_COUNT) {
    return 0;
  }
  uint me = (uint)(mine >> 32) - first, them = (uint)(other >> 32) - first;
  return lanes && them < items && me / lanes == them / lanes ? CLWHY_LOCKSTEP_RACE : CLWHY_RACE;
}

// Returns the word that was there.
#define CLWHY_DEFINE_VISIT(name, space, is_global)                                                 \
  CLWHY_SHARED ulong name(CLWHY_S, space ulong* word, uint state, uint hash, uint mark,            \
                          uint code, ulong offset) {                                               \
    bool is_update = state == CLWHY_UPDATE;                                                        \
    if (is_update) state = CLWHY_WRITE;                                                            \
    ulong mine = upsample(s->who, s->epoch << 18 | mark << 9 | hash << 3 | state), old, rival;     \
    ulong bit = CLWHY_LANES ? 1ul << ((uint)(size_t)word * 0x9e3779b1u >> 26) : 0;                 \
    if (state == CLWHY_WRITE) {                                                                    \
      if (is_update && !((*word ^ mine) & (CLWHY_WHO_AND_WHEN | CLWHY_VALID | 7))) return *word;   \
      CLWHY_SWAP(((space volatile ulong*)word), mine, old, rival);                                 \
      if (CLWHY_LANES && s->stores++ < 8) s->stored |= bit;                                        \
      if (clwhy_is_rival(s, old, is_global))                                                       \
        rival = old;                                                                               \
      else if (rival == old || rival == mine)                                                      \
        return old;                                                                                \
    } else {                                                                                       \
      old = rival = *word;                                                                         \
      if (!((old ^ mine) & CLWHY_WHO_AND_WHEN) && (old & 7) == CLWHY_WRITE) return old;            \
      mine |= is_global ? 0 : old & CLWHY_VALID;                                                   \
      bool swaps = CLWHY_LANES && !clwhy_is_unordered(s, old, is_global);                          \
      if (swaps) {                                                                                 \
        CLWHY_SWAP(((space volatile ulong*)word), mine, old, rival);                               \
        if (!clwhy_is_rival(s, rival = old, is_global)) return old;                                \
      }                                                                                            \
      uint was = old & 7;                                                                          \
      if (!clwhy_is_rival(s, old, is_global)) {                                                    \
        if (!clwhy_is_unordered(s, old, is_global) || (was == CLWHY_READ && state != was))         \
          *word = mine;                                                                            \
        return old;                                                                                \
      }                                                                                            \
      if (state == CLWHY_READ && was < CLWHY_WRITE) {                                              \
        uint many = is_global && !clwhy_is_near(s, old) ? CLWHY_READS_BY_GROUPS : CLWHY_READS;     \
        if (was < many || swaps) *word = old - was + max(was, many);                               \
        return old;                                                                                \
      }                                                                                            \
      if (state != CLWHY_READ && was >= CLWHY_COUNT) return old;                                   \
    }                                                                                              \
    uint kind = clwhy_judge(mine, rival, s->first, s->items, CLWHY_LOCKSTEP, s->stored & bit);     \
    if (kind == CLWHY_SAME_VALUE)                                                                  \
      *word = rival - (rival & 7) + CLWHY_SAME_WRITES;                                             \
    if (CLWHY_RACES && kind) clwhy_raise(s, kind << 27 | code, 0, offset, rival, mine, 0);         \
    return old;                                                                                    \
  }
CLWHY_DEFINE_VISIT(clwhy_visit_global, __global, true)
CLWHY_DEFINE_VISIT(clwhy_visit_local, CLWHY_SHADOW, false)

// `value` has what is stored, in `value_bytes` bytes. Returns the bits that any granule had.
CLWHY_INLINE uint clwhy_track(CLWHY_S, CLWHY_O, bool is_global, ulong address, uint bytes,
                              uint shift, uint state, __private const void* value,
                              uint value_bytes, uint garbage, uint mark, uint site) {
  if (o->shadow < 0) return CLWHY_VALID;
  ulong offset = address - o->base;
  uint before = 0;
  uint granules = bytes >> shift, part = value_bytes / granules, code = CLWHY_CODE(0, o->id, site);
#pragma unroll
  for (uint at = 0; at < granules; at++) {
    ulong index = o->shadow + (offset >> shift) + at, where = offset + (at << shift);
    uint hash = clwhy_hash((__private const uchar*)value + at * part, part);
    if (!garbage && (state == CLWHY_WRITE || state == CLWHY_UPDATE)) hash |= CLWHY_VALID >> 3;
    if (is_global)
      before |= clwhy_visit_global(s, s->global_shadow + index, state, hash, mark, code, where);
    else
      before |= clwhy_visit_local(s, s->local_shadow + index, state, hash, mark, code, where);
  }
  return before;
}

// The same for a read of local memory that no store can race with, which need leave no trace.
CLWHY_INLINE uint clwhy_peek(CLWHY_S, CLWHY_O, ulong address, uint bytes, uint shift) {
  if (o->shadow < 0) return CLWHY_VALID;
  CLWHY_SHADOW ulong* words = s->local_shadow + o->shadow + ((address - o->base) >> shift);
  uint before = 0;
#pragma unroll
  for (uint at = 0; at < bytes >> shift; at++) before |= (uint)words[at];
  return before;
}

CLWHY_INLINE uint clwhy_need_local(CLWHY_S, CLWHY_O, uint before, ulong address, uint slot,
                                   uint site) {
  ulong found = upsample(CLWHY_CODE(CLWHY_UNWRITTEN, o->id, site), (uint)(address - o->base));
  s->unwritten[slot] = before | (uint)(s->unwritten[slot] >> 32) ? s->unwritten[slot] : found;
  return before & CLWHY_VALID ? 0 : 1u << o->id % 32;
}

// ---- Conditions that guard barriers
//
// CPU compilers make a whole group follow its first work-item to a barrier, so the barrier itself
// cannot tell. Instead, work-items compare their nth answer to the condition, before they branch.
//
// Such a compiler also takes the condition to hold for all, and may crash on what it concludes. So
// where a disagreement `is_fault`, all take the first answer; any other answer is hidden from it.
CLWHY_INLINE long clwhy_vote(CLWHY_S, long answer, bool is_fault, uint vote, uint site) {
  volatile CLWHY_SHADOW ulong* word = s->local_shadow + 1 + vote;
  ulong mine = upsample(++s->votes[vote], (uint)answer << 16 | (s->who - s->first));
  ulong first = *word;
  if ((first ^ mine) >> 32) *word = mine, first = *word;
  bool differs = (first ^ mine) >> 32 == 0 && (first ^ mine) >> 16;
  if (CLWHY_RARELY(differs)) {
    *(volatile CLWHY_SHADOW ulong*)s->local_shadow = 1;
    clwhy_raise(s, CLWHY_CODE(CLWHY_DIVERGENCE, 0, site), 0, first & 0xffff, 0, 0, 0);
  }
  if (CLWHY_LANES) return answer;
  volatile long hidden = answer ^ (is_fault && differs);
  return hidden;
}

// ---- NaN and infinity
//
// Values are tested by their bits. A compiler that assumes finite values sees through that too, so
// for it the bits pass through a volatile variable.

CLWHY_SHARED void clwhy_store_non_finite(CLWHY_S, bool is_global, bool is_nan, uint site) {
  uint kind = is_global ? CLWHY_NON_FINITE : CLWHY_NON_FINITE_LOCAL;
  if (s->origin)
    clwhy_raise(s, CLWHY_CODE(kind, is_nan, s->origin), site, s->origin_values.x,
                s->origin_values.y, s->origin_values.z, s->origin_values.w);
  else if (is_global && CLWHY_STORES_LOCAL_FLOATS)
    clwhy_raise(s, CLWHY_CODE(CLWHY_NON_FINITE_GLOBAL, 0, site), 0, 0, 0, 0, 0);
}

// A GPU starts no load from beyond a branch, so there each scalar result is looked at without one.
#define CLWHY_UNBRANCHED (CLWHY_LANES && !CLWHY_COMPACT)
#define CLWHY_IS_ORIGIN(r, x, y, z, exponent) \
  (!(~r & exponent) & !!(~x & exponent) & !!(~y & exponent) & !!(~z & exponent))

// For the type T, of `lanes` integers U, which as a whole is the unsigned type B. `lane` gives the
// first lane in which finite operands made a result that is not, or zeros.
#define CLWHY_DEFINE_FLOATS(T, B, U, lanes, exponent, any, LINKAGE)                         \
  CLWHY_INLINE B clwhy_bits_##T(T value) {                                                  \
    CLWHY_OPAQUE B bits = as_##B(value);                                                    \
    return bits;                                                                            \
  }                                                                                         \
  CLWHY_INLINE bool clwhy_odd_##T(T value) {                                                \
    return any((clwhy_bits_##T(value) & exponent) == exponent);                             \
  }                                                                                         \
  CLWHY_INLINE bool clwhy_nan_##T(T value) {                                                \
    return any(clwhy_bits_##T(value) << 1 > exponent << 1);                                 \
  }                                                                                         \
  CLWHY_INLINE T clwhy_larger_##T(T a, T b) {                                               \
    return as_##B(a) << 1 > as_##B(b) << 1 ? a : b;                                         \
  }                                                                                         \
  LINKAGE ulong4 clwhy_lane_##T(B result, B a, B b, B c) {                                  \
    union { B whole; U lane[lanes]; } r = {result}, x = {a}, y = {b}, z = {c};              \
    for (int at = 0; at < lanes; at++)                                                      \
      if (CLWHY_IS_ORIGIN(r.lane[at], x.lane[at], y.lane[at], z.lane[at], exponent))        \
        return (ulong4)(r.lane[at], x.lane[at], y.lane[at], z.lane[at]);                    \
    return (ulong4)(0);                                                                     \
  }                                                                                         \
  CLWHY_SHARED void clwhy_made_##T(CLWHY_S, T result, T a, T b, T c, uint site) {           \
    union { B whole; U lane; } r = {clwhy_bits_##T(result)}, x = {clwhy_bits_##T(a)},       \
                               y = {clwhy_bits_##T(b)}, z = {clwhy_bits_##T(c)};            \
    ulong4 values = lanes == 1 ? (ulong4)(r.lane, x.lane, y.lane, z.lane)                   \
                               : clwhy_lane_##T(r.whole, x.whole, y.whole, z.whole);        \
    bool is_origin = CLWHY_IS_ORIGIN((U)values.x, (U)values.y, (U)values.z, (U)values.w,    \
                                     exponent);                                             \
    s->origin = is_origin ? site : s->origin;                                               \
    s->origin_values = is_origin ? values : s->origin_values;                               \
  }                                                                                         \
  CLWHY_INLINE void clwhy_tested_##T(CLWHY_S, T value, uint site) {                         \
    if (CLWHY_RARELY(clwhy_odd_##T(value)))                                                 \
      clwhy_raise(s, CLWHY_CODE(CLWHY_REMOVED_TEST, 0, site), 0,                            \
                  clwhy_lane_##T(clwhy_bits_##T(value), (B)0, (B)0, (B)0).x, 0, 0, 0);      \
  }
