set(fuzzers block_fuzzer.cc bristol_fuzzer.cc broken_peer.cc fuzzer.cc language_fuzzer.cc link_fuzzer.cc
            link_script.cc sql_fuzzer.cc)
add_compile_definitions(DUET_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Apart from the other tests, because they replace the C++ library's `throw`.
if(DUET_SANITIZE MATCHES fuzzer)
  add_executable(guided_fuzzer guided.cc ${fuzzers})
  set_target_properties(guided_fuzzer PROPERTIES UNITY_BUILD OFF)
  target_include_directories(guided_fuzzer PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(guided_fuzzer PRIVATE duet_jobs GTest::gtest)
  # Only the product's coverage guides the search.
  target_compile_options(guided_fuzzer PRIVATE -fno-sanitize=fuzzer-no-link)
  target_link_options(guided_fuzzer PRIVATE -fsanitize=fuzzer)
elseif(NOT DUET_SANITIZE)
  duet_tests(fuzz_tests USES duet_jobs SOURCES seeded_test.cc ${fuzzers})
endif()
