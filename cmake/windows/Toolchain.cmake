# Cross-builds for Windows x64 with mingw-w64's headers and libraries for the UCRT. The compiler is clang,
# because the allocator hooks need native thread-local storage, which GCC emulates with malloc.
# scripts/lib/windows.sh installs everything that is named here.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)

set(triple x86_64-w64-mingw32)
set(TICKWISE_DEPS $ENV{TICKWISE_DEPS} CACHE PATH "Where the scripts keep what they install")
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES TICKWISE_DEPS)
set(mingw ${TICKWISE_DEPS}/conda/mingw)
set(TICKWISE_CONDA_LIBRARIES ${TICKWISE_DEPS}/conda/windows-libraries/Library)
set(TICKWISE_BUILT_LIBRARIES ${TICKWISE_DEPS}/windows/libraries)
set(JVMTI_INCLUDE_DIR ${TICKWISE_DEPS}/conda/windows-jdk/Library/lib/jvm/include)
file(GLOB gcc ${mingw}/lib/gcc/${triple}/*)

set(CMAKE_SYSROOT ${mingw}/${triple}/sysroot/usr)
set(CMAKE_C_COMPILER clang)
set(CMAKE_CXX_COMPILER clang++)
set(CMAKE_C_COMPILER_TARGET ${triple})
set(CMAKE_CXX_COMPILER_TARGET ${triple})
set(CMAKE_RC_COMPILER ${mingw}/bin/${triple}-windres)
foreach(tool ar ranlib strip)
  string(TOUPPER ${tool} name)
  set(CMAKE_${name} ${mingw}/bin/${triple}-${tool} CACHE FILEPATH "")
endforeach()

set(CMAKE_C_FLAGS_INIT "-D_WIN32_WINNT=0x0A00 -DWIN32_LEAN_AND_MEAN -D__USE_MINGW_ANSI_STDIO=0")
set(CMAKE_CXX_FLAGS_INIT "-isystem ${gcc}/include/c++ -isystem ${gcc}/include/c++/${triple}")
# Debugging information goes in PDB files, where tickwise itself looks for names.
set(CMAKE_C_FLAGS_INIT "${CMAKE_C_FLAGS_INIT} -gcodeview")
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-Qunused-arguments -fuse-ld=lld -Wl,--pdb= -static -pthread -B${gcc} -L${gcc}")
endforeach()

set(CMAKE_FIND_ROOT_PATH ${TICKWISE_BUILT_LIBRARIES} ${TICKWISE_CONDA_LIBRARIES})
set(CMAKE_PREFIX_PATH /)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(PKG_CONFIG_USE_CMAKE_PREFIX_PATH OFF)
set(ENV{PKG_CONFIG_LIBDIR} ${TICKWISE_BUILT_LIBRARIES}/lib/pkgconfig)
unset(ENV{PKG_CONFIG_PATH})
