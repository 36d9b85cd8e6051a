cmake_minimum_required(VERSION 3.26)
project(cuda_core LANGUAGES C)

include(build_support/extensions.cmake)
