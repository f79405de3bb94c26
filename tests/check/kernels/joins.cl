// Work-items go different ways after a barrier that is under a condition.

//> 16 8 zero:32 3
kernel void after_early_return(global int* out, int n) {
  local int tile[8];
  int me = get_local_id(0), i = get_global_id(0);
  if (n < 0) return;
  tile[me] = me;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (me % 2 == 0) return;
  out[i] = tile[7 - me] + 1;
}

//> 16 8 zero:32 3
kernel void within_a_branch(global int* out, int n) {
  local int tile[8];
  int me = get_local_id(0), i = get_global_id(0);
  if (n > 0) {
    tile[me] = me;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me % 2) out[i] = tile[7 - me] + 1;
  }
  out[16 + i] = 1;
}

//> 16 8 zero:32 3
kernel void after_a_loop(global int* out, int n) {
  local int tile[8];
  int me = get_local_id(0), i = get_global_id(0);
  tile[me] = me;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (n > 0) {
    int sum = 0;
    for (int k = 0; k < n; k++) sum += tile[k];
    if (me % 2) out[i] = sum;
  }
  out[16 + i] = 1;
}

void mirror(global int* out, local int* tile, int n) {
  int me = get_local_id(0), i = get_global_id(0);
  if (n > 0) {
    tile[me] = me;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me % 2 == 0) return;
    out[i] = tile[7 - me] + 1;
    return;
  }
  out[i] = -1;
}

//> 16 8 zero:32 local:8 3
kernel void in_a_function(global int* out, local int* tile, int n) { mirror(out, tile, n); }

//> 16 8 zero:16|zero:15 3
kernel void only_the_last_overruns(global int* out, int n) {
  local int tile[8];
  if (n < 0) return;
  tile[get_local_id(0)] = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = tile[0];  //! out-of-bounds error
}
