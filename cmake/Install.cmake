include(CMakePackageConfigHelpers)

set(seira_package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Seira)
install(TARGETS seira EXPORT SeiraTargets FILE_SET HEADERS)
install(EXPORT SeiraTargets NAMESPACE Seira:: DESTINATION ${seira_package_dir})
if(SEIRA_HAS_COMM)
  install(TARGETS seira_comm seira_mpi_check EXPORT SeiraCommTargets FILE_SET HEADERS)
  install(EXPORT SeiraCommTargets NAMESPACE Seira:: DESTINATION ${seira_package_dir})
endif()
configure_package_config_file(cmake/SeiraConfig.cmake.in SeiraConfig.cmake
                              INSTALL_DESTINATION ${seira_package_dir})
write_basic_package_version_file(SeiraConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/SeiraConfig.cmake ${PROJECT_BINARY_DIR}/SeiraConfigVersion.cmake
        DESTINATION ${seira_package_dir})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/Seira)
