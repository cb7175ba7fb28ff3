// The report's page: the files of the folder `page`, which the assembler copies into the library, around the JSON.

#include "explain/report.h"

// The scripts share one scope, and main.js comes last.
asm(R"(
  .pushsection .rodata
  .local ijen_page_frame, ijen_page_style, ijen_page_script
ijen_page_frame:
  .incbin "explain/page/page.html"
  .byte 0
ijen_page_style:
  .incbin "explain/page/page.css"
  .byte 0
ijen_page_script:
  .irp name, common, findings, notes, source, time, memory, start_up, main
  .incbin "explain/page/\name\().js"
  .endr
  .byte 0
  .popsection
)");
extern "C" [[gnu::visibility("hidden")]] const char ijen_page_frame[], ijen_page_style[], ijen_page_script[];

namespace ijen::explain {

// The data goes in last, so nothing in it can be taken for a placeholder.
std::string report_page(std::string_view json) {
  std::string page = ijen_page_frame;
  auto fill = [&](std::string_view placeholder, std::string_view content) {
    page.replace(page.find(placeholder), placeholder.size(), content);
  };
  fill("/* script */", ijen_page_script);
  fill("/* style */", ijen_page_style);
  fill("/* data */", json);
  return page;
}

}  // namespace ijen::explain
