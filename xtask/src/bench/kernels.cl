// Small kernels of the kinds that a machine-learning JIT emits.

#define TILE 16
#define HEAD 32

kernel void saxpy(global float *y, global const float *x, float a, uint n) {
  uint i = get_global_id(0);
  if (i < n) y[i] += a * x[i];
}

kernel void reduce(global float *out, global const float *in, uint n) {
  local float partial[256];
  uint lane = get_local_id(0);
  float sum = 0;
  for (uint i = get_global_id(0); i < n; i += get_global_size(0)) sum += in[i];
  partial[lane] = sum;
  for (uint step = 128; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < step) partial[lane] += partial[lane + step];
  }
  if (lane == 0) out[get_group_id(0)] = partial[0];
}

kernel void transpose(global float *out, global const float *in, uint n) {
  local float tile[TILE][TILE + 1];
  uint x = get_local_id(0), y = get_local_id(1);
  uint left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
  tile[y][x] = in[(top + y) * n + left + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[(left + y) * n + top + x] = tile[x][y];
}

kernel void softmax(global float *out, global const float *in, uint n) {
  size_t row = get_global_id(0) * n;
  float most = -INFINITY, sum = 0;
  for (uint i = 0; i < n; i++) most = fmax(most, in[row + i]);
  for (uint i = 0; i < n; i++) sum += native_exp(in[row + i] - most);
  for (uint i = 0; i < n; i++) out[row + i] = native_exp(in[row + i] - most) / sum;
}

kernel void matmul(global float *c, global const float *a, global const float *b, uint n) {
  local float left[TILE][TILE], right[TILE][TILE];
  uint x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (uint start = 0; start < n; start += TILE) {
    left[y][x] = a[row * n + start + x];
    right[y][x] = b[(start + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint k = 0; k < TILE; k++) sum += left[y][k] * right[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + column] = sum;
}

// One query a work-item, with the softmax kept up to date as the keys go by.
kernel void attention(global float *out, global const float *q, global const float *k, global const float *v, uint n) {
  size_t row = get_global_id(0) * HEAD;
  float result[HEAD] = {0}, most = -INFINITY, sum = 0;
  for (size_t key = 0; key < n * HEAD; key += HEAD) {
    float score = 0;
    for (uint i = 0; i < HEAD; i++) score += q[row + i] * k[key + i];
    float next = fmax(most, score), scale = native_exp(most - next), weight = native_exp(score - next);
    for (uint i = 0; i < HEAD; i++) result[i] = result[i] * scale + weight * v[key + i];
    sum = sum * scale + weight;
    most = next;
  }
  for (uint i = 0; i < HEAD; i++) out[row + i] = result[i] / sum;
}
