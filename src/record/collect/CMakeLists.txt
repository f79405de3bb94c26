clwhy_module(collect clwhy_drain clwhy_os clwhy_text_plain clwhy_probe ${CMAKE_DL_LIBS} -pthread)
# Where an installed tool finds the recorder, from its own folder.
file(RELATIVE_PATH recorder_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/clwhy)
target_compile_definitions(clwhy_collect PRIVATE CLWHY_RECORDER_FOLDER="${recorder_folder}")
