// For each rule, a kernel that has its fault, and a fixed twin that computes the same.

kernel void columns(global const float* a, global float* sums, int n) {
  int i = get_global_id(0);
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[k * n + i];
  sums[i] = sum;
}

kernel void rows(global const float* a, global float* sums, int n) {
  int i = get_global_id(0);
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[i * n + k];
  sums[i] = sum;
}

kernel void scale_down(global const float* a, global float* b, int n) {
  int row = get_global_id(0), column = get_global_id(1);
  b[row * n + column] = 2 * a[row * n + column];
}

kernel void scale_across(global const float* a, global float* b, int n) {
  int row = get_global_id(1), column = get_global_id(0);
  b[row * n + column] = 2 * a[row * n + column];
}

kernel void global_sums(global const float* a, global float* sums, global float* squares, int n) {
  int i = get_global_id(0);
  for (int k = 0; k < n; k++) {
    sums[i] += a[k];
    squares[i] += a[k] * a[k];
  }
}

kernel void private_sums(global const float* a, global float* sums, global float* squares, int n) {
  int i = get_global_id(0);
  float sum = sums[i], square = squares[i];
  for (int k = 0; k < n; k++) {
    sum += a[k];
    square += a[k] * a[k];
  }
  sums[i] = sum;
  squares[i] = square;
}

kernel void total_by_item(global const int* a, global int* total) {
  atomic_add(total, a[get_global_id(0)]);
}

kernel void total_by_block(global const int* a, global int* total, int n) {
  int sum = 0;
  for (int i = get_global_id(0) * n, end = i + n; i < end; i++) sum += a[i];
  atomic_add(total, sum);
}

kernel void total_by_group(global const int* a, global int* total) {
  local int sum;
  if (get_local_id(0) == 0) sum = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&sum, a[get_global_id(0)]);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) atomic_add(total, sum);
}

kernel void in_doubles(global float* a, int n) {
  float x = a[get_global_id(0)];
  for (int k = 0; k < n; k++) x = 1.1 / (x + 0.3);
  a[get_global_id(0)] = x;
}

kernel void in_floats(global float* a, int n) {
  float x = a[get_global_id(0)];
  for (int k = 0; k < n; k++) x = 1.1f / (x + 0.3f);
  a[get_global_id(0)] = x;
}

kernel void in_vectors(global float8* a, int n) {
  float8 x = a[get_global_id(0)];
  for (int k = 0; k < n; k++) x = 1.1f / (x + 0.3f);
  a[get_global_id(0)] = x;
}

float either(bool first, float x, int n) {
  if (first) {
    for (int k = 0; k < n; k++) x = x * 0.5f + 1;
  } else {
    for (int k = 0; k < n; k++) x = x * x * 0.25f;
  }
  return x;
}

kernel void alternating(global float* a, int n) {
  int i = get_global_id(0);
  a[i] = either(i % 2, a[i], n);
}

kernel void halves(global float* a, int n) {
  int half_way = get_global_size(0) / 2, id = get_global_id(0), i = id % half_way * 2 + id / half_way;
  a[i] = either(i % 2, a[i], n);
}

#define TILED(name, width)                                         \
  kernel void name(global float* a, int n) {                       \
    local float tile[32][width];                                   \
    int x = get_local_id(0), y = get_local_id(1);                  \
    int i = get_global_id(1) * get_global_size(0) + get_global_id(0); \
    for (int k = y; k < 32; k += 8) tile[k][x] = a[i] + k;         \
    barrier(CLK_LOCAL_MEM_FENCE);                                  \
    float sum = 0;                                                 \
    for (int k = 0; k < n; k++) sum += tile[x][(y + k) & 31];      \
    a[i] = sum;                                                    \
  }
TILED(square_tile, 32)
TILED(padded_tile, 33)

kernel void many_values(global float* a, int n) {
  int i = get_global_id(0);
  float x[64], sum = 0;
#pragma unroll
  for (int j = 0; j < 64; j++) x[j] = a[i] + j;
  for (int k = 0; k < n; k++) {
#pragma unroll
    for (int j = 0; j < 64; j++) x[j] = x[j] * 0.5f + x[(j + 7) % 64] * 0.25f;
  }
#pragma unroll
  for (int j = 0; j < 64; j++) sum += x[j];
  a[i] = sum;
}
