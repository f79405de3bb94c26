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
