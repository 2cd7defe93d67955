# The fuzzers need clang and a build of their own, which the script `run` makes.
if(NOT HIVEFS_SANITIZE MATCHES fuzzer-no-link)
    return()
endif()

# Of the query engine, only the parser is fuzzed, so only it is compiled.
get_target_property(parser_sources hivefs_query SOURCES)
list(FILTER parser_sources INCLUDE REGEX "/query/parse/")
set_property(TARGET hivefs_query PROPERTY SOURCES ${parser_sources})

foreach(fuzzer parser sequence loader)
    add_executable(fuzz-${fuzzer} ${fuzzer}.c)
    target_link_options(fuzz-${fuzzer} PRIVATE -fsanitize=fuzzer)
    target_link_libraries(fuzz-${fuzzer} PRIVATE hivefs_catalog)
endforeach()
target_link_libraries(fuzz-parser PRIVATE hivefs_query)
