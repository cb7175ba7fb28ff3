#!/bin/bash
# Tomcat serves a servlet and a JSP under load, over HTTP and TLS, and stops cleanly.
# shellcheck source=tests/apps/apps.sh
source "$SOURCE_DIR/tests/apps/apps.sh"
use_ijen

prepare_tomcat
start_tomcat
keytool -exportcert -rfc -alias server -keystore tomcat/conf/keys.p12 -storepass password > server.pem
for origin in http://127.0.0.1:8080 https://127.0.0.1:8443; do
  load 2 "$origin/app/items?limit=300"
  load 2 "$origin/app/table.jsp?title=Squares"
  prints '[{"name":"item 0","cents":0},{"name":"item 190","cents":30}]' \
    curl -sf --cacert server.pem "$origin/app/items?limit=30"
  exits 0 '<h1>Squares on Ijen</h1>' curl -sf --cacert server.pem "$origin/app/table.jsp?title=Squares"
  says '<td>30<td>900'
done
stop_tomcat
