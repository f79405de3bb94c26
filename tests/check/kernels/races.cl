// A kernel with two launches has its fault in the second alone.

//> 128 64 float:128 out:128 1|0
kernel void reversal(global const float* in, global float* out, int waits) {
  local float tile[64];
  int me = get_local_id(0);
  tile[me] = in[get_global_id(0)];
  if (waits) barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = tile[63 - me];  //! work-item-race error
}

//> 256 128 float:256 out:2 local:128 1|0
kernel void reduction(global const float* in, global float* out, local float* sums, int waits) {
  int me = get_local_id(0);
  sums[me] = in[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
    if (me < step) sums[me] += sums[me + step];  //! work-item-race error
    if (waits) barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (me == 0) out[get_group_id(0)] = sums[0];
}

//> 64 64 float:256 out:64 1|0
kernel void tile_used_again(global const float* in, global float* out, int waits) {
  local float tile[64];
  int me = get_local_id(0);
  float sum = 0;
  for (int round = 0; round < 4; round++) {
    tile[me] = in[64 * round + me];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 64; k++) sum += tile[k];  //! work-item-race error
    if (waits) barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[me] = sum;
}

//> 256 64 int:256 zero:1 1|0
kernel void one_sum(global const int* in, global int* sum, int atomically) {
  if (atomically) atomic_add(sum, in[get_global_id(0)]);
  else *sum += in[get_global_id(0)];  //! work-item-race error
}

//> 256 64 float:257 float:257|same:0
kernel void in_place(global const float* in, global float* out) {
  int i = get_global_id(0);
  out[i] = in[i] + in[i + 1];  //! work-item-race error
}

//> 256 64 float:256 same:0
kernel void each_its_own(global const float* in, global float* out) {
  out[get_global_id(0)] = 2 * in[get_global_id(0)];
}

//> 64|128 64 zero:128 out:64
kernel void across_groups(global int* board, global int* out) {
  int i = get_global_id(0);
  board[i] = i;
  barrier(CLK_GLOBAL_MEM_FENCE);
  int seen = board[get_global_size(0) - 1 - i];  //! work-item-race error
  if (i < 64) out[i] = seen;
}

//> 256 64 zero:64
kernel void neighbouring_bytes(global char* bytes) { bytes[get_global_id(0)] = get_global_id(0); }

// An H100 loses some of these stores.
//> 64 64 zero:64
kernel void neighbouring_lanes(global int2* pairs) {
  int i = get_global_id(0);
  if (i % 2) pairs[i / 2].y = i;
  else pairs[i / 2].x = i;  //! work-item-race warning
}

//> 64 64 zero:256
kernel void own_lanes(global int4* fours) {
  int i = get_global_id(0);
  fours[i].y = i;
  fours[i].zw += fours[i].yx;
}

//> 256 64 zero:1
kernel void one_flag(global int* found) {
  *found = 1;  //! work-item-race note
}

//> 256 256 out:256 7
kernel void all_store_then_read(global int* out, int n) {
  local int shared;
  shared = n;  //! work-item-race note
  out[get_global_id(0)] = shared;
}

//> 256 64 zero:16 1|0
kernel void histogram(global int* out, int waits) {
  local int bins[16];
  int me = get_local_id(0);
  if (me < 16) bins[me] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_inc(bins + me * 7 % 16);
  if (waits) barrier(CLK_LOCAL_MEM_FENCE);
  if (me < 16) atomic_add(out + me, bins[me]);  //! work-item-race error
}

//> 64 16 zero:1
kernel void compare_and_swap(global int* sum) {
  int seen;
  do seen = *sum;
  while (atomic_cmpxchg(sum, seen, seen + 1) != seen);
}

//> 64 64 float:64 out:64 1|0
kernel void copy_not_awaited(global const float* in, global float* out, int waits) {
  local float tile[64];
  event_t copied = async_work_group_copy(tile, in, 64, 0);
  if (waits) wait_group_events(1, &copied);
  out[get_local_id(0)] = tile[63 - get_local_id(0)];  //! work-item-race error
  if (!waits) wait_group_events(1, &copied);
}

//> 256 64 float:256 out:256
kernel void shared_scratch(global const float* in, global float* out) {
  size_t i = get_global_id(0);
  local float scratch[4];  //! work-item-race error
  for (int j = 0; j < 4; j++) scratch[j] = in[i] + j;
  out[i] = scratch[i % 4];
}

//> 64 32 zero:64|zero:50 64|50
kernel void early_return(global int* out, int n) {
  local int tile[32];
  if (get_global_id(0) >= n) return;
  tile[get_local_id(0)] = 1;
  barrier(CLK_LOCAL_MEM_FENCE);  //! barrier-divergence error
  out[get_global_id(0)] = tile[0];
}

//> 32 32 zero:32 32|16
kernel void branch_around(global int* out, int n) {
  if (get_local_id(0) < n) {
    barrier(CLK_LOCAL_MEM_FENCE);  //! barrier-divergence error
    out[get_global_id(0)] = 1;
  }
}

//> 32 32 zero:64 64|50
kernel void uneven_rounds(global int* out, int n) {
  for (int i = get_local_id(0); i < n; i += 32) {
    out[i] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);  //! barrier-divergence error
  }
}

//> 64 32 zero:64 50
kernel void return_after_the_last(global int* out, int n) {
  if (get_group_id(0) == 0) barrier(CLK_LOCAL_MEM_FENCE);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_global_id(0) >= n) return;
  out[get_global_id(0)] = 1;
}

// Its shadow does not fit in local memory, on most devices.
//> 128 64 out:128 local:8000 1|0
kernel void large_tile(global int* out, local char* tile, int waits) {
  int me = get_local_id(0);
  tile[500 * me] = me;
  if (waits) barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = tile[500 * (63 - me)];  //! work-item-race error
}

//> 64 16 zero:1
kernel void visited_mark(global int* visited) {
  if (*visited) return;
  if (get_global_id(0) == 40) *visited = 1;  //! work-item-race warning
}

//> 64 16 float:2 out:64
kernel void other_component(global float2* step, global float* out) {
  float2 both = step[0];
  out[get_global_id(0)] = both.y;
  if (get_global_id(0) == 40) step[0].x = both.y;  //! work-item-race warning
}

void scale(local int* tile, int me) {
  tile[me] *= 2;  //! work-item-race error function_above
}

// The finding lies at what runs later, wherever that stands.
//> 64 64 out:64 1|0
kernel void function_above(global int* out, int waits) {
  local int tile[64];
  tile[63 - get_local_id(0)] = get_local_id(0);
  if (waits) barrier(CLK_LOCAL_MEM_FENCE);
  scale(tile, get_local_id(0));
  out[get_local_id(0)] = 0;
}

// Reader and writer are in different branches, after one barrier.
//> 64 64 zero:64 32|0
kernel void either_branch(global int* out, int away) {
  local int tile[64];
  int me = get_local_id(0);
  tile[me] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (me < 32) out[me] = tile[me];
  else tile[me - 32 + away] = me;  //! work-item-race error
}

// A CPU's compiler concludes that no work-item has a column beyond the eighth.
//> 48x48 16x16 zero:2304 16|8
kernel void half_the_columns(global int* out, int columns) {
  local int tile[256];
  int x = get_local_id(0), y = get_local_id(1), sum = 0;
  tile[16 * y + x] = x;
  if (x < 8 || x < columns) barrier(CLK_LOCAL_MEM_FENCE);  //! barrier-divergence error
  for (int k = 0; k < 16; k++) sum += tile[16 * k + x];
  out[48 * get_global_id(1) + get_global_id(0)] += sum;
}

//> 32 32 zero:32 99|16
kernel void barrier_after_break(global int* out, int n) {
  for (int k = 0; k < 4; k++) {
    if (get_local_id(0) + k >= n) break;
    barrier(CLK_LOCAL_MEM_FENCE);  //! barrier-divergence error
    out[get_global_id(0)] += 1;
  }
}
