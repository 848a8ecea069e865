if(NOT DUET_SANITIZE)
  add_compile_options($<$<CONFIG:Release>:-O3>)
endif()

duet_library(base SOURCES budget.cc decoder.cc errors.cc printable.cc secret.cc text.cc
             USES fmt::fmt HIDES PkgConfig::sodium)

duet_library(crypto SOURCES aes.cc field.cc field_kernels.cc hash.cc portable_aes.cc prime_field.cc random.cc
                            short_blake.cc short_sha.cc stream.cc subfield.cc transpose.cc
             USES duet_base PkgConfig::sodium HIDES OpenSSL::Crypto)
# For SHA256_Transform. EVP allocates for each digest, which takes longer than one compression.
target_compile_definitions(duet_crypto PRIVATE OPENSSL_SUPPRESS_DEPRECATED)
duet_kernels(duet_crypto crypto/aes_simd.cc aesni vaes256 vaes512 neon)
duet_kernels(duet_crypto crypto/field_simd.cc pclmul vpclmul256 vpclmul512 pmull)
duet_kernels(duet_crypto crypto/short_blake_simd.cc avx2 avx512)
duet_kernels(duet_crypto crypto/subfield_simd.cc pclmul vpclmul256 vpclmul512 pmull)
duet_kernels(duet_crypto crypto/transpose_simd.cc sse2 avx2 gfni512 neon)

duet_library(channel SOURCES channel.cc memory_channel.cc USES duet_base)

duet_library(ot SOURCES base_ot.cc checked_extension.cc ferret.cc kernels.cc lpn.cc matrix.cc one_of_n.cc ot_hash.cc
                        pads.cc soft_spoken.cc transfer.cc vole_arithmetic.cc vole_extension.cc
             USES duet_channel duet_crypto)
duet_kernels(duet_ot ot/kernels_simd.cc aesni vaes256 vaes512 neon)

duet_library(correlations SOURCES and_triples.cc bit_triples.cc commitments.cc cope.cc field_macs.cc
                                  generator_options.cc half_gate_triples.cc sacrificed_triples.cc short_bits.cc keys.cc
                                  kinds.cc mac_checker.cc mascot.cc ot_source.cc ots.cc ring_triples.cc shared_bits.cc
                                  supply.cc supply_in_turns.cc triple_strategy.cc voles.cc wide_ring_triples.cc
             USES duet_ot)

duet_library(circuit SOURCES adder.cc bit_heap.cc bitwise.cc bristol_reader.cc bristol_writer.cc builder.cc
                             ciphers.cc circuit.cc comparator.cc compiler.cc cut_set.cc cuts.cc divider.cc
                             fields.cc float_parts.cc floats.cc multiplier.cc optimiser.cc sboxes.cc simplifier.cc
                             wide_ands.cc words.cc
             USES duet_crypto HIDES PkgConfig::gmp)

duet_library(values SOURCES bit_matrix.cc clear_rows.cc column.cc column_rules.cc dictionary.cc input_reader.cc inputs.cc marks.cc
                            notations.cc shares.cc signature.cc spelling.cc text_checks.cc text_hash.cc
                            text_hasher.cc text_rows.cc timestamps.cc type.cc
             USES duet_circuit PkgConfig::gmp HIDES PkgConfig::utf8proc)

duet_library(sets SOURCES band.cc checked_intersection.cc chosen_voles.cc cuckoo.cc halved_match.cc intersection.cc
                          key_hash.cc match.cc match_encoder.cc match_store.cc oprf.cc parameters.cc row_words.cc
                          table_index.cc tag_list.cc
             USES duet_correlations duet_values)
duet_kernels(duet_sets sets/band_simd.cc avx2 avx512)

duet_library(ir SOURCES bounds.cc cells.cc clear_tables.cc computation.cc gates.cc graph.cc graph_arrays.cc
                        graph_tables.cc interpreter.cc kernels/kernel_set.cc kernels/limbs.cc leak_bound.cc lifetimes.cc
                        network.cc operations.cc printer.cc ranks.cc reducer.cc rounding.cc row_program.cc subgraph.cc
                        verifier.cc word_kernels.cc word_steps.cc
                        clear_runs.cc
                        equal_nodes.cc
                        merged_tables.cc
                        network_nodes.cc
                        wide_rows.cc
             USES duet_values)
duet_kernels(duet_ir ir/kernels/kernel_set.cc fma256 avx512)
# With errno, sqrt is not vectorised.
set_source_files_properties(ir/kernels/kernel_set.cc PROPERTIES COMPILE_OPTIONS -fno-math-errno
                                                                SKIP_UNITY_BUILD_INCLUSION ON)

duet_library(marks SOURCES checks.cc exact_values.cc flags.cc origin.cc outputs.cc own_tables.cc ranges.cc
             USES duet_ir)

duet_library(relational SOURCES
             builder.cc
             compiled_query.cc
             dependencies.cc
             early_aggregation.cc
             estimates.cc
             expression.cc
             frame.cc
             group_joins.cc
             join_keys.cc
             join_order.cc
             lower_groups.cc
             lower_joins.cc
             lower_orders.cc
             lower_steps.cc
             lowerer.cc
             lowering.cc
             normalise.cc
             opened_views.cc
             outline.cc
             planning.cc
             ports.cc
             printer.cc
             range_keys.cc
             relation.cc
             rewrites/decorrelate.cc
             rewrites/drop_unread.cc
             rewrites/fewer_group_joins.cc
             rewrites/fold_logic.cc
             rewrites/inline_maps.cc
             rewrites/nulls.cc
             rewrites/pivot_groups.cc
             rewrites/possible_values.cc
             rewrites/pull_up.cc
             rewrites/push_filters.cc
             rewrites/push_group_joins.cc
             rewrites/rewriting.cc
             rewrites/unnest.cc
             scalar_checks.cc
             scalar_dates.cc
             scalar_floats.cc
             scalar_logic.cc
             scalar_numbers.cc
             scalars.cc
             split_calls.cc
             sql_notations.cc
             sql_type.cc
             table_keys.cc
             table_cells.cc
             table_checks.cc
             term_evaluator.cc
             terms.cc
             text_casts.cc
             text_choices.cc
             text_demands.cc
             text_derivation.cc
             text_forms.cc
             text_functions.cc
             text_inputs.cc
             text_lookups.cc
             text_outputs.cc
             text_plan.cc
             texts.cc
             totals.cc
             verifier.cc
             view_order.cc
             view_rows.cc
             USES duet_marks HIDES PkgConfig::utf8proc)

duet_library(frontend SOURCES bristol/call_on_rows.cc duet/arrays.cc duet/builtins.cc duet/checker.cc
                              duet/conversions.cc duet/decimals.cc duet/declarations.cc duet/error_reporter.cc
                              duet/evaluator.cc duet/lexer.cc duet/literals.cc duet/operators.cc duet/parser.cc
                              duet/ports.cc duet/public_numbers.cc duet/row_flow.cc duet/scale_rules.cc duet/tables.cc
                              duet/type_rules.cc duet/variable.cc duet/walker.cc program.cc
                              bristol/front_end.cc
                              duet/front_end.cc
                              sql_front_end.cc
             USES duet_relational)

# A part of the front end that is compiled apart, since it is as large as the rest.
add_library(duet_sql OBJECT
            frontend/sql/aggregates.cc
            frontend/sql/arithmetic.cc
            frontend/sql/binder.cc
            frontend/sql/comparisons.cc
            frontend/sql/context.cc
            frontend/sql/conversions.cc
            frontend/sql/expressions.cc
            frontend/sql/from.cc
            frontend/sql/functions.cc
            frontend/sql/grammar.cc
            frontend/sql/grouping.cc
            frontend/sql/intervals.cc
            frontend/sql/joins.cc
            frontend/sql/library.cc
            frontend/sql/literals.cc
            frontend/sql/node.cc
            frontend/sql/parser.cc
            frontend/sql/predicates.cc
            frontend/sql/scope.cc
            frontend/sql/select.cc
            frontend/sql/select_list.cc
            frontend/sql/selection.cc
            frontend/sql/subqueries.cc
            frontend/sql/tables.cc
            frontend/sql/text_functions.cc
            frontend/sql/ties.cc
            frontend/sql/type_names.cc
            frontend/sql/views.cc
            frontend/sql/windows.cc)
target_include_directories(duet_sql PRIVATE $<TARGET_PROPERTY:duet_frontend,INCLUDE_DIRECTORIES>)
target_include_directories(duet_sql SYSTEM PRIVATE ${PG_QUERY_HEADERS} ${PROTOBUF_C_HEADERS})
target_link_libraries(duet_sql PRIVATE duet_relational)
target_sources(duet_frontend PRIVATE $<TARGET_OBJECTS:duet_sql>)
target_link_libraries(duet_frontend PRIVATE ${PG_QUERY_LIBRARY} Threads::Threads)

duet_library(arithmetic SOURCES digits.cc encoding.cc integers.cc limbs.cc masks.cc recorder.cc schedule.cc tape.cc
                                tape_printer.cc tape_verifier.cc translation.cc wrapping_product.cc
             USES duet_ir)

duet_library(compiler SOURCES circuit_cache.cc circuit_printer.cc circuit_verifier.cc draft.cc fragment.cc
                              ring_circuit.cc split_circuit.cc
             USES duet_arithmetic)

duet_library(runtime SOURCES backend.cc batches.cc circuit_use.cc clear_registers.cc cost.cc executor.cc footprint.cc
                             local_input_stream.cc operator.cc plan.cc plan_printer.cc plan_verifier.cc
                             sliced_machine.cc
             USES duet_compiler duet_correlations)

duet_library(operators SOURCES arithmetic.cc checked_intersect.cc groups.cc local.cc map.cc match.cc network.cc open.cc
                               permute.cc plan_builder.cc prefix_sum.cc reduce.cc route.cc send_texts.cc switches.cc wavefront.cc
                               key_totals.cc
             USES duet_runtime duet_sets)

duet_library(backends SOURCES additive/additive.cc additive/exchange.cc additive/words.cc authenticated/authenticated.cc
                              authenticated/labels.cc authenticated/masks.cc backends.cc
                              bound/bound_backend.cc bound/masked_inputs.cc cut_and_choose/copy.cc
                              cut_and_choose/cut_and_choose.cc cut_and_choose/encoding.cc cut_and_choose/evaluator.cc
                              cut_and_choose/garbler.cc cut_and_choose/output_mac.cc gmw/and_level.cc gmw/gmw.cc
                              gmw/share_machine.cc gmw/wide_choice.cc gmw/wide_level.cc intersection/intersection.cc
                              intersection/plain_lookup.cc spdz/player.cc spdz/rounds.cc spdz/spdz.cc
                              tinyot/tinyot.cc yao/block_machine.cc yao/garbling.cc yao/grr3.cc yao/half_gates.cc
                              yao/input_labels.cc yao/prf_ss.cc yao/sharded_garbling.cc yao/yao.cc
             USES duet_operators)
duet_kernels(duet_backends backends/yao/half_gates_simd.cc aesni vaes256 vaes512 neon)

duet_library(planner SOURCES answer_bounds.cc
                             job_memory.cc
                             compaction.cc
                             runs.cc
                             steered_tables.cc
                             blocks.cc
                             few_rows.cc
                             own_lookup.cc
                             arithmetise.cc binding.cc choice.cc factored_sums.cc flatten.cc joint_work.cc link_time.cc
                             local_work.cc lookup.cc matches.cc messages.cc method.cc ordering.cc phases.cc planner.cc
                             ring_widths.cc selection.cc simplify.cc sums_by_bin.cc tables.cc whole_intersection.cc
             USES duet_backends)

duet_library(indexes SOURCES entry_circuit.cc index_choice.cc indexable_lookups.cc indexed_computation.cc
             USES duet_planner)
