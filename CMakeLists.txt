cmake_minimum_required(VERSION 3.25)
project(Ijen VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# Without NDEBUG, Xbyak includes <iostream>, whose set-up would run at every start. IJEN_CHECK is always on.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1 -DNDEBUG")

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()
set(IJEN_JDK /usr/lib/jvm/java-17-openjdk-amd64 CACHE PATH "The JDK that supplies jni.h and compiles the tests")
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

# The heap is read through many types, and generated code takes field offsets from classes that have base classes.
add_compile_options(-Wall -Wextra -Werror -Wno-invalid-offsetof -Wno-missing-field-initializers -fno-strict-aliasing
                    -fno-omit-frame-pointer -ffunction-sections -fdata-sections -ftls-model=initial-exec)

file(GLOB_RECURSE vm_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER vm_sources EXCLUDE REGEX "/src/launcher/")
add_library(vm OBJECT ${vm_sources})
target_include_directories(vm PUBLIC src)
target_include_directories(vm SYSTEM PUBLIC ${IJEN_JDK}/include ${IJEN_JDK}/include/linux)
target_compile_definitions(vm PUBLIC XBYAK_NO_EXCEPTION IJEN_VERSION="${PROJECT_VERSION}")
target_compile_options(vm PRIVATE -fno-exceptions -fno-rtti)
# The collectors count bits.
set_source_files_properties(src/heap/cards.cpp src/heap/compaction.cpp src/heap/marking.cpp src/heap/scavenge.cpp
                            PROPERTIES COMPILE_OPTIONS -march=x86-64-v2)
target_link_libraries(vm PUBLIC Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS})
# Only optimized code calls these, and the optimizer runs only on such a processor.
file(GLOB leaf_sources src/runtime/x64/leaf_*.cpp)
set_source_files_properties(${leaf_sources} PROPERTIES COMPILE_OPTIONS
                            "-march=x86-64-v3;-maes;-mpclmul;-msha;-Wno-ignored-attributes")
file(GLOB page_files CONFIGURE_DEPENDS src/explain/page/*)
set_source_files_properties(src/explain/page.cpp PROPERTIES OBJECT_DEPENDS "${page_files}")

# JNI libraries bring their own libstdc++, so ours is linked in and hidden.
add_library(jvm SHARED)
target_link_libraries(jvm PRIVATE vm)
target_link_options(jvm PRIVATE -static-libstdc++ -static-libgcc -Wl,--no-undefined -Wl,--gc-sections
                    -Wl,--build-id -Wl,-z,nodelete -Wl,-z,pack-relative-relocs -Wl,--wrap=__cxa_atexit
                    -Wl,--version-script=${CMAKE_SOURCE_DIR}/src/jdk/exports.map)

add_subdirectory(src/launcher)
add_subdirectory(packaging)
add_subdirectory(src/cache)
enable_testing()
add_subdirectory(tests)
