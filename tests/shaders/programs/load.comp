#version 450
#extension GL_EXT_control_flow_attributes : require
// Specialization constants choose how much of each resource it takes.
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint kLive = 1;
layout(constant_id = 2) const uint kShared = 1;
layout(constant_id = 3) const uint kPrivate = 1;
layout(set = 0, binding = 0) buffer Values { vec4 values[]; };
shared float tile[kShared];

void main() {
  const uint id = gl_GlobalInvocationID.x;
  vec4 live[kLive];
  [[unroll]] for (uint i = 0; i < kLive; ++i) live[i] = values[id + i];
  while (live[0].x < values[0].y) {
    [[unroll]] for (uint i = 0; i < kLive; ++i) live[i] = live[i] * live[(i + 1) % kLive] + 1;
  }
  if (kShared > 1) {
    tile[id % kShared] = live[0].x;
    barrier();
    live[0].y = tile[uint(live[0].z) % kShared];
  }
  if (kPrivate > 1) {
    float own[kPrivate];
    for (uint i = 0; i < uint(live[0].w); ++i) own[i % kPrivate] = values[i].x;
    live[0].z = own[id % kPrivate];
  }
  [[unroll]] for (uint i = 0; i < kLive; ++i) values[id + i] = live[i];
}
