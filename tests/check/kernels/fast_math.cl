//options: -cl-fast-relaxed-math

// The result is rounded, as this option leaves its last bits to the optimiser.
//> 64 0 float:64 out:64 9.0|0.5
kernel void pull(global const float* at, global float* force, float centre) {
  float gap = at[get_global_id(0)] - centre, share = gap / (gap * gap);
  force[get_global_id(0)] = share == share ? rint(999 * share) : 0;  //! nan-origin error
}
