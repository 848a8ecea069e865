find_package(spdlog CONFIG REQUIRED GLOBAL)
find_package(prometheus-cpp CONFIG REQUIRED GLOBAL)
find_package(CLI11 CONFIG REQUIRED GLOBAL)
find_package(nlohmann_json CONFIG REQUIRED GLOBAL)
find_package(SQLite3 REQUIRED GLOBAL)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)

duet_library(system SOURCES address.cc copies.cc descriptor.cc files.cc socket.cc USES duet_base Threads::Threads)
target_compile_definitions(duet_system PUBLIC DUET_VERSION="${PROJECT_VERSION}")

duet_library(config SOURCES client.cc config.cc section.cc yaml_tree.cc USES duet_frontend duet_planner duet_system
             HIDES PkgConfig::yaml)

duet_library(store SOURCES audit_log.cc backup.cc database.cc disk_reserve.cc job_record.cc job_store.cc circuit_files.cc
                           offer_store.cc origin.cc program_store.cc quota.cc schema.cc store.cc vault.cc writer.cc
             USES duet_compiler duet_relational duet_system HIDES OpenSSL::Crypto SQLite::SQLite3)

duet_library(telemetry SOURCES log.cc metrics.cc USES duet_system prometheus-cpp::core
             HIDES prometheus-cpp::pull spdlog::spdlog)

duet_library(threads SOURCES executor.cc USES duet_telemetry)

duet_library(link SOURCES connection.cc frames.cc handshake.cc identity.cc lane.cc lane_set.cc link.cc
                          link_down_reason.cc listener.cc record_cipher.cc replay_buffer.cc resumable_stream.cc
                          resumption.cc session.cc session_keys.cc tls.cc
             USES duet_config duet_link_proto duet_telemetry HIDES OpenSSL::SSL)
# Debian has it for x86-64 only. Without it, TLS uses OpenSSL's own AES-GCM.
find_library(IPSEC_MB_LIBRARY IPSec_MB)
if(IPSEC_MB_LIBRARY)
  target_compile_definitions(duet_link PRIVATE DUET_HAS_IPSEC_MB)
  target_link_libraries(duet_link PRIVATE ${IPSEC_MB_LIBRARY})
endif()

duet_library(pools SOURCES block_file.cc block_inventory.cc epoch_check_monitor.cc generator_cache.cc keyring.cc leases.cc
                           ledger.cc pool_reservation.cc pools.cc reconciliation.cc targets.cc unfinished_checks.cc
             USES duet_link duet_store)

duet_library(scheduler SOURCES follower.cc job_lanes.cc job_supply.cc leader.cc pacer.cc parallel.cc
                               prefetch_queue.cc refill_planner.cc scheduler.cc start.cc
             USES duet_pools)

duet_library(indexing SOURCES fetched_indexes.cc index_description.cc index_files.cc served_indexes.cc
             USES duet_indexes duet_link duet_store duet_threads HIDES duet_store_proto)

duet_library(jobs SOURCES admission.cc execution.cc inquiries.cc job.cc job_planner.cc job_registry.cc job_timers.cc
                          negotiation.cc negotiator.cc node.cc offer.cc offer_answerer.cc offer_bounds.cc offer_indexer.cc offers.cc
                          peer_announcements.cc peer_jobs.cc peer_session.cc programs.cc table_checker.cc terms.cc
             USES duet_indexing duet_scheduler HIDES duet_store_proto)

duet_library(csv SOURCES binary_formats.cc cell_reader.cc csv_inputs.cc currencies.cc data_rows.cc file_options.cc
                         header.cc labels.cc records.cc row_reader.cc row_shape.cc spellings.cc split_numbers.cc summary_rows.cc
                         row_batches.cc text_stream.cc
             USES duet_ir Threads::Threads)
# It sees every cell of a file.
if(NOT DUET_SANITIZE)
  target_compile_options(duet_csv PRIVATE $<$<CONFIG:Release>:-O3>)
endif()

duet_library(messages SOURCES tables.cc values.cc USES duet_api_proto duet_relational)

duet_library(api SOURCES audit_service.cc caller.cc client_server.cc client_tls.cc gateway.cc job_messages.cc
                         job_requests.cc jobs_service.cc offers_service.cc peers_service.cc pools_service.cc
                         program_messages.cc programs_service.cc rpc.cc server.cc table_requests.cc tunnel.cc
             USES duet_jobs HIDES duet_messages duet_health_proto gRPC::grpc++_reflection OpenSSL::SSL)

duet_library(cli SOURCES arguments.cc audit.cc backup.cc client.cc config_edit.cc eval.cc export.cc grammar.cc
                         identity.cc inputs.cc inspect.cc inspect_forms.cc inspect_indexes.cc inspect_keys.cc jobs.cc json_inputs.cc
                         kept_columns.cc main.cc manual.cc offers.cc output.cc own_half.cc
                         pool_bars.cc pools.cc programs.cc progress.cc results.cc run.cc setup.cc share_files.cc shares.cc status.cc
                         inspect_query.cc inspection.cc table_files.cc table_pieces.cc
                         piece_writer.cc
                         views.cc
             HIDES duet_csv duet_indexes duet_messages duet_link duet_store CLI11::CLI11 nlohmann_json::nlohmann_json OpenSSL::Crypto)

add_executable(duetd duetd.cc)
target_link_libraries(duetd PRIVATE duet_api CLI11::CLI11 PkgConfig::systemd)

add_executable(duet duet.cc)
target_link_libraries(duet PRIVATE duet_cli)
