// Writes the man page and the bash completion. Usage: warpline_describe MAN_PAGE COMPLETION

#include <cstdio>
#include <fstream>

#include "app/command_line.h"
#include "app/manual/manual.h"

namespace warpline::app {
namespace {

void list_commands(const CLI::App& parser, const std::string& name, CommandList& commands) {
  commands.push_back({name, &parser});
  for (const CLI::App* command : parser.get_subcommands({}))
    list_commands(*command, name + " " + command->get_name(), commands);
}

void write(const char* path, const std::string& text) {
  if (!(std::ofstream(path) << text << std::flush))
    throw std::runtime_error(std::string("cannot write ") + path);
}

}  // namespace
}  // namespace warpline::app

int main(int argc, char** argv) try {
  using namespace warpline::app;
  if (argc != 3) throw std::runtime_error("usage: warpline_describe MAN_PAGE COMPLETION");
  const CommandLine line;
  CommandList commands;
  list_commands(line.parser(), "warpline", commands);
  write(argv[1], man_page(commands));
  write(argv[2], bash_completion(commands));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
