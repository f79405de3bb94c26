//options: -cl-std=CL2.0

void put(int* anywhere, int i) { anywhere[i] = i; }  //! out-of-bounds error either_space

//> 1 1 zero:16 7|8
kernel void either_space(global int* a, int i) {
  local int tile[8];
  put(a, i);
  put(tile, i);
  a[0] = tile[7];
}
