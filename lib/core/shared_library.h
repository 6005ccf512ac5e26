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

/// The base of a table of a library's functions, which is of use only if it has them all.
class FunctionTable {
 protected:
  explicit FunctionTable(const std::string& library) : library_({library}) {}

  template <typename Function>
  Function find(const char* symbol) {
    const auto function = library_.find<Function>(symbol);
    is_whole_ = is_whole_ && function != nullptr;
    return function;
  }

  /// Whether every function so far was found.
  bool is_whole() const { return is_whole_; }

 private:
  SharedLibrary library_;
  bool is_whole_ = true;
};

}  // namespace warpline
