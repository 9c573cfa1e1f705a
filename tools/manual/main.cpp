// Usage: write-manual man|bash|zsh|fish cleave|cleave-split, or write-manual markdown
// Prints what the build makes of the tables of flags.
#include <cstdio>
#include <map>
#include <sstream>

#include "command/arguments.h"
#include "manual/program.h"
#include "split/request/flags.h"

namespace cleave::manual {
namespace {

Program main_program() {
  Program program{
      .name = "cleave",
      .summary = "split and merge delimited files without breaking a record",
      .arguments = "COMMAND [FLAG]... [INPUT]...",
      .description =
          {"cleave reads its inputs, in order, as one table with one header, and cuts only between records. "
           "Parts are finished out of sight and published last.",
           "An INPUT is a file, a folder, a quoted glob, a store's URL, or - for standard input. It may be "
           "compressed with gzip or zstd. Folders and globs expand in natural order, less the names that "
           "start with _ or a dot.",
           "A count N reads 2000000, 2_000_000 or 2M. A SIZE reads 250MB (powers of 1000), or 256MiB or 256M "
           "(powers of 1024)."},
      .commands = {commands().begin(), commands().end()},
      .flags = {options().begin(), options().end()},
      .exit_status =
          "0 if done; 1 if the job failed or was refused, or verify found a difference; 2 for a "
          "command line that makes no sense; 3 if it is done except for the files that it names.",
      .see_also = "cleave-split(1)"};
  for (const Option& flag : command::display_options()) program.flags.push_back(flag);
  return program;
}

Program split_program() {
  Program program{.name = "cleave-split",
                  .summary = "split a file into pieces, with the command line of GNU split",
                  .arguments = "[FLAG]... [FILE [PREFIX]]",
                  .flags = split::flags(),
                  .exit_status = "0 if done; that of a --filter command that failed; otherwise 1.",
                  .see_also = "cleave(1), split(1)"};
  // The lines of its help that are neither the usage nor a flag.
  std::istringstream help(split::help_text());
  for (std::string line; std::getline(help, line);) {
    if (!line.empty() && !line.starts_with(' ') && !line.starts_with("Usage:"))
      program.description.push_back(line);
  }
  return program;
}

std::string page(std::string_view kind, std::string_view name) {
  if (kind == "markdown") {
    return "# Commands\n\nThis page is made from the tables of flags; `ninja -C build commands.md` writes it "
           "again.\n" +
           markdown(main_program()) + markdown(split_program());
  }
  const std::map<std::string_view, std::string (*)(const Program&)> writers = {
      {"man", man_page}, {"bash", bash_completion}, {"zsh", zsh_completion}, {"fish", fish_completion}};
  for (const Program& program : {main_program(), split_program()}) {
    if (program.name == name && writers.contains(kind)) return writers.at(kind)(program);
  }
  return "";
}

}  // namespace
}  // namespace cleave::manual

int main(int count, char** words) {
  const std::string page = cleave::manual::page(count > 1 ? words[1] : "", count > 2 ? words[2] : "");
  if (page.empty()) {
    std::fputs("usage: write-manual man|bash|zsh|fish cleave|cleave-split, or write-manual markdown\n",
               stderr);
    return 2;
  }
  return std::fputs(page.c_str(), stdout) < 0 || std::fflush(stdout) != 0 ? 1 : 0;
}
