kernel void saxpy(global float* y, global const float* x, float a) {
  size_t i = get_global_id(0);
  y[i] = a * x[i] + y[i];
}

kernel void saxpy4(global float4* y, global const float4* x, float a) {
  size_t i = get_global_id(0);
  y[i] = a * x[i] + y[i];
}

kernel void product(global float* c, global const float* a, global const float* b, int n) {
  int column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

#ifndef TILE
#define TILE 4
#endif
kernel void tiled_product(global float* c, global const float* a, global const float* b, int n) {
  local float rows[TILE][TILE], columns[TILE][TILE];
  int column = get_global_id(0), row = get_global_id(1), x = get_local_id(0), y = get_local_id(1);
  float sum = 0;
  for (int start = 0; start < n; start += TILE) {
    rows[y][x] = a[row * n + start + x];
    columns[y][x] = b[(start + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; k++) sum += rows[y][k] * columns[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + column] = sum;
}

kernel void brighten(global float* pixels, int width) {
  pixels[get_global_id(1) * width + get_global_id(0)] *= 1.5f;
}

kernel void mirror(global float* out, global const float* in) {
  out[get_global_id(0)] = in[get_global_size(0) - 1 - get_global_id(0)];
}

#ifdef BLOCK_LEN
kernel void blocked(global float* y, global const float* x, int length) {
  int g = get_global_id(0);
  for (int i = g * BLOCK_LEN; i < min((g + 1) * BLOCK_LEN, length); i++) y[i] += 2 * x[i];
}
#endif
