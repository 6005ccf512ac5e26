#pragma once

#include <dlfcn.h>

#include <initializer_list>
#include <string>

namespace warpline {

/// Loads a library that may be missing. It stays loaded for the life of the process.
class SharedLibrary {
 public:
  /// Takes the first of the names that loads.
  explicit SharedLibrary(std::initializer_list<std::string> names) {
    for (const std::string& name : names) {
      if (handle_ == nullptr) handle_ = ::dlopen(name.c_str(), RTLD_NOW);
    }
  }

  /// Returns null if the library or the function is missing.
  template <typename Function>
  Function find(const char* symbol) const {
    return handle_ != nullptr ? reinterpret_cast<Function>(::dlsym(handle_, symbol)) : nullptr;
  }

 private:
  void* handle_ = nullptr;
};

}  // namespace warpline
