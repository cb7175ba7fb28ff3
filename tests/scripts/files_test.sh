#!/bin/bash
# Files and names as people have them. Each command must print and end as it does on the JDK's own JVM.
set -euo pipefail
# shellcheck source=tests/scripts/expectations.sh
source "$SOURCE_DIR/tests/scripts/expectations.sh"
tools=$("$IJEN" --home)/bin

# alike TEXT ARGUMENTS...: both VMs agree, and what they say has TEXT.
alike() {
  local vm
  for vm in "$JAVA_HOME/bin/java" "$IJEN"; do
    { "$vm" "${@:2}" 2>&1 && echo 'status 0' || echo "status $?"; } > "said by ${vm##*/}"
  done
  cmp -s 'said by java' 'said by ijen' || fail "${*:2}: $(diff -a 'said by java' 'said by ijen')"
  grep -qaF -- "$1" 'said by ijen' || fail "${*:2}: no '$1' in: $(cat 'said by ijen')"
}

folder='Мои программы/日本 #1 100%'
mkdir -p "$folder/source/größe" "$folder/newer"
cat > "$folder/source/größe/Приложение.java" << 'JAVA'
package größe;
public class Приложение {
    static class 𠮷野家 {}
    public static void main(String[] args) throws Exception {
        System.out.println(java.util.List.of(args) + " " + new 𠮷野家().getClass().getName());
        System.out.println(new Throwable().getStackTrace()[0]);
    }
}
JAVA
cat > "$folder/source/App.java" << 'JAVA'
public class App {
    public static void main(String[] args) throws Exception {
        var signers = App.class.getProtectionDomain().getCodeSource().getCodeSigners();
        System.out.println("older " + java.util.List.of(args) + " signers " + (signers == null ? 0 : signers.length));
        for (String name : new String[] {"file.encoding", "sun.jnu.encoding", "native.encoding", "user.dir", "p"}) {
            System.out.println(System.getProperty(name));
        }
    }
}
JAVA
sed s/older/newer/ "$folder/source/App.java" > "$folder/newer/App.java"
"$tools/javac" -encoding UTF-8 -d classes "$folder/source/App.java" "$folder/source/größe/Приложение.java"
"$tools/javac" -d newer "$folder/newer/App.java"

python3 - << 'PYTHON'
import pathlib, zipfile
def jar(name, manifest, more=(), prefix=b""):
    pathlib.Path(name).write_bytes(prefix)
    with zipfile.ZipFile(name, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("META-INF/MANIFEST.MF", manifest)
        for path in pathlib.Path("classes").rglob("*.class"):
            archive.write(path, path.relative_to("classes"))
        for entry, content in more:
            archive.writestr(entry, content)
plain = "Manifest-Version: 1.0\nMain-Class: App\n"
jar("plain.jar", plain)
jar("crlf.jar", "Manifest-Version: 1.0\r\nMain-Class: A\r\n pp\r\n\r\n")
jar("named.jar", "Manifest-Version: 1.0\nMain-Class: größe.Приложение\n")
jar("executable.jar", plain, prefix=b'#!/bin/sh\nexec java -jar "$0" "$@"\n')
jar("zip64.jar", plain, ((f"data/{i}", "") for i in range(66_000)))
newer = pathlib.Path("newer/App.class").read_bytes()
jar("versions.jar", plain + "Multi-Release: true\n", [("META-INF/versions/11/App.class", newer)])
pathlib.Path("cut.jar").write_bytes(pathlib.Path("plain.jar").read_bytes()[:-30])
PYTHON
cp plain.jar signed.jar
"$tools/keytool" -genkeypair -keystore keys -storepass example -alias key -keyalg EC -dname CN=Test 2> /dev/null
"$tools/jarsigner" -keystore keys -storepass example signed.jar key > /dev/null
cp signed.jar forged.jar
"$tools/jar" --update --file forged.jar -C newer App.class
cp -r classes ./*.jar "$folder"
printf -- '-Dp="é \\\r\n  ü"\r\n-cp\r\n"%s"\r\nApp\r\n日本\r\n' "$folder/classes" > "$folder/options"

alike '[a b, 日本]' -cp "$folder/classes" App 'a b' 日本
alike 'status' -cp "$folder/classes" größe.Приложение ñ
alike 'größe.Приложение$𠮷野家' -jar "$folder/named.jar" ñ
alike 'é ü' "@$folder/options"
alike older "$folder/source/App.java"
alike older -jar "$folder/crlf.jar"
alike older -jar "$folder/executable.jar"
alike older -jar "$folder/zip64.jar"
alike newer -jar "$folder/versions.jar"
alike 'signers 1' -jar "$folder/signed.jar"
alike 'digest error for App.class' -jar "$folder/forged.jar"
alike 'Invalid or corrupt jarfile' -jar cut.jar
(cd "$folder" && alike '100%' -cp classes App)

for locale in C POSIX absent_XX.UTF-8; do
  LC_ALL=$locale alike ANSI_X3.4-1968 -Dp=é -jar plain.jar 日本 "$(printf '\xff')"
done 2> /dev/null
LC_ALL=C alike '???' -jar named.jar
LC_ALL=C alike 'status 1' -cp "$folder/classes" App
