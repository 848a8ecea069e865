if(NOT DUET_SANITIZE)
  add_compile_options($<$<CONFIG:Release>:-O3>)
endif()

duet_library(base SOURCES decoder.cc errors.cc secret.cc text.cc USES fmt::fmt HIDES PkgConfig::sodium)

duet_library(crypto SOURCES aes.cc field.cc hash.cc portable_aes.cc prime_field.cc random.cc short_sha.cc stream.cc
                            transpose.cc
             USES duet_base PkgConfig::sodium HIDES OpenSSL::Crypto)
# For SHA256_Transform. EVP allocates for each digest, which takes longer than one compression.
target_compile_definitions(duet_crypto PRIVATE OPENSSL_SUPPRESS_DEPRECATED)
duet_kernels(duet_crypto crypto/aes_x86.cc aesni vaes256 vaes512)
duet_kernels(duet_crypto crypto/field_x86.cc pclmul vpclmul256 vpclmul512)
duet_kernels(duet_crypto crypto/transpose_x86.cc sse2 avx2 gfni512)

duet_library(channel SOURCES channel.cc memory_channel.cc USES duet_base)

duet_library(ot SOURCES base_ot.cc checked_extension.cc ferret.cc kernels.cc matrix.cc one_of_n.cc ot_hash.cc
                        soft_spoken.cc transfer.cc
             USES duet_channel duet_crypto)
duet_kernels(duet_ot ot/kernels_x86.cc aesni vaes256 vaes512)

duet_library(correlations SOURCES and_triples.cc bit_triples.cc commitments.cc cope.cc keys.cc kinds.cc mascot.cc
                                  ot_source.cc ots.cc referee.cc ring_triples.cc shared_bits.cc triple_strategy.cc
                                  wide_ring_triples.cc
             USES duet_ot)

duet_library(circuit SOURCES adder.cc bit_heap.cc bitwise.cc bristol_reader.cc bristol_writer.cc builder.cc
                             ciphers.cc circuit.cc comparator.cc compiler.cc cut_set.cc cuts.cc divider.cc
                             fields.cc float_parts.cc floats.cc multiplier.cc optimiser.cc sboxes.cc simplifier.cc
                             words.cc
             USES duet_crypto HIDES PkgConfig::gmp)

duet_library(program SOURCES arithmetise.cc column.cc graph.cc graph_arrays.cc graph_tables.cc input_checks.cc
                             inputs.cc leak_bound.cc lookup.cc lowering.cc network.cc notations.cc ordering.cc shares.cc
                             signature.cc tables.cc text_hash.cc type.cc wraps.cc
             USES duet_circuit PkgConfig::gmp HIDES PkgConfig::utf8proc)

duet_library(plan SOURCES batches.cc binding.cc draft.cc feed.cc flatten.cc fragment.cc kernel.cc kernel_cache.cc
                          machine.cc outline.cc phases.cc plan.cc ring_circuit.cc routing.cc sheet.cc
                          sliced_machine.cc
             USES duet_program)

duet_library(tape SOURCES digits.cc integers.cc recorder.cc schedule.cc translation.cc USES duet_plan)

duet_library(language SOURCES builtins.cc declarations.cc expressions.cc lexer.cc operators.cc parser.cc program.cc
                              row_flow.cc statements.cc table_functions.cc values.cc
             USES duet_plan)

duet_library(protocols SOURCES additive/additive.cc additive/exchange.cc additive/words.cc
                               authenticated/authenticated.cc authenticated/labels.cc authenticated/masks.cc
                               cut_and_choose/copy.cc cut_and_choose/cut_and_choose.cc cut_and_choose/encoding.cc
                               cut_and_choose/evaluator.cc cut_and_choose/garbler.cc cut_and_choose/output_mac.cc
                               gmw/and_level.cc gmw/gmw.cc outputs.cc protocol.cc spdz/player.cc spdz/rounds.cc
                               spdz/spdz.cc yao/block_machine.cc yao/bound_garbling.cc yao/garbling.cc yao/grr3.cc
                               yao/half_gates.cc yao/input_labels.cc yao/prf_ss.cc yao/yao.cc
             USES duet_correlations duet_language duet_tape)
duet_kernels(duet_protocols protocols/yao/half_gates_x86.cc aesni vaes256 vaes512)
