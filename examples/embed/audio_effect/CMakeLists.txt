cmake_minimum_required(VERSION 3.18)
project(audio_effect C)

find_package(gpuops 0.2 REQUIRED)

add_executable(audio_effect main.c)
target_link_libraries(audio_effect PRIVATE gpuops::static)
gpuops_add_pack(audio_effect kernels SCRIPT warm_up.lua DEPENDS echo.lua)
