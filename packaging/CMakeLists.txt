# What an installation holds besides the targets.

set(generated ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(
  OUTPUT clwhy.1 clwhy.bash clwhy.fish _clwhy
  COMMAND clwhy manual > clwhy.1
  COMMAND clwhy completion bash > clwhy.bash
  COMMAND clwhy completion fish > clwhy.fish
  COMMAND clwhy completion zsh > _clwhy
  DEPENDS clwhy)
add_custom_target(manual ALL DEPENDS ${generated}/clwhy.1)

set(data ${CMAKE_INSTALL_DATADIR})
install(FILES ${generated}/clwhy.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${generated}/clwhy.bash DESTINATION ${data}/bash-completion/completions RENAME clwhy)
install(FILES ${generated}/clwhy.fish DESTINATION ${data}/fish/vendor_completions.d)
install(FILES ${generated}/_clwhy DESTINATION ${data}/zsh/vendor-completions)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)

# The tarball and the wheel put the libraries that the tool needs here. An RPATH, unlike a RUNPATH,
# also serves those libraries' own needs.
file(RELATIVE_PATH bundled ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/clwhy/bundled)
set_target_properties(clwhy PROPERTIES INSTALL_RPATH $ORIGIN/${bundled})
target_link_options(clwhy PRIVATE -Wl,--disable-new-dtags)
