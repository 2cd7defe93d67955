pkg_check_modules(LMDB REQUIRED IMPORTED_TARGET lmdb)

add_library(hivefs_catalog STATIC)
add_folder_sources(hivefs_catalog)
target_link_libraries(hivefs_catalog PUBLIC hivefs_codec PRIVATE PkgConfig::LMDB)
