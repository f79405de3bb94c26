# The library clwhy_viewer: the page's script and style sheet, as two C++ strings.
find_program(CLWHY_ESBUILD esbuild REQUIRED)
file(GLOB_RECURSE inputs CONFIGURE_DEPENDS src/*.ts style/*.css)

function(clwhy_bundle name language entry)
  add_custom_command(
    OUTPUT ${name}.cpp
    COMMAND ${CLWHY_ESBUILD} ${CMAKE_CURRENT_SOURCE_DIR}/${entry} --bundle --minify
            --target=es2020 --log-level=warning --outfile=${name}.cpp
            "--banner:${language}=extern const char clwhy_viewer_${name}[] = R\"bundle("
            "--footer:${language}=)bundle\"$<SEMICOLON>"
    DEPENDS ${inputs} tsconfig.json
    COMMENT "Bundling viewer/${entry}"
    VERBATIM)
endfunction()

clwhy_bundle(script js src/main.ts)
clwhy_bundle(style css style/main.css)
add_library(clwhy_viewer STATIC script.cpp style.cpp)
# Generated text is nothing for clang-tidy to read.
set_target_properties(clwhy_viewer PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)

# Turns src/data/content.ts into C++: <viewer/tables.hpp>, with the columns of each packed table, and
# <viewer/content.hpp>, with a struct and a to_json for each other interface.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/data/content.ts)
file(READ src/data/content.ts types)
string(REGEX REPLACE "//[^\n]*\n| */\\*\\*[^\n]*\n" "" types "${types}")
string(REGEX MATCH "export interface Tables {([^}]*)}" table_list "${types}")
string(REGEX REPLACE "  ([a-z]+): '([^']*)'" "inline constexpr TableLayout \\1{\"\\1\", \"\\2\"}" tables
                     "${CMAKE_MATCH_1}")
string(REPLACE "${table_list}" "" types "${types}")
string(REPLACE "\n}" "\n};" structs "${types}")
string(REPLACE "export interface" "struct" structs "${structs}")
string(REGEX REPLACE "  ([A-Za-z0-9_]+): ([A-Z][A-Za-z]*)\\[\\];" "  std::vector<\\2> \\1;" structs "${structs}")
string(REGEX REPLACE "  ([A-Za-z0-9_]+): ([A-Z][A-Za-z]*)\\|null;" "  Nullable<\\2> \\1;" structs "${structs}")
string(REGEX REPLACE "  ([A-Za-z0-9_]+): ([A-Z][A-Za-z]*);" "  \\2 \\1;" structs "${structs}")
string(REGEX REPLACE "  ([A-Za-z0-9_]+): [^\n]*;" "  Plain \\1;" structs "${structs}")
string(REGEX REPLACE "export interface ([A-Za-z]+)" "inline void to_json(Json& json, const \\1& it)" writers
                     "${types}")
string(REGEX REPLACE "  ([A-Za-z0-9_]+): [^\n]*;" "  json[\"\\1\"] = it.\\1;" writers "${writers}")
file(CONFIGURE OUTPUT include/viewer/tables.hpp CONTENT "@tables@")
file(CONFIGURE OUTPUT include/viewer/content.hpp CONTENT "@structs@@writers@")
target_include_directories(clwhy_viewer SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/include)
