pkg_check_modules(FUSE REQUIRED IMPORTED_TARGET fuse3)

add_library(hivefs_fs STATIC)
add_folder_sources(hivefs_fs)
target_link_libraries(hivefs_fs PUBLIC hivefs_catalog PRIVATE PkgConfig::FUSE)
