// jdk: 25
// stress: no
// A compact source file: the launcher makes an instance and calls a main without parameters.
String greeting = "made by the launcher";

void main() {
    IO.println(greeting);
}
