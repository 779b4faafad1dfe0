#version 450
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) out vec4 colour;

void main() {
  for (int i = 0; i < 3; ++i) {
    gl_Position = colour = gl_in[i].gl_Position;
    EmitVertex();
  }
}
