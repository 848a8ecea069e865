# duet_library(FOLDER SOURCES file... [USES target...] [HIDES target...])
#
# Makes the library duet_FOLDER from a folder below the current one. Its headers are reachable only through a link that
# it exports, so including a library that is not in USES (public) or HIDES (private) fails to compile.
function(duet_library folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;HIDES")
  file(RELATIVE_PATH tree ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(root ${PROJECT_BINARY_DIR}/include/${folder})
  file(MAKE_DIRECTORY ${root}/${tree})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${root}/${tree}/${folder} SYMBOLIC)

  list(TRANSFORM arg_SOURCES PREPEND ${folder}/)
  add_library(duet_${folder} STATIC ${arg_SOURCES})
  target_include_directories(duet_${folder} PUBLIC ${root})
  target_link_libraries(duet_${folder} PUBLIC ${arg_USES} PRIVATE ${arg_HIDES})
endfunction()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(DUET_FLAGS_sse2 -msse2)
  set(DUET_FLAGS_avx2 -mavx2)
  set(DUET_FLAGS_fma256 -mavx2 -mfma)
  set(DUET_FLAGS_avx512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma)
  set(DUET_FLAGS_gfni512 -mavx512f -mavx512bw -mavx512vbmi -mgfni)
  set(DUET_FLAGS_pclmul -mssse3 -mpclmul)
  set(DUET_FLAGS_vpclmul256 -mavx2 -mpclmul -mvpclmulqdq)
  set(DUET_FLAGS_vpclmul512 -mavx512f -mavx512bw -mpclmul -mvpclmulqdq)
  set(DUET_FLAGS_aesni -mssse3 -maes)
  set(DUET_FLAGS_vaes256 -mavx2 -maes -mvaes)
  set(DUET_FLAGS_vaes512 -mavx512f -mavx512bw -mavx512vl -maes -mvaes)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set(DUET_FLAGS_neon -march=armv8-a+crypto)
  set(DUET_FLAGS_pmull -march=armv8-a+crypto)
endif()

# duet_kernels(LIBRARY SOURCE ISA...)
#
# Compiles SOURCE once for each of these instruction sets that this architecture has, with DUET_ISA naming it. Kernels
# are optimised in every build type: an inline function left out of line could be the copy that the linker keeps, and
# would then run on any CPU.
function(duet_kernels library source)
  get_filename_component(stem ${source} NAME_WE)
  foreach(isa IN LISTS ARGN)
    if(NOT DEFINED DUET_FLAGS_${isa})
      continue()
    endif()
    add_library(${stem}_${isa} OBJECT ${source})
    target_compile_options(${stem}_${isa} PRIVATE -O3 ${DUET_FLAGS_${isa}})
    target_compile_definitions(${stem}_${isa} PRIVATE DUET_ISA=${isa})
    target_include_directories(${stem}_${isa} PRIVATE $<TARGET_PROPERTY:${library},INCLUDE_DIRECTORIES>)
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:${stem}_${isa}>)
  endforeach()
endfunction()
