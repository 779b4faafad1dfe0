#version 450

layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Places { uint places[]; };
layout(binding = 1) buffer Data { uint data[]; };
layout(push_constant) uniform Constants { uint first; };

// Which elements it updates depends on memory.
void main() { data[places[first + gl_GlobalInvocationID.x]] += 1; }
