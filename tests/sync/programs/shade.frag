#version 450
#extension GL_EXT_samplerless_texture_functions : require

layout(binding = 0) uniform texture2D scene;
layout(binding = 1) uniform texture2D depth;
layout(binding = 2) readonly buffer Lights { vec4 lights[]; };
layout(location = 0) out vec4 colour;

void main() {
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  colour = texelFetch(scene, pixel, 0) * texelFetch(depth, pixel, 0).r + lights[pixel.x & 63];
}
