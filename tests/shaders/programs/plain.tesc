#version 450
layout(vertices = 3) out;

void main() {
  gl_out[gl_InvocationID].gl_Position = gl_in[2 - gl_InvocationID].gl_Position;
  gl_TessLevelInner[0] = gl_TessLevelOuter[gl_InvocationID] = 4;
}
