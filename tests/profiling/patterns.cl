// Accesses whose sectors and bank conflicts are known. bench/profile/against_ncu.py also compiles
// these kernels as CUDA, so they keep to what both languages share.

//> 8192 256 float:8200 zero:8192
kernel void shifted(global const float* in, global float* out) {
  int i = get_global_id(0);
  out[i] = in[i + 1];
}

//> 8192 256 float:24576 zero:8192
kernel void one_field(global const float* in, global float* out) {
  int i = get_global_id(0);
  out[i] = in[3 * i];
}

//> 128x128 16x16 float:16384 float:16384 zero:16384 128
kernel void product(global const float* a, global const float* b, global float* c, int n) {
  int x = get_global_id(0), y = get_global_id(1);
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[x * n + k] * b[k * n + y];
  c[y * n + x] = sum;
}

//> 256x256 32x32 float:65536 zero:65536 256
kernel void transpose(global const float* in, global float* out, int n) {
  local float tile[32][32];
  int x = get_local_id(0), y = get_local_id(1), left = get_group_id(0) * 32, top = get_group_id(1) * 32;
  tile[y][x] = in[(top + y) * n + left + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[(left + y) * n + top + x] = tile[x][y];
}

//> 8192 256 float:8192 zero:32
kernel void tree(global const float* in, global float* out) {
  local float part[256];
  int me = get_local_id(0);
  part[me] = in[get_global_id(0)];
  for (int step = 1; step < get_local_size(0); step *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    int at = 2 * step * me;
    if (at < get_local_size(0)) part[at] += part[at + step];
  }
  if (me == 0) out[get_group_id(0)] = part[0];
}

//> 8192 256 float:65536 int:8192 zero:8192
kernel void gather(global const float* in, global const int* key, global float* out) {
  int i = get_global_id(0);
  float sum = 0;
  for (int k = 0; k < key[i] % 5; k++) sum += in[(key[i] / 3 * 40503 + k) & 65535];
  out[i] = sum;
}
