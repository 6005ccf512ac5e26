#include "app/program.h"

int main(int argc, char** argv) {
  return warpline::app::run_program(argc, argv);
}
