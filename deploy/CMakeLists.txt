include(GNUInstallDirs)
set(data ${CMAKE_INSTALL_DATADIR})

add_custom_command(OUTPUT duet.1 DEPENDS duet COMMAND duet __manual > duet.1)
add_custom_target(manual ALL DEPENDS duet.1)

install(TARGETS duet duetd)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/duet.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion/duet.bash RENAME duet DESTINATION ${data}/bash-completion/completions)
install(FILES completion/duetd.bash RENAME duetd DESTINATION ${data}/bash-completion/completions)
install(FILES completion/duet.zsh RENAME _duet DESTINATION ${data}/zsh/vendor-completions)
install(FILES duet.sysusers RENAME duet.conf DESTINATION lib/sysusers.d)
install(FILES duet.tmpfiles RENAME duet.conf DESTINATION lib/tmpfiles.d)
install(FILES ../config/duet.yaml DESTINATION ${data}/duet)
install(DIRECTORY ../proto grafana prometheus DESTINATION ${data}/duet
        PATTERN CMakeLists.txt EXCLUDE PATTERN alerts_test.yml EXCLUDE PATTERN python EXCLUDE PATTERN buf.yaml EXCLUDE
        PATTERN grpc EXCLUDE)
install(FILES ../README.md ../LICENSE DESTINATION ${data}/doc/duet)
install(DIRECTORY ../docs DESTINATION ${data}/doc/duet)

# These name installed files. `cmake --install --prefix` can still change where those are, so it is filled in then.
function(install_with_prefix file folder)
  install(CODE "
    get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}\" ABSOLUTE)
    file(READ \"${CMAKE_CURRENT_SOURCE_DIR}/${file}\" text)
    string(REPLACE /usr/ \"\${prefix}/\" text \"\${text}\")
    file(WRITE \"${CMAKE_CURRENT_BINARY_DIR}/${file}\" \"\${text}\")
    file(INSTALL \"${CMAKE_CURRENT_BINARY_DIR}/${file}\" DESTINATION \"\${prefix}/${folder}\")")
endfunction()
install_with_prefix(duetd.service lib/systemd/system)
install_with_prefix(duetd.8 ${CMAKE_INSTALL_MANDIR}/man8)
