# docs/testing.md describes the kinds of test. The `tests` target builds what they need.
add_custom_target(tests)
add_dependencies(tests ijen unit_tests java_tests)

find_package(GTest REQUIRED)
include(GoogleTest)
file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests EXCLUDE_FROM_ALL ${unit_sources})
target_link_libraries(unit_tests PRIVATE vm GTest::gtest_main)
target_include_directories(unit_tests PRIVATE unit)
target_compile_definitions(unit_tests PRIVATE IJEN_JDK="${IJEN_JDK}")
# Optimizing GoogleTest's macros doubles the time to compile.
target_compile_options(unit_tests PRIVATE -O0)
gtest_discover_tests(unit_tests TEST_PREFIX unit/ DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)

include(java_tests.cmake)

add_executable(embedder EXCLUDE_FROM_ALL embedding/embedder.cpp)
target_include_directories(embedder SYSTEM PRIVATE ${IJEN_JDK}/include ${IJEN_JDK}/include/linux)
target_link_libraries(embedder PRIVATE jvm)
add_dependencies(tests embedder)
add_test(NAME embedding COMMAND ${in_scratch_directory} $<TARGET_FILE:embedder>)

file(GLOB scripts CONFIGURE_DEPENDS scripts/*_test.sh apps/*_test.sh)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  cmake_path(GET script PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  string(REGEX REPLACE "^(.*)_test$" "${folder}/\\1" name ${name})
  add_test(NAME ${name} COMMAND ${in_scratch_directory} bash ${script})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 ENVIRONMENT
    "IJEN=${CMAKE_BINARY_DIR}/ijen;JAVA_HOME=${IJEN_JDK};TEST_CLASSES=${test_classes};SOURCE_DIR=${CMAKE_SOURCE_DIR}")
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT JDK_21=${jdk_21} JDK_25=${jdk_25} ${test_environment})
  if(folder STREQUAL apps)
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT CONDA_APPS=${CMAKE_BINARY_DIR}/apps)
    set_tests_properties(${name} PROPERTIES LABELS apps TIMEOUT 900)
  endif()
endforeach()
set_tests_properties(apps/gradle apps/kotlin apps/redeployment apps/spark PROPERTIES LABELS "apps;long" PROCESSORS 2)
