// Launches large enough for the host to prove their indexes. The second is wrong by one.

//> 48x32 16x8 float:1200 zero:1200|zero:1199 40 30
kernel void rows(global const float* in, global float* out, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1), at = y * width + x;
  if (x >= width || y >= height) return;
  float sum = 0;
  for (int k = 0; k < width; k++) sum += in[y * width + k];
  out[at] = sum;  //! out-of-bounds error
}

//> 1024 64 float:1024 zero:1024 0|-1
kernel void clamped(global const float* in, global float* out, int first) {
  int i = get_global_id(0), left = i - 1 < first ? first : i - 1;
  out[i] = in[left];  //! out-of-bounds error
}

//> 1024 64 zero:4096|zero:4095 4096
kernel void strided(global int* out, uint count) {
  for (uint i = get_global_id(0); i < count; i += get_global_size(0))
    *(out + i) = 1;  //! out-of-bounds error
}

//> 1024 64 int:1024 zero:1024 0|1
kernel void changed_in_the_loop(global const int* in, global int* out, int skip) {
  int i = get_global_id(0), sum = 0;
  for (int k = 0; k < 1024; k++) {
    k += k == 1023 ? skip : 0;
    sum += in[k];  //! out-of-bounds error
  }
  out[i] = sum;
}

//> 1024 64 int:256 zero:1024 0|1
kernel void wrapped(global const int* in, global int* out, int back) {
  uchar place = get_local_id(0) - back;
  out[get_global_id(0)] = (in + 192)[place];  //! out-of-bounds error
}

// In these, the host proves that the work-items of the first launch share no element.

//> 48x32 16x8 zero:1600 40 40|39
kernel void pitched(global int* out, int width, int pitch) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x < width) out[y * pitch + x] += x;  //! work-item-race error
}

//> 1024 64 zero:4100 4|5
kernel void own_part(global int* out, int count) {
  int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
  for (int k = 0; k < count; k++) out[4 * i + k] += i;  //! work-item-race error
}

//> 1024x1|1024x2 64x1 zero:1024
kernel void forgotten_axis(global int* out) {
  out[1023 - get_global_id(0)]++;  //! work-item-race error
}

//> 1024 64 zero:16 1|2
kernel void leaders(global int* out, uint count) {
  if (get_local_id(0) < count) out[get_group_id(0)]++;  //! work-item-race error
}

//> 1024 64 zero:65536 64|128
kernel void short_index(global int* out, int step) {
  ushort place = get_global_id(0) * step;
  out[place]++;  //! work-item-race error
}

int element(global const int* data, int at) { return data[at]; }

//> 1024 64 int:1025 0|1
kernel void read_in_a_function(global int* data, int ahead) {
  int i = get_global_id(0), next = element(data, i + ahead);
  data[i] = next + 1;  //! work-item-race error
}

//> 1024 64 int:1024|empty:1024 zero:1024
kernel void written_before(global const int* in, global int* out) {
  out[get_global_id(0)] = get_global_id(0) % 2 ? in[get_global_id(0)] : 0;  //! uninitialized-read error
}
