# Compiles the programs under java/ and adds a test for each program in each mode.
set(test_classes ${CMAKE_CURRENT_BINARY_DIR}/classes)
set(test_libraries ${CMAKE_CURRENT_BINARY_DIR}/lib)
set(in_scratch_directory ${CMAKE_CURRENT_SOURCE_DIR}/run_test)
find_file(ASM_JAR asm.jar PATHS /usr/share/java REQUIRED)

set(ijen ${CMAKE_BINARY_DIR}/ijen)
set(plain_modes reference default interpreter baseline)
set(stress_modes optimizer deopt gc verify)
set(command_reference ${IJEN_JDK}/bin/java)
set(command_default ${ijen})
set(command_interpreter ${ijen} -Xint)
set(command_baseline ${ijen} -Xstress:baseline -Xtier:baseline)
set(command_optimizer ${ijen} -Xstress:optimizer)
set(command_deopt ${ijen} -Xstress:deopt -Xbatch -Xoptimizer-threshold:200)

# Sets `key` to the words of the source's "// key:" lines.
function(read_header source key)
  file(STRINGS ${source} lines REGEX "^// ${key}: ")
  list(TRANSFORM lines REPLACE "^// ${key}: " "")
  list(JOIN lines " " text)
  separate_arguments(words UNIX_COMMAND "${text}")
  set(${key} "${words}" PARENT_SCOPE)
endfunction()

function(add_java_test source)
  foreach(key flags libraries exit reference stress skip disabled collect-every)
    read_header(${source} ${key})
  endforeach()
  cmake_path(GET source STEM program)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME area)

  if(NOT collect-every)
    set(collect-every 1)
  endif()
  math(EXPR verify_every "${collect-every} * 1000")
  set(command_gc ${ijen} -Xstress:gc=${collect-every})
  set(command_verify ${ijen} -Xstress:gc=${verify_every} -Xstress:verify)

  set(modes ${plain_modes})
  if(NOT stress STREQUAL "no")
    list(APPEND modes ${stress_modes})
  endif()
  if(reference STREQUAL "no")
    list(APPEND skip reference)
  endif()
  if(disabled)
    set(modes default)
  endif()
  list(REMOVE_ITEM modes "" ${skip})

  set(class_path ${test_classes})
  if("asm" IN_LIST libraries)
    string(APPEND class_path :${ASM_JAR})
  endif()
  set(expectations "")
  if(exit)
    list(APPEND expectations --exit ${exit})
  endif()
  if(EXISTS ${folder}/${program}.out)
    list(APPEND expectations --output ${folder}/${program}.out)
  endif()

  foreach(mode IN LISTS modes)
    set(name java/${area}/${program}/${mode})
    add_test(NAME ${name} COMMAND ${in_scratch_directory} ${expectations} ${command_${mode}} ${flags}
             -Djava.library.path=${test_libraries} -cp ${class_path} ${program})
    set_tests_properties(${name} PROPERTIES TIMEOUT 120 ENVIRONMENT JAVA_HOME=${IJEN_JDK})
    if(disabled)
      set_tests_properties(${name} PROPERTIES DISABLED TRUE)
    endif()
  endforeach()

  list(FILTER flags INCLUDE REGEX "^--add-(exports|modules)=")
  set(javac_flags ${javac_flags} ${flags} PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE java_sources CONFIGURE_DEPENDS java/*.java)
file(GLOB_RECURSE expected_outputs CONFIGURE_DEPENDS java/*.out)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${java_sources})
foreach(source IN LISTS java_sources)
  file(STRINGS ${source} has_main REGEX "static void main\\(")
  if(has_main AND NOT source MATCHES "/java/support/")
    add_java_test(${source})
  endif()
endforeach()
list(REMOVE_DUPLICATES javac_flags)

add_custom_command(
  OUTPUT classes.stamp
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${test_classes}
  COMMAND ${IJEN_JDK}/bin/javac -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -g -nowarn -XDignore.symbol.file -proc:none
          -encoding UTF-8 ${javac_flags} -cp ${ASM_JAR} -d ${test_classes} ${java_sources}
  COMMAND ${CMAKE_COMMAND} -E touch classes.stamp
  DEPENDS ${java_sources}
  COMMENT "Compiling the Java tests"
  VERBATIM)
add_custom_target(java_tests DEPENDS classes.stamp)

# java/AREA/NAME.cpp becomes the JNI library NAME.
file(GLOB_RECURSE native_sources CONFIGURE_DEPENDS java/*.cpp)
foreach(source IN LISTS native_sources)
  cmake_path(GET source STEM name)
  add_library(jni_${name} MODULE EXCLUDE_FROM_ALL ${source})
  target_include_directories(jni_${name} SYSTEM PRIVATE ${IJEN_JDK}/include ${IJEN_JDK}/include/linux)
  set_target_properties(jni_${name} PROPERTIES OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${test_libraries})
  add_dependencies(java_tests jni_${name})
endforeach()
