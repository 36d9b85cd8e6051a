#pragma once
typedef unsigned int GLenum;
typedef unsigned int GLuint;
/* On Arm, cuda_gl_interop.h takes this as the sign that OpenGL was included first. */
#define GL_VERSION
