#version 450
layout(location = 0) out vec4 colour;

void main() { gl_Position = colour = vec4(gl_VertexIndex, gl_InstanceIndex, 0, 1); }
