#pragma once

#include <unistd.h>

#include <memory>

// A child of `fork` has none of its parent's threads, so the locks that those held stay held. Nor can it use
// a GPU that its parent has started.

namespace warpline::python {

/// Makes the guards below work. It is called once.
void watch_forks();

/// Stands for work in the library that may go on while another thread forks.
class Activity {
 public:
  /// Throws DeviceError if a fork has made that work impossible in this process.
  explicit Activity(bool uses_gpu);
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();
};

/// Makes an object that has threads or a GPU's memory. Only this process destroys it, and no child.
template <typename T, typename... Arguments>
std::shared_ptr<T> make_for_this_process(Arguments&&... arguments) {
  return {new T{std::forward<Arguments>(arguments)...}, [owner = ::getpid()](T* made) {
            if (::getpid() == owner) delete made;
          }};
}

}  // namespace warpline::python
