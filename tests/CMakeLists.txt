find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)
find_package(benchmark CONFIG REQUIRED)
include(GoogleTest)

set(most_seconds 600)
if(CMAKE_CROSSCOMPILING)
  set(most_seconds 7200)  # The emulator is tens of times slower.
endif()

# Tests include by path from the root, and spend their time in the libraries, so they are not worth optimising.
# Those that match ALONE run with no other test beside them.
function(duet_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "ALONE" "SOURCES;USES")
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${name} PRIVATE -O0 -U_FORTIFY_SOURCE)
  target_link_libraries(${name} PRIVATE ${arg_USES} GTest::gmock_main Threads::Threads)
  set(options DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT ${most_seconds})
  if(arg_ALONE)
    gtest_discover_tests(${name} TEST_FILTER ${arg_ALONE} ${options} RUN_SERIAL ON)
    set(options TEST_FILTER -${arg_ALONE} ${options})
  endif()
  gtest_discover_tests(${name} ${options})
endfunction()

duet_tests(engine_tests USES duet_frontend duet_planner duet_sets rapidcheck SOURCES
  engine/arithmetic/integers_test.cc
  engine/arithmetic/tape_test.cc
  engine/arithmetic/translation_test.cc
  engine/backends/additive_test.cc
  engine/backends/authenticated_test.cc
  engine/backends/intersection_test.cc
  engine/backends/cut_and_choose_test.cc
  engine/backends/gmw_test.cc
  engine/backends/half_gates_test.cc
  engine/backends/protocol_test.cc
  engine/backends/schemes_test.cc
  engine/backends/shards_test.cc
  engine/backends/spdz_test.cc
  engine/backends/tinyot_test.cc
  engine/backends/wide_ands_test.cc
  engine/backends/yao_test.cc
  engine/base/budget_test.cc
  engine/base/cache_test.cc
  engine/base/secret_test.cc
  engine/base/text_test.cc
  engine/channel/channel_test.cc
  engine/circuit/arithmetic_test.cc
  engine/circuit/bristol_test.cc
  engine/circuit/builder_test.cc
  engine/circuit/ciphers_test.cc
  engine/circuit/compiler_test.cc
  engine/circuit/costs_test.cc
  engine/circuit/floats_test.cc
  engine/circuit/optimiser_test.cc
  engine/correlations/field_macs_test.cc
  engine/correlations/generator_options_test.cc
  engine/correlations/half_gate_triples_test.cc
  engine/correlations/kinds_test.cc
  engine/correlations/mascot_test.cc
  engine/correlations/sacrificed_triples_test.cc
  engine/correlations/supply_in_turns_test.cc
  engine/correlations/voles_test.cc
  engine/crypto/aes_test.cc
  engine/crypto/field_test.cc
  engine/crypto/stream_test.cc
  engine/crypto/subfield_test.cc
  engine/crypto/transpose_test.cc
  engine/frontend/checker_test.cc
  engine/frontend/errors_test.cc
  engine/frontend/meaning_test.cc
  engine/ir/bounds_test.cc
  engine/ir/interpreter_test.cc
  engine/ir/network_test.cc
  engine/ir/verifier_test.cc
  engine/ir/word_kernels_test.cc
  engine/marks/checks_test.cc
  engine/operators/labelled_rows_test.cc
  engine/operators/switches_test.cc
  engine/ot/base_ot_test.cc
  engine/ot/extension_test.cc
  engine/ot/ferret_test.cc
  engine/ot/kernels_test.cc
  engine/ot/one_of_n_test.cc
  engine/ot/ot_hash_test.cc
  engine/ot/soft_spoken_test.cc
  engine/ot/vole_extension_test.cc
  engine/planner/binding_test.cc
  engine/planner/few_rows_test.cc
  engine/planner/matches_test.cc
  engine/planner/own_lookup_test.cc
  engine/planner/plan_test.cc
  engine/planner/selection_test.cc
  engine/planner/tables_test.cc
  engine/planner/text_key_test.cc
  engine/runtime/operator_test.cc
  engine/sets/altered_peer_test.cc
  engine/sets/answers_test.cc
  engine/sets/failure_rates_test.cc
  engine/sets/grouped_rows_test.cc
  engine/sets/views_test.cc
  engine/values/bit_matrix_test.cc
  engine/values/column_test.cc
  engine/values/inputs_test.cc
  engine/values/marked_shares_test.cc
  engine/values/notations_test.cc
  engine/values/quick_paths_test.cc)

duet_tests(table_tests USES duet_frontend duet_indexes rapidcheck SOURCES
  engine/indexes/indexes_test.cc
  engine/planner/steered_tables_test.cc
  engine/planner/table_costs_test.cc)

duet_tests(sql_tests USES duet_frontend duet_planner SOURCES
  engine/relational/scalars_test.cc
  engine/relational/text_functions_test.cc
  engine/relational/texts_test.cc
  engine/relational/view_rows_test.cc
  engine/sql/binder_test.cc
  engine/sql/privacy_test.cc
  engine/sql/table_checks_test.cc)

# Refills give way to every other thread on the machine, so other tests would starve those that wait for one.
duet_tests(daemon_tests ALONE Pooling.* USES duet_jobs OpenSSL::SSL SOURCES
  daemon/config/config_test.cc
  daemon/config/yaml_test.cc
  daemon/jobs/agreement_test.cc
  daemon/jobs/answer_bounds_test.cc
  daemon/jobs/negotiation_test.cc
  daemon/jobs/offer_test.cc
  daemon/jobs/table_checker_test.cc
  daemon/link/key_update_test.cc
  daemon/link/lane_test.cc
  daemon/link/link_test.cc
  daemon/link/record_cipher_test.cc
  daemon/link/resumption_test.cc
  daemon/pools/altered_peer_test.cc
  daemon/pools/epoch_check_monitor_test.cc
  daemon/pools/generator_cache_test.cc
  daemon/pools/orders_test.cc
  daemon/pools/pools_test.cc
  daemon/pools/storage_test.cc
  daemon/scheduler/follower_test.cc
  daemon/scheduler/prefetch_queue_test.cc
  daemon/scheduler/scheduler_test.cc
  daemon/store/erasure_test.cc
  daemon/store/job_record_test.cc
  daemon/store/store_test.cc)

# Apart from the others, because it replaces some of the C library's calls.
duet_tests(fault_tests USES duet_jobs SOURCES
  daemon/link/resumed_jobs_test.cc
  daemon/pools/fault_test.cc
  daemon/store/start_fault_test.cc
  support/machines.cc)

add_subdirectory(fuzz)

add_executable(kernel_bench bench/kernel_bench.cc)
target_link_libraries(kernel_bench PRIVATE duet_frontend duet_planner benchmark::benchmark)

add_executable(clear_bench bench/clear_bench.cc)
target_link_libraries(clear_bench PRIVATE duet_frontend)

add_executable(link_bench bench/link_bench.cc)
target_link_libraries(link_bench PRIVATE duet_link)
target_include_directories(link_bench PRIVATE ${PROJECT_SOURCE_DIR})
