# A board build is small, and needs two sets of headers that are the same on every architecture.

add_compile_options(-ffunction-sections -fdata-sections -Wno-psabi)

# An SDK may lack them. Links to just these keep the rest of the host's /usr/include out of reach.
set(borrowed ${PROJECT_BINARY_DIR}/borrowed-headers)
file(MAKE_DIRECTORY ${borrowed})
find_path(CLWHY_CL_HEADERS CL/cl_layer.h CMAKE_FIND_ROOT_PATH_BOTH REQUIRED)
find_path(CLWHY_XXHASH_HEADER xxhash.h CMAKE_FIND_ROOT_PATH_BOTH REQUIRED)
file(CREATE_LINK ${CLWHY_CL_HEADERS}/CL ${borrowed}/CL SYMBOLIC)
file(CREATE_LINK ${CLWHY_XXHASH_HEADER}/xxhash.h ${borrowed}/xxhash.h SYMBOLIC)
set(OpenCL_INCLUDE_DIR ${borrowed} CACHE PATH "Folder that holds CL/cl.h")
include_directories(SYSTEM ${borrowed})

if(ANDROID)
  if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
    message(FATAL_ERROR "clwhy records 64-bit programs: pass -DANDROID_ABI=arm64-v8a or x86_64")
  endif()
  # The NDK's two toolchain files keep the API level in different variables.
  if(CMAKE_SYSTEM_VERSION LESS 28 AND NOT ANDROID_PLATFORM_LEVEL GREATER_EQUAL 28)
    message(FATAL_ERROR "clwhy needs Android 9: pass -DANDROID_PLATFORM=android-28 or later")
  endif()
  add_link_options(LINKER:-z,max-page-size=16384)  # for phones with pages of 16 KiB
endif()
