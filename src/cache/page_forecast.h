#pragma once

#include "cache/image.h"

namespace ijen::cache {

// A page fault costs as much as defining a class, and a run with a warm cache leaves other processors idle. So another
// thread fetches the pages of the classes that the run is expected to load: those of the program's last run or, with
// a base image, those that every program needs.
void fetch_expected_pages(const Image& image, bool is_own);

}  // namespace ijen::cache
