add_executable(write-function-manual EXCLUDE_FROM_ALL write_manual.c)
target_link_libraries(write-function-manual PRIVATE hivefs_query)
add_dependencies(test-programs write-function-manual)
