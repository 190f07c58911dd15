#include "injector/host/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "injector/host/environment.hpp"
#include "injector/host/guest.hpp"

namespace whywait::injector {
namespace {

/// Avoids stdio, whose lock an interrupted thread of the host may hold.
class DescriptorSink final : public spdlog::sinks::base_sink<std::mutex> {
  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    std::replace_if(
        line.begin(), line.end() - 1, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
    write_to_stderr({line.data(), line.size()});
  }
  void flush_() override {}
};

struct Log {
  Log() {
    const bool verbose = variable("WHYWAIT_DEBUG") == "1";
    logger.set_pattern(verbose ? "whywait: [%P %E.%f] %v" : "whywait: %v", spdlog::pattern_time_type::utc);
    logger.set_level(verbose ? spdlog::level::debug : spdlog::level::warn);
  }
  spdlog::logger logger{"whywait", std::make_shared<DescriptorSink>()};
};

void log_line(spdlog::level::level_enum level, std::string_view message) noexcept {
  shielded([&] { immortal<Log>().logger.log(level, spdlog::string_view_t(message.data(), message.size())); });
}

}  // namespace

void warn(std::string_view message) noexcept { log_line(spdlog::level::warn, message); }

void debug(std::string_view message) noexcept { log_line(spdlog::level::debug, message); }

void write_to_stderr(std::string_view line) noexcept {
  // If nobody reads stderr any more, the SIGPIPE must not reach the host.
  sigset_t broken_pipe;
  sigset_t before;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  if (write(STDERR_FILENO, line.data(), line.size()) < 0 && errno == EPIPE) {
    const timespec at_once{};
    sigtimedwait(&broken_pipe, nullptr, &at_once);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace whywait::injector
