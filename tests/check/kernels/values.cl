// A kernel with two launches has its fault in the second alone.

//> 64 0 float:64|empty:64 out:64
kernel void unwritten_input(global const float* in, global int* out) {
  int i = get_global_id(0);
  out[i] = i % 2 && in[i] > 1;  //! uninitialized-read error
}

//> 64 0 zero:1|empty:1
kernel void unwritten_counter(global int* counter) {
  atomic_inc(counter);  //! uninitialized-read error
}

//> 64 0 empty:64 out:64
kernel void written_first(global int* scratch, global int* out) {
  int i = get_global_id(0);
  scratch[i] = i;
  out[i] = scratch[i] + 1;
}

//> 64 64 int:64 out:1 64|50
kernel void tile_with_a_hole(global const int* in, global int* out, int n) {
  local int tile[64];
  if (get_local_id(0) < n) tile[get_local_id(0)] = in[get_local_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0)) return;
  int sum = 0;
  for (int k = 0; k < 64; k++) sum += tile[k];  //! uninitialized-read error
  *out = sum;
}

//> 16 0 empty:32 out:16
kernel void padding_is_copied(global int* raw, global int* out) {
  typedef struct { char tag; int n; } Entry;
  global Entry* entries = (global Entry*)raw;
  int i = get_global_id(0);
  entries[i].n = i;
  Entry copy = entries[i];
  out[i] = copy.n;
}

//> 64 0 float:64 out:64 0.0|1.0
kernel void negative_root(global const float* in, global float* out, float mean) {
  float root = sqrt(in[get_global_id(0)] - mean);  //! nan-origin error
  out[get_global_id(0)] = 2 * root + 1;
}

//> 16 0 float:64|zero:64 out:64
kernel void zero_over_zero(global const float4* in, global float4* out) {
  float4 v = in[get_global_id(0)];
  v /= v.x + v.y;  //! nan-origin error
  out[get_global_id(0)] = v;
}

//> 8 0 float:8 3|200
kernel void overflow(global float* data, int rounds) {
  for (int round = 0; round < rounds; round++)
    data[get_global_id(0)] += data[get_global_id(0)] * 9;  //! nan-origin error
}

//> 64 64 float:64 out:1 0.0|0.5
kernel void through_local(global const float* in, global float* out, float least) {
  local float logs[64];
  logs[get_local_id(0)] = log(in[63 - get_local_id(0)] - least);  //! nan-origin error
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) *out = logs[0] + logs[63];
}

//> 64 0 zero:64 out:64
kernel void filtered_out(global const float* in, global float* out) {
  float x = in[get_global_id(0)], share = x / x;
  out[get_global_id(0)] = x == 0 ? 1 : share;
}

//> 64 0 float:64 out:64
kernel void from_constants(global const float* in, global float* out) {
  float missing = 0.0f / 0.0f, zero = 0;
  out[get_global_id(0)] = in[get_global_id(0)] > 1 ? 2 * missing : 1 / zero;
}

//> 64 0 out:64 1|0
kernel void mean_of_none(global float* out, int count) {
  float sum = 0, weight = 0;
  for (int k = 0; k < count; k++) sum += k, weight++;
  out[get_global_id(0)] = sum / weight;  //! nan-origin error
}

// Fused or not, the twin must round as the kernel does.
//> 256 0 float:256 float:256 1.1
kernel void same_rounding(global const float* in, global float* out, float scale) {
  int i = get_global_id(0);
  out[i] += scale * in[i];
  out[i] = in[i] * out[i] - in[i] / scale;
}

// Whole tiles are summed, and the sums of the unused parts are dropped.
//> 64 64 out:64 0|1
kernel void garbage_kept(global int* out, int keeps) {
  local int tile[64], sums[64];
  int me = get_local_id(0);
  if (me < 50 || !keeps) tile[me] = me;
  barrier(CLK_LOCAL_MEM_FENCE);
  int value = tile[me];  //! uninitialized-read error
  sums[me] = value + 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[me] = sums[63 - me];
}

//> 64 64 out:64
kernel void garbage_dropped(global int* out) {
  local int tile[64], sums[64];
  int me = get_local_id(0);
  if (me < 50) tile[me] = me;
  barrier(CLK_LOCAL_MEM_FENCE);
  int value = tile[me];  //! uninitialized-read warning
  sums[me] = value + 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[me] = me < 50 ? sums[me] : 0;
}

//> 4 0 float:4 1.0|400.0
kernel void native_range(global float* data, float scale) {
  data[get_global_id(0)] = native_exp(scale * data[get_global_id(0)]);  //! nan-origin warning
}

void put(global int* out, int at, int value) { out[at] = value; }

//> 64 64 out:64 64|50
kernel void garbage_by_param(global int* out, int n) {
  local int tile[64];
  int me = get_local_id(0);
  if (me < n) tile[me] = me;
  barrier(CLK_LOCAL_MEM_FENCE);
  put(out, me, tile[63 - me]);  //! uninitialized-read error
}

int or_zero(int value, bool is_valid) { return is_valid ? value : 0; }

//> 64 64 out:64
kernel void dropped_by_a_function(global int* out) {
  local int tile[64];
  int me = get_local_id(0);
  if (me < 50) tile[me] = me;
  out[me] = or_zero(tile[me], me < 50);  //! uninitialized-read warning
}

//> 64 64 zero:16 1|0
kernel void bins_not_cleared(global int* out, int clears) {
  local int bins[16];
  int me = get_local_id(0);
  if (me < 16 && clears) bins[me] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_inc(&bins[me % 16]);  //! uninitialized-read error
  barrier(CLK_LOCAL_MEM_FENCE);
  if (me < 16) atomic_add(&out[me], bins[me]);
}

//> 16 0 float:16 out:16 0.0|1.0
kernel void nan_dot(global const float* in, global float* out, float big) {
  float4 v = (float4)(in[get_global_id(0)] * (1 + big * 1e30f));
  out[get_global_id(0)] = dot(v, v);  //! nan-origin error
}

//> 16 0 float:16 out:16 0.0|1.0
kernel void nan_narrowed(global const float* in, global float* out, float big) {
  double wide = in[get_global_id(0)] * (1 + big * 1e300);
  out[get_global_id(0)] = wide;  //! nan-origin error
}

//> 16 0 float:16 zero:1 1.0|0.0
kernel void nan_atomic(global const float* in, global uint* sum, float d) {
  float mine = in[get_global_id(0)] / d;  //! nan-origin error
  uint seen;
  do seen = *sum; while (atomic_cmpxchg(sum, seen, as_uint(as_float(seen) + mine)) != seen);
}
