#version 330 core
// Light each face once, as `software._illumination` does. pyrender fills in the
// locations and the matrices.

layout(location = 0) in vec3 position;
layout(location = NORMAL_LOC) in vec3 normal;
layout(location = COLOR_0_LOC) in vec4 colour;

uniform mat4 V;
uniform mat4 P;
uniform vec3 to_key_light;
uniform vec3 strengths;  // Of the ambient light, the headlight and the key light.

flat out vec4 shade;

void main() {
    vec4 point = V * vec4(position, 1.0);
    vec3 turned = mat3(V) * normal;
    vec3 facing = faceforward(turned, point.xyz, turned);
    vec3 cosines = vec3(1.0, abs(facing.z), max(dot(facing, to_key_light), 0.0));
    shade = vec4(colour.rgb * dot(strengths, cosines), 1.0);
    gl_Position = P * point;
}
