# Static libraries for Windows, from the Debian sources that scripts/windows-dependencies unpacks in
# ${SOURCES}. Their own build systems would spend minutes asking what this one compiler has.
cmake_minimum_required(VERSION 3.21)
project(libraries C)
add_compile_options(-O1 -w -ffunction-sections)

file(GLOB zstd ${SOURCES}/libzstd-*/lib)
file(GLOB sources ${zstd}/common/*.c ${zstd}/compress/*.c ${zstd}/decompress/*.c)
add_library(zstd STATIC ${sources})
target_compile_options(zstd PRIVATE -O2)
target_compile_definitions(zstd PRIVATE ZSTD_DISABLE_ASM DYNAMIC_BMI2=0 ZSTD_TRACE=0)

file(GLOB sqlite ${SOURCES}/sqlite3-*/Makefile.linux-gcc)
cmake_path(GET sqlite PARENT_PATH sqlite)
add_custom_command(OUTPUT sqlite3.c sqlite3.h
                   COMMAND make -s -f ${sqlite}/Makefile.linux-gcc TOP=${sqlite} OPTS= sqlite3.c)
add_library(sqlite3 STATIC sqlite3.c)
target_compile_definitions(sqlite3 PRIVATE SQLITE_ENABLE_MATH_FUNCTIONS SQLITE_OMIT_LOAD_EXTENSION)

file(GLOB zip ${SOURCES}/libzip-*/lib)
foreach(name _CLOSE _DUP _FDOPEN _FILENO _SETMODE _STRDUP _STRICMP _UNLINK FILENO FSEEKO FTELLO
             SNPRINTF STRCASECMP STRDUP STRTOLL STRTOULL STDBOOL_H STRINGS_H UNISTD_H)
  set(HAVE_${name} ON)
endforeach()
foreach(bits 8 16 32 64)
  set(ZIP_INT${bits}_T int${bits}_t)
  set(ZIP_UINT${bits}_T uint${bits}_t)
endforeach()
set(LIBZIP_TYPES_INCLUDE "#include <inttypes.h>")
set(ZIP_NULLABLE_DEFINES "#define _Nullable\n#define _Nonnull")
set(ZIP_STATIC ON)
set(SIZEOF_OFF_T 4)
set(SIZEOF_SIZE_T 8)
configure_file(${zip}/../cmake-config.h.in config.h)
configure_file(${zip}/../cmake-zipconf.h.in zipconf.h)
add_library(ZLIB::ZLIB INTERFACE IMPORTED)
set(PROJECT_SOURCE_DIR ${zip}/..)
add_subdirectory(${zip} zip)
target_compile_definitions(zip PRIVATE WIN32_LEAN_AND_MEAN)

file(GLOB elfutils ${SOURCES}/elfutils-*/libelf)
cmake_path(GET elfutils PARENT_PATH elfutils)
foreach(header ar byteswap endian error libintl sys/mman)
  file(WRITE ${PROJECT_BINARY_DIR}/elfutils/${header}.h "")  # elfutils/config.h has their parts
endforeach()
file(GLOB elf_sources ${elfutils}/libelf/*.c)
list(FILTER elf_sources EXCLUDE REGEX "_update|nlist|checksum|getarsym")
file(GLOB dw_sources ${elfutils}/libdw/*.c ${elfutils}/libdwelf/dwelf_*_gnu_*.c)
list(FILTER dw_sources EXCLUDE REGEX "[/_t]cfi|/cie|/fde|frame|macro|pubnames")
add_library(elf STATIC ${elf_sources})
add_library(dw STATIC ${dw_sources})
foreach(target elf dw)
  target_compile_definitions(${target} PRIVATE HAVE_CONFIG_H)
  target_include_directories(${target} PRIVATE elfutils ${PROJECT_BINARY_DIR}/elfutils ${elfutils}/lib
                             ${elfutils}/libelf ${elfutils}/libdw ${elfutils}/libdwelf)
endforeach()

install(TARGETS zstd sqlite3 zip elf dw ARCHIVE DESTINATION lib)
install(FILES ${zstd}/zstd.h ${PROJECT_BINARY_DIR}/sqlite3.h ${zip}/zip.h ${PROJECT_BINARY_DIR}/zipconf.h
              ${elfutils}/libelf/elf.h ${elfutils}/libelf/gelf.h ${elfutils}/libelf/libelf.h
              ${elfutils}/libdw/dwarf.h DESTINATION include)
install(FILES ${elfutils}/libdw/libdw.h ${elfutils}/libdwelf/libdwelf.h DESTINATION include/elfutils)
