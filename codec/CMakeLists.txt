pkg_check_modules(CODEC REQUIRED IMPORTED_TARGET
                  libisal snappy liblz4 libzstd libpcre2-8 libxxhash)

add_library(hivefs_codec STATIC)
add_folder_sources(hivefs_codec)
target_link_libraries(hivefs_codec PUBLIC PkgConfig::CODEC bz2 m Threads::Threads ${CMAKE_DL_LIBS})
