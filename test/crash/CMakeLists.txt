# It is loaded ahead of a sanitizer's runtime, so it must not need one.
add_library(faults MODULE EXCLUDE_FROM_ALL faults.c)
target_compile_options(faults PRIVATE -fno-sanitize=all -U_FILE_OFFSET_BITS -U_FORTIFY_SOURCE)
target_link_options(faults PRIVATE -fno-sanitize=all)
target_link_libraries(faults PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
set_target_properties(faults PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(test-programs faults)
