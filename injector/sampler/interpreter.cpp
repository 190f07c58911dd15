#include "injector/sampler/interpreter.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace whywait::injector::sampler {
namespace {

constexpr std::size_t kMostListedThreads = 1024;

Address address_of(const char* symbol) {
  const void* address = dlsym(RTLD_DEFAULT, symbol);
  if (address == nullptr) dlerror();  // The host must not find an error of ours.
  return reinterpret_cast<Address>(address);
}

/// Python 3.10 knows only a thread's pthread_t, and libc's way from that to a tid crashes if the thread is gone.
std::size_t find_tid_in_own_pthread(const MemoryReader& memory) {
  const auto tid = static_cast<std::uint32_t>(syscall(SYS_gettid));
  for (std::size_t offset = 0; offset < 1024; offset += sizeof(Address)) {
    if (memory.read<std::uint32_t>(pthread_self() + offset) == tid) return offset;
  }
  return 0;
}

stacks::RuntimeLayout runtime_layout_of(const PythonImage& image, const MemoryReader& memory) {
  stacks::RuntimeLayout layout = stacks::runtime_layout(image.layout);
  if (!layout.published) return layout;
  for (int* offset : {&layout.interpreters, &layout.threads, &layout.gc, &layout.collecting})
    *offset = memory.read<int>(image.runtime + *offset).value_or(0);
  return layout;
}

}  // namespace

std::optional<PythonImage> PythonImage::find() {
  std::string warning;  // Given where calls' stacks are taken.
  const auto python = stacks::Python::find(warning);
  if (python == nullptr) return std::nullopt;
  const PythonImage image{python->layout(), address_of("_PyRuntime"), address_of("PyCode_Type"),
                          address_of("PyUnicode_Type")};
  return image.runtime != 0 ? std::optional(image) : std::nullopt;
}

Interpreter::Interpreter(const PythonImage& image, const MemoryReader& memory)
    : memory_(memory),
      runtime_(image.runtime),
      objects_(image.layout),
      layout_(runtime_layout_of(image, memory)),
      pthread_tid_(find_tid_in_own_pthread(memory)) {}

void Interpreter::list_threads(std::vector<PythonThread>& threads) {
  threads.clear();
  gil_ = 0;
  interpreter_ = memory_.pointer_at(runtime_ + layout_.interpreters + stacks::kMainInterpreter);
  if (interpreter_ == 0) return;
  gil_ = layout_.runtime_gil != 0 ? runtime_ + layout_.runtime_gil : memory_.pointer_at(interpreter_ + layout_.gil);
  std::array<char, 256> copy{};
  Address state = memory_.pointer_at(interpreter_ + layout_.threads);
  for (std::size_t count = 0; state != 0 && count < kMostListedThreads; ++count) {
    if (!memory_.read(state, copy.data(), layout_.thread_pthread + sizeof(Address)) ||
        field_of<Address>(copy.data(), stacks::kThreadInterpreter) != interpreter_) {
      break;
    }
    const auto pthread = field_of<Address>(copy.data(), layout_.thread_pthread);
    if (const int tid = memory_.read<int>(pthread + pthread_tid_).value_or(0); tid > 0)
      threads.push_back({static_cast<std::uint32_t>(tid), state, pthread});
    state = field_of<Address>(copy.data(), stacks::kThreadNext);
  }
  std::reverse(threads.begin(), threads.end());
}

bool Interpreter::is_in_gil(Address futex) const { return gil_ != 0 && futex - gil_ < objects_.gil_size(); }

Interpreter::Holder Interpreter::gil_holder() const {
  std::array<char, 32> copy{};
  if (gil_ == 0 || !memory_.read(gil_, copy.data(), copy.size())) return {};
  return {field_of<Address>(copy.data(), objects_.gil_holder()),
          field_of<int>(copy.data(), objects_.gil_locked()) == 1};
}

bool Interpreter::is_collecting() const {
  return interpreter_ != 0 && memory_.read<int>(interpreter_ + layout_.gc + layout_.collecting) == 1;
}

}  // namespace whywait::injector::sampler
