find_package(Protobuf REQUIRED GLOBAL)
find_package(gRPC CONFIG REQUIRED GLOBAL)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)

# Generates the library `target` from .proto files below `root`, with their services if SERVICES is given.
function(duet_proto target root)
  cmake_parse_arguments(PARSE_ARGV 2 arg "SERVICES" "" "FILES")
  set(out ${CMAKE_CURRENT_BINARY_DIR}/${target})
  set(suffixes .pb.cc .pb.h)
  set(options --cpp_out=${out})
  if(arg_SERVICES)
    list(APPEND suffixes .grpc.pb.cc .grpc.pb.h)
    list(APPEND options --grpc_out=${out} --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN})
  endif()
  foreach(suffix IN LISTS suffixes)
    list(TRANSFORM arg_FILES REPLACE "(.*)\\.proto" "${out}/\\1${suffix}" OUTPUT_VARIABLE files)
    list(APPEND generated ${files})
  endforeach()
  list(TRANSFORM arg_FILES PREPEND ${root}/ OUTPUT_VARIABLE sources)
  file(MAKE_DIRECTORY ${out})
  add_custom_command(OUTPUT ${generated} DEPENDS ${sources} COMMAND protobuf::protoc -I${root} ${options} ${sources})

  add_library(${target} STATIC ${generated})
  target_include_directories(${target} SYSTEM PUBLIC ${out})
  target_compile_options(${target} PRIVATE -w -O1)
  target_link_libraries(${target} PUBLIC protobuf::libprotobuf $<$<BOOL:${arg_SERVICES}>:gRPC::grpc++>)
endfunction()

duet_proto(duet_link_proto ${CMAKE_CURRENT_SOURCE_DIR} FILES duet/link/v1/link.proto)
duet_proto(duet_store_proto ${CMAKE_CURRENT_SOURCE_DIR} FILES duet/store/v1/index.proto duet/store/v1/offer.proto)
set_target_properties(duet_store_proto PROPERTIES UNITY_BUILD OFF)  # Generated files have the same names within.
duet_proto(duet_api_proto ${CMAKE_CURRENT_SOURCE_DIR} SERVICES FILES duet/v1/duet.proto)
# Reflection can describe the health service only if its messages are linked in.
duet_proto(duet_health_proto ${CMAKE_CURRENT_SOURCE_DIR} FILES grpc/health/v1/health.proto)
