# The base image for IJEN_JDK. The program that it is trained on goes beside it, for `ijen --prepare`.
set(server ${CMAKE_BINARY_DIR}/home/lib/server)
set(training ${CMAKE_CURRENT_SOURCE_DIR}/training/Training.java)
set(classes ${CMAKE_CURRENT_BINARY_DIR}/classes)

add_custom_command(
  OUTPUT ${server}/training.jar
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${classes}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${server}
  COMMAND ${IJEN_JDK}/bin/javac -Xlint:all -Werror -d ${classes} ${training}
  COMMAND ${CMAKE_COMMAND} -E copy ${training} ${classes}
  COMMAND ${IJEN_JDK}/bin/jar --create --file ${server}/training.jar --main-class Training -C ${classes} .
  DEPENDS ${training}
  VERBATIM)
add_custom_command(
  OUTPUT ${server}/base.image
  COMMAND ${CMAKE_COMMAND} -E rm -f ${server}/base.image
  COMMAND ${CMAKE_BINARY_DIR}/home/bin/java -Xcache:base=${server}/base.image -jar ${server}/training.jar
  DEPENDS jvm drop_in_home ${server}/training.jar
  COMMENT "Making the base image"
  VERBATIM)
add_custom_target(base_image ALL DEPENDS ${server}/base.image)
add_dependencies(ijen base_image)
