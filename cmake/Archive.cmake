# The relocatable archive of `berth` and the C library, which scripts/build-binaries takes from the
# wheel's build. pip installs none of it.
set(part COMPONENT archive EXCLUDE_FROM_ALL)
install(TARGETS berth berth_c
  RUNTIME DESTINATION bin ${part} LIBRARY DESTINATION lib ${part} PUBLIC_HEADER DESTINATION include ${part})
install(DIRECTORY ${PROJECT_BINARY_DIR}/share DESTINATION . ${part})
install(FILES CONTRIBUTING.md LICENSE README.md DESTINATION share/doc/berth ${part})
install(DIRECTORY docs examples DESTINATION share/doc/berth ${part} PATTERN Doxyfile EXCLUDE)

set(pc_to_headers ../../include)
configure_file(cmake/berth-c.pc.in berth-c.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/berth-c.pc DESTINATION lib/pkgconfig ${part})
