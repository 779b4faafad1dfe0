#version 450
layout(local_size_x = 8, local_size_y = 4) in;
layout(set = 0, binding = 0) buffer Results { vec4 values[]; } results;
layout(set = 1, binding = 0) uniform Scale { vec4 factor; } scale;
layout(set = 1, binding = 1) uniform sampler2D picture;
layout(set = 1, binding = 2) uniform Bias { vec4 term; } bias;
layout(push_constant) uniform Window { uint first; uint unused; uint step; uint zero; } window;
// Stored after the instructions.
const float kWeights[24] = float[](1.5, 2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67,
                                   71, 73, 79, 83);

void main() {
  const uint id = gl_GlobalInvocationID.x * window.step + window.first + window.zero;
  results.values[id] = textureLod(picture, vec2(id), 0) * scale.factor * kWeights[id % 24] + bias.term;
}
