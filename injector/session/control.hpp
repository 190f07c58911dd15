#pragma once

#include <functional>
#include <string>

namespace whywait::injector {

/// Where `whywait start` and `stop` reach this process. Only its own user is answered.
class ControlSocket {
 public:
  /// Says so on stderr if it cannot.
  void listen();
  /// -1 until then, and once the host has closed it.
  int descriptor() const;
  /// Answers a waiting client with what `handle` makes of its request.
  void serve(const std::function<std::string(char request)>& handle) const;

 private:
  int socket_ = -1;
};

}  // namespace whywait::injector
