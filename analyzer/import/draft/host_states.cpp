#include "analyzer/import/draft/host_states.hpp"

#include "analyzer/model/words.hpp"

namespace whywait::import {

using model::HostState;

BuiltIn parse_built_in(std::string_view name) {
  for (const std::string_view prefix : {"<built-in function ", "<built-in method "}) {
    if (!name.starts_with(prefix)) continue;
    name.remove_prefix(prefix.size());
    const std::size_t of = name.find(" of ");
    if (of == std::string_view::npos) return {name.substr(0, name.find('>')), {}};
    const std::string_view type = name.substr(of + 4);
    return {name.substr(0, of), type.substr(0, type.find_first_of(" >"))};
  }
  return {name, {}};
}

HostState state_in_built_in(BuiltIn built_in) {
  const auto [function, type] = built_in;
  if (type.empty()) {
    if (function == "sleep") return HostState::Sleeping;
    if (function == "collect" || function == "Python GC") return HostState::Collecting;
    if (is_one_of(function, "read pread readv input")) return HostState::Reading;
    if (is_one_of(function, "print write pwrite writev fsync fdatasync")) return HostState::Writing;
    if (is_one_of(function, "select waitpid wait4 system getaddrinfo")) return HostState::Waiting;
    return is_one_of(function, "open stat lstat listdir scandir") ? HostState::Blocked : HostState::Running;
  }
  if (is_one_of(type, "_thread.lock _thread.RLock _multiprocessing.SemLock _queue.SimpleQueue")) {
    return is_one_of(function, "acquire __enter__ _acquire_restore get") ? HostState::Lock : HostState::Running;
  }
  if (type.starts_with("select.")) return function == "poll" ? HostState::Waiting : HostState::Running;
  if (is_one_of(type, "socket _socket.socket _ssl._SSLSocket")) {
    if (starts_with_any(function, "send write")) return HostState::Writing;
    return starts_with_any(function, "recv read _accept connect") ? HostState::Waiting : HostState::Running;
  }
  if (type.starts_with("_io.") && !is_one_of(type, "_io.BytesIO _io.StringIO")) {
    if (function.starts_with("read") && function != "readable") return HostState::Reading;
    if (is_one_of(function, "write writelines flush")) return HostState::Writing;
  }
  // torch.save's and torch.load's.
  if (is_one_of(function, "write_record write_end_of_file")) return HostState::Writing;
  return function == "get_storage_from_record" ? HostState::Reading : HostState::Running;
}

HostState state_in_c_function(std::string_view function) {
  if (function.find("sleep") != std::string_view::npos) return HostState::Sleeping;
  if (starts_with_any(function, "read pread fread fget getc getline getdelim")) return HostState::Reading;
  if (starts_with_any(function, "write pwrite fwrite fput put fflush fsync fdatasync msync send"))
    return HostState::Writing;
  if (starts_with_any(function, "poll ppoll select pselect epoll_ wait recv accept connect system pclose mq_"))
    return HostState::Waiting;
  // These wake another thread, or start one.
  if (contains_any(function, "_signal _broadcast _post _unlock _trylock _create _kill")) return HostState::Blocked;
  return starts_with_any(function, "pthread_ sem_ futex flock lockf") ? HostState::Lock : HostState::Blocked;
}

}  // namespace whywait::import
