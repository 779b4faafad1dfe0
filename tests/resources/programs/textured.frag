#version 450
#extension GL_EXT_samplerless_texture_functions : require

layout(binding = 0) uniform texture2D picture;
layout(binding = 1) readonly buffer Tint { vec4 tint; };
layout(binding = 2) readonly buffer Unused { vec4 unused; };
layout(location = 0) out vec4 colour;

void main() { colour = texelFetch(picture, ivec2(gl_FragCoord.xy), 0) * tint; }
