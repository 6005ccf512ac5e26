#include "app/program.h"
#include "core/message.h"
#include "python/src/bindings.h"
#include "python/src/fork_guard.h"
#include "warpline/info.h"

namespace warpline {
namespace {

/// The wheel's command is this module too, so that the wheel holds the kernels only once.
bool is_command_line = false;

}  // namespace

std::string spell_option(std::string_view name) {
  if (is_command_line) return app::flag_of(name);
  return fmt::format("`{}{}`", name, name == "with" ? "_" : "");
}

namespace python {
namespace {

template <typename... Arguments>
void set_error(const char* type_name, const std::exception& error, const Arguments&... more) {
  const nb::object type = nb::module_::import_("warpline._errors").attr(type_name);
  PyErr_SetObject(type.ptr(), type(str_of(error.what()), more...).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const UsageError& error) {
    set_error("UsageError", error);
  } catch (const InputError& error) {
    set_error("InputError", error, std::string(name_of(error.code())));
  } catch (const DeviceError& error) {
    set_error("DeviceError", error);
  }
}

int run_command(const std::vector<nb::bytes>& words) {
  std::vector<std::string> texts(words.size());
  std::ranges::transform(words, texts.begin(), text_from);
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  is_command_line = true;
  return app::run_program(static_cast<int>(words.size()), pointers.data());
}

}  // namespace
}  // namespace python
}  // namespace warpline

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares it
NB_MODULE(_core, module) {
  using namespace warpline::python;
  // Caches and daemon threads may hold objects until the process ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  watch_forks();
  module.attr("VERSION") = warpline::version();
  module.def("run_command", run_command);
  bind_options(module);
  bind_arrays(module);
  bind_operations(module);
  bind_pipelines(module);
  bind_files(module);
}
