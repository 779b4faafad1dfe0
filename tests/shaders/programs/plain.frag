#version 450
layout(location = 0) in vec4 colour;
layout(set = 0, binding = 0) buffer Values { vec4 values[]; };

void main() {
  if (colour.a < 0.5) discard;
  values[uint(gl_FragCoord.x)] = colour;
}
