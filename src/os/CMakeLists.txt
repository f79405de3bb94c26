# A header for each service of the operating system, and a folder of sources for each system.

# Needs libc alone, so that the recorder can link it.
set(libc_only clock file file_server machine memory process thread)
if(WIN32)
  list(APPEND libc_only injection win32)
endif()
list(TRANSFORM libc_only REPLACE .+ ${CLWHY_SYSTEM}/\\0.cpp)
add_library(clwhy_os_core STATIC ${libc_only})
clwhy_defaults(clwhy_os_core)
set_target_properties(clwhy_os_core PROPERTIES POSITION_INDEPENDENT_CODE ON
                                               CXX_VISIBILITY_PRESET hidden)
target_compile_options(clwhy_os_core PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics)
target_compile_definitions(clwhy_os_core INTERFACE _FILE_OFFSET_BITS=64)
if(WIN32 OR CMAKE_SIZEOF_VOID_P EQUAL 4)  # elsewhere it only swaps in fcntl64, which musl lacks
  target_compile_definitions(clwhy_os_core PRIVATE _FILE_OFFSET_BITS=64)
endif()
if(WIN32)
  # gmtime_r, 64-bit offsets, and no macros with common names.
  target_compile_definitions(clwhy_os_core PUBLIC _POSIX_THREAD_SAFE_FUNCTIONS=200112L
                                                  NOMINMAX WIN32_LEAN_AND_MEAN)
  target_link_libraries(clwhy_os_core PUBLIC ntdll)
else()
  target_link_libraries(clwhy_os_core PUBLIC -pthread)
endif()

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp ${CLWHY_SYSTEM}/*.cpp)
list(REMOVE_ITEM sources ${libc_only})
add_library(clwhy_os STATIC ${sources})
clwhy_defaults(clwhy_os)
target_link_libraries(clwhy_os PUBLIC clwhy_os_core ${CMAKE_DL_LIBS})
if(WIN32)
  enable_language(RC)
  add_library(clwhy_manifest OBJECT windows/manifest.rc)
  target_link_libraries(clwhy_os INTERFACE $<TARGET_OBJECTS:clwhy_manifest>)
endif()
# Where an installed tool finds its libraries and helpers, from its own folder.
file(RELATIVE_PATH private_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/clwhy)
target_compile_definitions(clwhy_os PRIVATE CLWHY_PRIVATE_FOLDER="${private_folder}")

if(CLWHY_TOOL)
  find_library(DW_LIBRARY dw REQUIRED)
  find_library(ELF_LIBRARY elf REQUIRED)
  find_package(ZLIB REQUIRED)
  file(GLOB sources CONFIGURE_DEPENDS debug_info/*.cpp)
  add_library(clwhy_os_debug_info STATIC ${sources})
  clwhy_defaults(clwhy_os_debug_info)
  target_link_libraries(clwhy_os_debug_info PUBLIC clwhy_os clwhy_text_plain
                                                   ${DW_LIBRARY} ${ELF_LIBRARY} ZLIB::ZLIB)
endif()
