# build/home is a drop-in home for IJEN_JDK that also holds the command and the VM; build/ijen is a link into it.
set(home ${CMAKE_BINARY_DIR}/home)
set_target_properties(jvm PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${home}/lib/server)

add_library(launcher OBJECT drop_in_home.cpp files.cpp installed_jdk.cpp)
target_include_directories(launcher PUBLIC ${CMAKE_SOURCE_DIR}/src)
target_compile_options(launcher PUBLIC -fno-exceptions -fno-rtti)
target_link_options(launcher PUBLIC -static-libstdc++ -static-libgcc -Wl,--gc-sections)

add_executable(fill_home fill_home.cpp)
target_link_libraries(fill_home PRIVATE launcher)
add_custom_command(OUTPUT ${home}/release COMMAND fill_home ${IJEN_JDK} ${home} DEPENDS fill_home ${IJEN_JDK}/release)
add_custom_target(drop_in_home DEPENDS ${home}/release)

add_executable(ijen main.cpp)
target_link_libraries(ijen PRIVATE launcher ${CMAKE_DL_LIBS})
set_target_properties(ijen PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${home}/bin)
add_dependencies(ijen jvm drop_in_home)
file(CREATE_LINK home/bin/ijen ${CMAKE_BINARY_DIR}/ijen SYMBOLIC)
