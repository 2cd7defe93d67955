# Each NAME.SECTION.md becomes a man page.
include(GNUInstallDirs)
find_program(LOWDOWN lowdown REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.[1-8].md)
foreach(source ${sources})
    get_filename_component(page ${source} NAME_WLE)
    get_filename_component(name ${page} NAME_WLE)
    string(REGEX MATCH "[1-8]$" section ${page})
    string(TOUPPER ${name} title)
    add_custom_command(
        OUTPUT ${page}.gz
        COMMAND ${LOWDOWN} -s -Tman --out-no-smarty --parse-no-super --parse-no-metadata -M title=${title}
                -M section=${section} -M "source=hivefs ${PROJECT_VERSION}" -o ${page} ${source}
        COMMAND gzip -9nf ${page}
        DEPENDS ${source}
        VERBATIM)
    list(APPEND pages ${page}.gz)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${page}.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
endforeach()
add_custom_target(manual ALL DEPENDS ${pages})
