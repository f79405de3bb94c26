// Each kernel is launched with its last good index, and then with the next.
typedef struct { int a[4]; float4 v; } S;
typedef struct __attribute__((packed)) { char c; int n; } P;
constant int table[4] = {1, 2, 3, 4};
#define AT(p, i) (p)[(i) * 2]
#define ARGUMENTS global int* a, global int* b, local int* l, int i
int get(const global int* p, int i) { return p[i]; }  //! out-of-bounds error in_helper
int get_private(int* p, int i) { return p[i]; }  //! out-of-bounds error private_pointer
global int* row(global int* p, int i) { return p + i; }
void advance(global int** p, int i) { *p += i; }
kernel void inner(global int* p, int i) { p[i] = 1; }  //! out-of-bounds error calls_kernel

//> 1 1 int:16 int:16 local:16 15|16
kernel void by_index(ARGUMENTS) {
  a[i] = 1;  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 0|1
kernel void negative(ARGUMENTS) {
  a[-i] = 1;  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 7|8
kernel void in_macro(ARGUMENTS) {
  AT(a, i) = 1;  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 13|14
kernel void in_helper(ARGUMENTS) {
  b[0] = get(a + 2, i);
}

//> 1 1 int:16 int:16 local:16 63|64
kernel void as_chars(ARGUMENTS) {
  global char* p = (global char*)a; p += i; *p++ = 1;  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 7|8
kernel void wide_cast(ARGUMENTS) {
  b[0] = (int)*(global long*)(a + 2 * i);  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 0|1
kernel void into_other_buffer(ARGUMENTS) {
  a[i ? (b - a) : 0] = 1;  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 7|8
kernel void swapped(ARGUMENTS) {
  global int *p = a, *q = b + 8, *t = p; p = q; q = t; p[i] = 1;  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 7|8
kernel void chosen(ARGUMENTS) {
  (i > 3 ? b + 8 : a)[i] = 1;  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 3|4
kernel void vector_load(ARGUMENTS) {
  b[0] = vload4(i, a).w;  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 4|5
kernel void vector_store(ARGUMENTS) {
  vstore3((int3)(1), i, a);  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 31|32
kernel void half_store(ARGUMENTS) {
  vstore_half(1.f, i, (global half*)a);  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 15|16
kernel void atomically(ARGUMENTS) {
  atomic_inc(a + i);  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 3|4
kernel void swizzle(ARGUMENTS) {
  ((global int4*)a)[i].xy += (int2)(1);  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 3|4
kernel void arrow_swizzle(ARGUMENTS) {
  (((global int4*)a) + i)->w = 1;  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 1|2
kernel void field(ARGUMENTS) {
  ((global S*)a)[i].v.x = 1;  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 1|2
kernel void struct_copy(ARGUMENTS) {
  S s = ((global S*)a)[i]; b[0] = s.a[0];  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 63|64
kernel void reinterpreted(ARGUMENTS) {
  b[0] = as_uchar(((global char*)a)[i]);  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 15|16
kernel void local_argument(ARGUMENTS) {
  l[i] = 1;  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 3|4
kernel void local_rows(ARGUMENTS) {
  local int t[4][4]; t[0][0] = 2; t[i][3] = 1; b[0] = t[0][0];  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 3|4
kernel void private_array(ARGUMENTS) {
  int t[4] = {0}; t[i] = 1; b[0] = t[1];  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 3|4
kernel void private_pointer(ARGUMENTS) {
  int t[4] = {0}; b[0] = get_private(t, i);
}

//> 1 1 int:16 int:16 local:16 3|4
kernel void constant_table(ARGUMENTS) {
  b[0] = table[i];  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 11|12
kernel void calls_kernel(ARGUMENTS) {
  inner(a + 4, i);
}

//> 1 1 int:16 int:16 local:16 0|1
kernel void nested(ARGUMENTS) {
  a[0] = 0; a[1] = 16; b[a[i]] = 1;  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 15|16
kernel void second_result(ARGUMENTS) {
  sincos(1.f, (global float*)a + i);  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 15|16
kernel void returned(ARGUMENTS) {
  *row(a, i) = 1;  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 15|16
kernel void pointer_to_pointer(ARGUMENTS) {
  global int* p = a; advance(&p, i); *p = 1;  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 15|16
kernel void in_struct(ARGUMENTS) {
  struct { global int* p; } s = {a}; s.p[i] = 1;  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 15|16
kernel void through_integer(ARGUMENTS) {
  *(global int*)((ulong)a + 4 * i) = 1;  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 12|13
kernel void async_copy(ARGUMENTS) {
  event_t e = async_work_group_copy(l, a + i, 4, 0); wait_group_events(1, &e);  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 3|4
kernel void member_array(ARGUMENTS) {
  ((global S*)a)->a[i] = 1;  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 15|16
kernel void one_of_two_stored(ARGUMENTS) {
  global int* both[2] = {a, b}; both[a[1]][i] = 1;  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 11|12
kernel void packed_field(ARGUMENTS) {
  ((global P*)a)[i].n += 1;  //! out-of-bounds error
}

//> 1 1 int:16 int:16 local:16 15|16
kernel void search_without_end(ARGUMENTS) {
  while (a[i] != 15) i++; b[0] = i;  //! out-of-bounds error
}

//> 1 1 int:16 0|1
kernel void misaligned(global int* a, int i) {
  a[0] = ((global int4*)(a + i))[1].x;  //! misaligned-access error
}

//> 16 0 svm:16|svm:15
kernel void shared_memory(global int* a) {
  a[get_global_id(0)] = 1;  //! out-of-bounds error
}

//> 1 1 int:1|null
kernel void no_buffer(global int* a) {
  *a = 1;  //! out-of-bounds error
}

//> 8x8 0 image:8x8 image:8x8|image:8x7
kernel void pixel_written(read_only image2d_t in, write_only image2d_t out) {
  const sampler_t clamped = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(out, at, read_imagef(in, clamped, at + 1));  //! out-of-bounds error
}

//> 8 0 image:8x8 sampler:clamp|sampler:none out:8
kernel void pixel_sampled(read_only image2d_t in, sampler_t how, global float* out) {
  int x = get_global_id(0);
  out[x] = read_imagef(in, how, (int2)(x - 1, 0)).x;  //! out-of-bounds error
}
