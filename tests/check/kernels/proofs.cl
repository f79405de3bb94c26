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
