add_executable(hivefs)
add_folder_sources(hivefs)
target_compile_definitions(hivefs PRIVATE HIVEFS_VERSION="${PROJECT_VERSION}")
target_link_libraries(hivefs PRIVATE hivefs_fs hivefs_query)
