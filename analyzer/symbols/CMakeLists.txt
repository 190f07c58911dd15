whywait_static_library(whywait::dw elfutils/libdwfl.h dw)
whywait_static_library(whywait::elf gelf.h elf)
target_link_libraries(whywait::dw INTERFACE whywait::elf)
target_link_libraries(whywait::elf INTERFACE whywait::zlib Threads::Threads ${CMAKE_DL_LIBS})
# Which decompressors the archives of elfutils need depends on how they were built.
foreach(library lzma bz2 zstd)
  find_library(${library}_ARCHIVE NAMES lib${library}.a ${library})
  if(${library}_ARCHIVE)
    target_link_libraries(whywait::elf INTERFACE ${${library}_ARCHIVE})
  endif()
endforeach()

whywait_layer(whywait_symbols whywait_model)
target_link_libraries(whywait_symbols PRIVATE whywait_import whywait_trace whywait::sqlite whywait::dw)
