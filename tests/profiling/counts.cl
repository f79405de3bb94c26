// `//= EXECUTIONS LOADED STORED [TYPE:COUNT...]` gives a line's counts for the whole launch, worked
// out by hand. `L` before a number of bytes means local memory.

typedef struct {
  float x, y;
  int tag[2];
} Point;

typedef struct __attribute__((packed)) {
  char c;
  int i;
} Packed;

constant float weights[4] = {1, 2, 3, 4};

#define TWICE(x) ((x) + (x))

inline float scaled(global const float* from, int i) {
  if (i % 4 == 0) return 0;  //= 128 0 0 integer:128 comparison:128
  return from[i] * weights[i & 3];  //= 96 768 0 float:96 integer:96
}

//> 64 16 float:1024 zero:1024 int:1024 10
kernel void flow(global const float* a, global float* b, global const int* key, int n) {
  int i = get_global_id(0);  //= 64 0 0
  float sum = scaled(a, i) + scaled(a, i + 64);  //= 64 0 0 float:64 integer:64
#pragma unroll 2
  for (int k = 0; k < n; k++) {  //= 640 0 0 comparison:704 integer:640
    if (k == 3) continue;  //= 640 0 0
    sum += a[k * 64 + i];  //= 576 2304 0 float:576 integer:1152
  }
  int steps = 0;
  while (1) {  //= 160 0 0
    if (++steps > i % 4) break;  //= 160 0 0
    sum *= 2;  //= 96 0 0 float:96
  }
  do sum -= 1; while (--steps > 1);  //= 112 0 0 float:112
  switch (key[i] % 4) {  //= 64 256 0
    case 0:
      sum += 1;  //= 16 0 0
    case 1:
      sum += 2;  //= 32 0 0
      break;
    default:
      sum = sin(sum) / 3;  //= 32 0 0 function:32 division:32
  }
  b[i] = i < 8 && a[i] > 0 ? TWICE(a[i]) : sum;  //= 64 96 256
  if (i >= 48) return;
  if (i & 1) goto done;  //= 48 0 0
  b[64 + i]++;  //= 24 96 96
done:
  b[128 + i] = sum * 0.5;  //= 48 0 192 double:48
}

//> 8x4 4x2 float:1024 zero:1024 zero:1024 zero:1024 zero:4 image:8x4
kernel void memory(global const float4* v, global float* out, global Point* points,
                   global Packed* packed, global int* counter, read_only image2d_t image) {
  int i = get_global_id(1) * 8 + get_global_id(0);
  float4 whole = v[i] * 2;  //= 32 512 0 float:128
  float part = v[i].z + v[i].xy.y;  //= 32 256 0
  whole += (float4)v[i].x;  //= 32 128 0
  vstore3(whole.xyz, i, out);  //= 32 0 384
  part += vload2(i, out + 512).x + as_float(points[i].tag[1]);  //= 32 384 0
  Point point = points[i];  //= 32 512 0
  (points + i)->y = point.x + packed[i].i;  //= 32 128 128
  atomic_inc(counter);  //= 32 128 128 atomic:32
  float kept[4] = {part, part, part, part};
  out[256 + i] = kept[i & 3] + sizeof(v[i]);  //= 32 0 128
  out[320 + i] = read_imagef(image, (int2)(i % 8, i / 8)).x;  //= 32 512 128
}

//> 64 16 float:64 zero:64 local:16 1
kernel void together(global const float* in, global float* out, local float* sums, int n) {
  local float tile[16];
  int me = get_local_id(0);
  if (n < 0) return;
  event_t copied = async_work_group_copy(tile, in + get_group_id(0) * 16, 16, 0);  //= 64 256 L256
  wait_group_events(1, &copied);
  sums[me] = tile[me];  //= 64 L256 L256
  for (int half_way = 8; half_way > 0; half_way /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);  //= 256 0 0 barrier:256
    if (me < half_way)
      sums[me] += sums[me + half_way];  //= 60 L480 L240 float:60
  }
  if (me % 2) return;
  if (me == 0)  //= 32 0 0
    out[get_group_id(0)] = sums[0];  //= 4 L16 16
}
