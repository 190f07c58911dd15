#pragma once

#include <stdexcept>

namespace whywait::model {

/// Bad usage or input (exit code 2). The message names the cause and, where there is one, the remedy.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace whywait::model
