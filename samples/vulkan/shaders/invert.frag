#version 450

layout(input_attachment_index = 0, binding = 0) uniform subpassInput scene;
layout(location = 0) out vec4 colour;

void main() { colour = vec4(1.0 - subpassLoad(scene).rgb, 1.0); }
