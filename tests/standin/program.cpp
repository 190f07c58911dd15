// A CUDA program for the stand-in, which does what its arguments say: standin_program init launch 100 _exit 3

#include <cupti.h>
#include <fcntl.h>
#include <nvtx3/nvToolsExtCuda.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "tests/standin/disk.hpp"
#include "tests/standin/standin.hpp"

namespace {

char** next_word = nullptr;
std::uintptr_t stream = 0;
std::uint32_t held_up = 0;

const char* word() { return *next_word++; }
long number() { return std::atol(word()); }

void say(const std::string& line) {
  std::puts(line.c_str());
  std::fflush(stdout);
}

/// The child does the steps up to "join"; the parent waits for it and goes on from there.
void fork_child() {
  if (fork() == 0) return;
  int status = 0;
  wait(&status);
  say("child " + std::to_string(status));
  while (std::string(word()) != "join") {
  }
}

void launch_from_threads() {
  std::vector<std::jthread> threads(number());
  const long each = number();
  for (auto& thread : threads)
    thread = std::jthread([each] { standin_launch("threaded", standin_create_stream(0), each); });
}

void launch_in_background() {
  std::thread([] {
    for (;; usleep(100)) standin_launch("background", 0, 20);
  }).detach();
}

void use_nvtx() {
  nvtxNameOsThreadA(syscall(SYS_gettid), "solver");
  nvtxNameCuStreamA(reinterpret_cast<CUstream>(stream), "uploads");
  nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
  nvtxEventAttributes_t registered{
      .version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE, .messageType = NVTX_MESSAGE_TYPE_REGISTERED};
  registered.message.registered = nvtxDomainRegisterStringA(domain, "registered");
  nvtxRangePushW(L"wide \u00e9");
  nvtxDomainRangePushEx(domain, &registered);
  nvtxRangePop();
  nvtxMarkA("mark");
  nvtxDomainRangePop(domain);
  std::thread(nvtxRangeEnd, nvtxRangeStartA("across threads")).join();
  nvtxRangeEnd(12345);
  nvtxDomainRangePop(domain);
}

void install_handler(const std::string& style) {
  struct sigaction action {};
  struct sigaction before {};
  action.sa_handler = [](int) { _exit(7); };
  if (style == "reraise") action.sa_handler = [](int signal) { std::signal(signal, SIG_DFL), kill(getpid(), signal); };
  if (style == "oneshot") action.sa_handler = [](int signal) { raise(signal); }, action.sa_flags = SA_RESETHAND;
  if (style == "ignore") action.sa_handler = SIG_IGN;
  sigaction(SIGTERM, &action, &before);
  say(before.sa_handler == SIG_DFL ? "was default" : "was changed");
}

void become_profiler() {
  cuptiActivityRegisterCallbacks(
      [](std::uint8_t** buffer, std::size_t* size, std::size_t*) {
        *buffer = static_cast<std::uint8_t*>(std::memset(std::malloc(1 << 20), 1, *size = 1 << 20));
      },
      [](CUcontext, std::uint32_t, std::uint8_t*, std::size_t, std::size_t) {});
  cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

void subscribe() {
  CUpti_SubscriberHandle handle = nullptr;
  say("subscribed " + std::to_string(cuptiSubscribe(
                          &handle, [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {}, nullptr)));
}

void run_steps() {
  for (long step = 0, count = number(); step < count; ++step) {
    nvtxRangePushA("step");
    standin_launch(("step" + std::to_string(step)).c_str(), stream, 10);
    nvtxRangePop();
  }
}

void report_deliveries() {
  while (true) {
    standin_launch("steady", stream, 2000);
    say(std::to_string(standin_delivered_kernels()));
    usleep(4000);
  }
}

/// Makes the recorder seal its trace and take it up again. Returns errno.
int fail_to_exec() {
  execlp("/no/such/program", "none", nullptr);
  return errno;
}

void churn() {
  for (;; fail_to_exec()) standin_launch("churn", stream, 3000);
}

void serve_lines() {
  for (char line[100]; std::scanf("%99s", line) == 1; say("done")) standin_launch(line, stream, 10);
}

/// As a daemon does. Its own files, named 3 and up, get the numbers that the recorder's had.
void reuse_descriptors() {
  for (int file = 3; file < 20; ++file) close(file);
  for (int file = 3; file < 20; ++file) open(std::to_string(file).c_str(), O_RDWR | O_CREAT, 0644);
}

/// NAME A,B,...: a parameter written as &X:Y:... is the address of those words.
void call_with_parameters() {
  const char* name = word();
  std::uint64_t parameters[8]{}, words[4]{};
  std::uint64_t* parameter = parameters;
  for (char* rest = *next_word++; *rest != '\0'; ++parameter, rest += *rest == ',') {
    *parameter = *rest == '&' ? reinterpret_cast<std::uintptr_t>(words) : std::strtoull(rest, &rest, 10);
    for (std::uint64_t* at = words; *rest == '&' || *rest == ':'; ++at) *at = std::strtoull(rest + 1, &rest, 10);
  }
  standin_call_with(name, parameters);
}

/// DELAY DURATION, in microseconds.
void launch_host_function(bool in_graph) {
  const long delay = number();
  standin_host_function(in_graph, stream, delay * 1000, number() * 1000);
}

void limit_file_size() {
  const rlim_t bytes = number();
  const rlimit limit{bytes, bytes};
  setrlimit(RLIMIT_FSIZE, &limit);
}

}  // namespace

int main(int, char** argv) {
  const std::map<std::string, std::function<void()>> steps = {
      {"init", standin_init},
      {"stream", [] { stream = standin_create_stream(number()); }},
      {"launch", [] { standin_launch("_Z4workv", stream, number()); }},
      {"kernel", [] { standin_launch(word(), stream, 1); }},
      {"slow", [] { standin_launch_slow(number()); }},
      {"dependent", [] { standin_launch_programmatic(stream); }},
      {"peer", [] { standin_peer_copy(number()); }},
      {"threads", launch_from_threads},
      {"busy", launch_in_background},
      {"steady", report_deliveries},
      {"serve", serve_lines},
      {"churn", churn},
      {"delivered", [] { say(std::to_string(standin_delivered_kernels())); }},
      {"until-recorded",
       [] {
         while (!standin_is_recording()) usleep(1000);
         usleep(50'000);
       }},
      {"until-paused",
       [] {
         while (standin_is_recording()) usleep(1000);
       }},
      {"until-paused-launching",
       [] {
         for (; standin_is_recording(); usleep(2000)) standin_launch("paced", stream, 500);
       }},
      {"slow-driver", [] { standin_fault(Fault::SlowLock); }},
      {"disk", [] { set_disk(word()); }},
      {"sync", standin_sync},
      {"hold-call", [] { held_up = standin_take_correlation(); }},
      {"release-call", [] { standin_call_late(word(), held_up); }},
      {"call", [] { standin_call(word()); }},
      {"fail", [] { standin_fail_call("cuCtxSynchronize", static_cast<int>(number())); }},
      {"event",
       [] {
         const char* name = word();
         standin_event_call(name, number(), stream);
       }},
      {"call-with", call_with_parameters},
      {"watched", standin_print_watched_calls},
      {"launch-with-event", [] { standin_launch_with_event(number(), kGraphsEvent); }},
      {"destroy-context", standin_destroy_context},
      {"green", [] { standin_create_green_context(number()); }},
      {"host-function", [] { launch_host_function(false); }},
      {"host-node", [] { launch_host_function(true); }},
      {"sync-stream", [] { standin_sync_stream(stream, number() * 1000); }},
      {"make-graph", [] { standin_make_graph(stream); }},
      {"nested-graph", standin_run_nested_graph},
      {"graph", [] { standin_launch_graph(stream); }},
      {"play", [] { standin_play(word()); }},
      {"fault", [] { standin_fault(static_cast<Fault>(number())); }},
      {"fatal", standin_fatal_error},
      {"profile", become_profiler},
      {"subscribe", subscribe},
      {"push", [] { nvtxRangePushA(word()); }},
      {"pop", [] { nvtxRangePop(); }},
      {"nvtx", use_nvtx},
      {"steps", run_steps},
      {"say", [] { say(word()); }},
      {"sleep", [] { usleep(number() * 1000); }},
      {"read", [] { std::getchar(); }},
      {"cd", [] { say(std::to_string(chdir(word()))); }},
      {"reuse-descriptors", reuse_descriptors},
      {"launch-at-exit", [] { std::atexit([] { standin_launch("late", 0, 5); }); }},
      {"sync-at-exit", [] { std::atexit(standin_sync); }},
      {"limit", limit_file_size},
      {"handler", [] { install_handler(word()); }},
      {"fork", fork_child},
      {"join", [] { std::exit(0); }},
      {"exec", [&] { next_word[-1] = argv[0], execv(argv[0], next_word - 1); }},
      {"execl", [&] { execl(argv[0], argv[0], "say", "listed", nullptr); }},
      {"failed-exec", [] { say(std::to_string(fail_to_exec())); }},
      {"exit", [] { std::exit(number()); }},
      {"_exit", [] { _exit(number()); }},
      {"quick_exit", [] { std::quick_exit(number()); }},
      {"crash", [] { std::abort(); }},
  };
  for (next_word = argv + 1; *next_word != nullptr;) steps.at(word())();
}
