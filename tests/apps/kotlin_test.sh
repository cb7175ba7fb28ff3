#!/bin/bash
# The Kotlin compiler builds a program.
# shellcheck source=tests/apps/apps.sh
source "$SOURCE_DIR/tests/apps/apps.sh"
use_ijen

"$CONDA_APPS/libexec/kotlin/bin/kotlinc" "$apps/programs/Shapes.kt" -include-runtime -d shapes.jar
prints '270 on Ijen' java -jar shapes.jar
