add_library(bench_harness STATIC child.c command_line.c figures.c)
target_include_directories(bench_harness PUBLIC ..)
target_link_libraries(bench_harness PUBLIC clweave_internal)
