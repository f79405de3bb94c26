// This program expects values that are not finite.

//> 64 0 zero:64 out:64
kernel void mask(global const float* in, global float* out) {
  out[get_global_id(0)] = in[get_global_id(0)] > 0 ? 0 : -INFINITY;
}

//> 64 0 zero:64 out:64
kernel void logarithm(global const float* in, global float* out) {
  out[get_global_id(0)] = log(in[get_global_id(0)]);  //! nan-origin warning
}

// It does not expect a NaN.
//> 64 0 float:64 out:64 1.0|200.0
kernel void softmax(global const float* in, global float* out, float scale) {
  float weight = exp(scale * in[get_global_id(0)]);  //! nan-origin error
  out[get_global_id(0)] = weight / (weight + 1);
}
