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
