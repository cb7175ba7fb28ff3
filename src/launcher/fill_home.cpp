// A step of the build: makes the directory that holds the command and the VM into a drop-in home.
#include "launcher/drop_in_home.h"
#include "launcher/files.h"

int main(int argc, char** argv) {
  if (argc != 3) ijen::fail("usage: fill_home JDK DIRECTORY");
  ijen::fill_home(argv[2], ijen::InstalledJdk::at(argv[1], "from IJEN_JDK"));
}
