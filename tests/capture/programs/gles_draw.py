"""Draws 21 vertices with OpenGL ES and no window, and prints the renderer's name."""

from ctypes import CDLL, byref, c_char_p, c_int, c_void_p

egl = CDLL("libEGL.so.1")
gl = CDLL("libGLESv2.so.2")
for function in (egl.eglGetDisplay, egl.eglCreateContext, egl.eglCreatePbufferSurface):
    function.restype = c_void_p
gl.glGetString.restype = c_char_p

EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_NONE = 0x3033, 1, 0x3038
EGL_HEIGHT, EGL_WIDTH, EGL_CONTEXT_CLIENT_VERSION = 0x3056, 0x3057, 0x3098
GL_TRIANGLES, GL_RENDERER, GL_FRAGMENT_SHADER, GL_VERTEX_SHADER = 4, 0x1F01, 0x8B30, 0x8B31
SHADERS = {
    GL_VERTEX_SHADER: b"attribute vec4 place; void main() { gl_Position = place; }",
    GL_FRAGMENT_SHADER: b"void main() { gl_FragColor = vec4(1.0); }",
}


def attributes(*values):
    return (c_int * (len(values) + 1))(*values, EGL_NONE)


display = c_void_p(egl.eglGetDisplay(None))
config = c_void_p()
assert egl.eglInitialize(display, None, None)
wanted = attributes(EGL_SURFACE_TYPE, EGL_PBUFFER_BIT)
assert egl.eglChooseConfig(display, wanted, byref(config), 1, byref(c_int()))
context = c_void_p(egl.eglCreateContext(display, config, None, attributes(EGL_CONTEXT_CLIENT_VERSION, 2)))
surface = c_void_p(egl.eglCreatePbufferSurface(display, config, attributes(EGL_WIDTH, 64, EGL_HEIGHT, 64)))
assert egl.eglMakeCurrent(display, surface, surface, context)

program = gl.glCreateProgram()
for stage, source in SHADERS.items():
    shader = gl.glCreateShader(stage)
    gl.glShaderSource(shader, 1, byref(c_char_p(source)), None)
    gl.glCompileShader(shader)
    gl.glAttachShader(program, shader)
gl.glLinkProgram(program)
gl.glUseProgram(program)
gl.glDrawArrays(GL_TRIANGLES, 0, 21)
gl.glFinish()
print(gl.glGetString(GL_RENDERER).decode())
