#!/bin/bash
# Tomcat deploys an application 100 times, and its metaspace stays flat.
# shellcheck source=tests/apps/apps.sh
source "$SOURCE_DIR/tests/apps/apps.sh"
use_ijen

redeploy() {
  for ((round = 0; round < $1; round++)); do
    rm tomcat/webapps/app.war
    curl -sf http://127.0.0.1:8080/deploy.jsp > /dev/null
    cp app.war tomcat/webapps
    curl -sf http://127.0.0.1:8080/deploy.jsp > /dev/null
    exits 0 '"item 0"' curl -sf 'http://127.0.0.1:8080/app/items?limit=0'
    exits 0 'on Ijen' curl -sf http://127.0.0.1:8080/app/table.jsp
  done
  curl -sf --write-out '\n' http://127.0.0.1:8080/metaspace.jsp
}

# grows_by_less_than PERCENT: from the 50th deployment to the 100th.
grows_by_less_than() {
  start_tomcat
  read -r early_kilobytes early_classes < <(redeploy 50)
  read -r late_kilobytes late_classes < <(redeploy 50)
  echo "metaspace: $early_kilobytes KB, then $late_kilobytes KB; classes: $early_classes, then $late_classes"
  prints 100 grep -c 'Undeploying context' tomcat.log
  ((late_classes - early_classes < 25 && late_kilobytes * 100 < early_kilobytes * (100 + $1)))
  stop_tomcat
}

prepare_tomcat
CATALINA_OPTS=-Xint grows_by_less_than 1
# The compilers' data is in the metaspace too, and Tomcat's own methods are still warming up.
grows_by_less_than 15
