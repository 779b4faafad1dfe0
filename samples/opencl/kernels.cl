kernel void add(global const float* a, global const float* b, global float* sum, uint count) {
  size_t i = get_global_id(0);
  if (i < count) sum[i] = a[i] + b[i];
}

kernel void scale(global float* values, float factor) {
  values[get_global_id(0)] *= factor;
}

kernel void transpose(global const float* from, global float* to, uint side) {
  size_t x = get_global_id(0), y = get_global_id(1);
  to[x * side + y] = from[y * side + x];
}

kernel void sum_groups(global const float* values, global float* sums, local float* partial) {
  size_t lane = get_local_id(0);
  partial[lane] = values[get_global_id(0)];
  for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < step) partial[lane] += partial[lane + step];
  }
  if (lane == 0) sums[get_group_id(0)] = partial[0];
}
