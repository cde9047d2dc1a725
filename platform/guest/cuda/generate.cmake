# Writes the part of the runtime that follows from the Toolkit's headers: the names of the errors, and a stand-in for
# each function that OBJECTS do not define. Takes CXX, NM, INCLUDE_DIR, OBJECTS and OUTPUT.
cmake_minimum_required(VERSION 3.22)

# Hints, which no result depends on. Ignoring one earns a notice, not a failure.
set(hints "^cuda(CtxResetPersistingL2Cache|MemAdvise|MemPrefetch|Stream(Copy|Set)Attribute|(Device|Func)SetSharedMemConfig)")

set(headers "")
foreach(mode -UCUDA_API_PER_THREAD_DEFAULT_STREAM -DCUDA_API_PER_THREAD_DEFAULT_STREAM)
  execute_process(COMMAND ${CXX} -E -P -x c++ ${mode} -idirafter ${INCLUDE_DIR} ${INCLUDE_DIR}/cuda_runtime_api.h
    OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  string(APPEND headers "${text}")
endforeach()
execute_process(COMMAND ${NM} --defined-only ${OBJECTS} OUTPUT_VARIABLE defined COMMAND_ERROR_IS_FATAL ANY)

set(code "#include \"platform/guest/cuda/generated.h\"\n\n")

string(REGEX MATCHALL "cudaError_t +cuda[A-Za-z0-9_]+\\(" functions "${headers}")
list(TRANSFORM functions REPLACE "cudaError_t +(.+)\\(" "\\1")
list(REMOVE_DUPLICATES functions)
foreach(function ${functions})
  if(defined MATCHES " T ${function}\n")
    continue()
  endif()
  string(REGEX REPLACE "_.*" "" name "${function}")
  set(handler unsupported_call)
  if(name MATCHES "${hints}")
    set(handler ignored_call)
  else()
    # The linker shows this text to whoever refers to the function.
    string(APPEND code "asm(R\"(.pushsection .gnu.warning.${function}; .string \"gpuvp does not support ${name}. "
      "A call of it fails the program\"; .popsection)\");\n")
  endif()
  string(APPEND code "extern \"C\" int ${function}() { return gpuvp::guest::${handler}(\"${name}\"); }\n")
endforeach()

string(APPEND code "\nconst char* gpuvp::guest::error_name(int code) {\n")
string(REGEX MATCHALL "cuda(Success|Error[A-Za-z0-9]+) = [0-9]+" errors "${headers}")
list(REMOVE_DUPLICATES errors)
foreach(error ${errors})
  string(REGEX REPLACE "(.+) = (.+)" "  if (code == \\2) return \"\\1\"" line "${error}")
  string(APPEND code "${line};\n")
endforeach()
string(APPEND code "  return nullptr;\n}\n")

file(WRITE ${OUTPUT} "${code}")
