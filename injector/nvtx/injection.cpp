#include "injector/nvtx/injection.hpp"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <codecvt>
#include <locale>
#include <set>

#include "injector/cupti/driver.hpp"
#include "injector/cupti/library.hpp"
#include "injector/events/facts.hpp"
#include "injector/nvtx/payloads.hpp"

namespace whywait::injector {
namespace {

using Attributes = const nvtxEventAttributes_t*;

/// Domains and registered strings, whose addresses are their handles.
struct Registered : std::set<std::string> {};

/// The text of a message in any of NVTX's forms.
class Text {
 public:
  explicit Text(const char* text) : view_(text == nullptr ? "" : text) {}
  explicit Text(const wchar_t* text) { set_wide(text); }
  explicit Text(Attributes attributes) {
    if (attributes == nullptr) return;
    const auto& message = attributes->message;
    if (attributes->messageType == NVTX_MESSAGE_TYPE_ASCII && message.ascii != nullptr) view_ = message.ascii;
    if (attributes->messageType == NVTX_MESSAGE_TYPE_UNICODE) set_wide(message.unicode);
    if (attributes->messageType == NVTX_MESSAGE_TYPE_REGISTERED && message.registered != nullptr) {
      view_ = *reinterpret_cast<const std::string*>(message.registered);
    }
  }
  std::string_view view() const { return view_; }

 private:
  void set_wide(const wchar_t* text) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    if (text != nullptr) view_ = converted_ = std::wstring_convert<std::codecvt_utf8<wchar_t>>("?").to_bytes(text);
#pragma GCC diagnostic pop
  }

  std::string converted_;
  std::string_view view_;
};

template <typename Result, typename Work>
Result answer(Result fallback, Work work) {
  if (!is_forked_copy()) shielded([&] { fallback = work(); });
  return fallback;
}

template <typename Work>
void act(Work work) {
  if (!is_forked_copy()) shielded(work);
}

template <typename Message>
int domain_push(Domain domain, Message message) {
  return answer(-1, [&] {
    const Text name(message);
    const int level = push_range(domain, name.view());
    if constexpr (std::is_same_v<Message, Attributes>) {
      if (message != nullptr && message->payloadType == kExtendedPayload)
        read_payload(domain, name.view(), reinterpret_cast<const Payload*>(message->payload.ullValue));
    }
    return level;
  });
}

int domain_pop(Domain domain) {
  return answer(-1, [&] { return pop_range(domain); });
}

template <typename Message>
std::uint64_t domain_start(Domain domain, Message message) {
  return answer(std::uint64_t{0}, [&] { return start_range(domain, Text(message).view()); });
}

void domain_end(Domain, std::uint64_t id) {
  act([&] { end_range(id); });
}

template <typename Message>
void domain_mark(Domain domain, Message message) {
  act([&] { add_mark(domain, Text(message).view()); });
}

template <typename Message>
const std::string* register_text(Domain, Message message) {
  return answer<const std::string*>(nullptr, [&] {
    std::string text(Text(message).view());
    const std::lock_guard lock(shared_mutex());
    return &*immortal<Registered>().insert(std::move(text)).first;
  });
}

template <auto Function, typename... Arguments>
auto in_default_domain(Arguments... arguments) {
  return Function(nullptr, arguments...);
}

template <typename Message>
void name_os_thread(std::uint32_t tid, Message message) {
  act([&] { post(&Facts::thread_names, {tid, std::string(Text(message).view())}); });
}

template <typename Message>
void name_stream(CUstream stream, Message message) {
  act([&] {
    CUcontext context = nullptr;
    StreamName name{.name = std::string(Text(message).view())};
    if (is_recording_process() && cupti().is_loaded() && driver().stream_context(stream, &context) &&
        cupti().context_id(context, &name.context) == CUPTI_SUCCESS &&
        cupti().stream_id(context, stream, 0, &name.number) == CUPTI_SUCCESS) {
      post(&Facts::stream_names, std::move(name));
    }
  });
}

class Installer {
 public:
  explicit Installer(const NvtxExportTableCallbacks& callbacks) : callbacks_(callbacks) {}

  template <typename Function>
  void operator()(NvtxCallbackModule module, unsigned id, Function* function) const {
    NvtxFunctionTable table = nullptr;
    unsigned last_id = 0;
    if (callbacks_.GetModuleFunctionTable(module, &table, &last_id) != 0 && id <= last_id && table[id] != nullptr) {
      *table[id] = reinterpret_cast<NvtxFunctionPointer>(function);
    }
  }

 private:
  const NvtxExportTableCallbacks& callbacks_;
};

/// NVTX numbers the Ex, A and W forms of a function in that order.
template <typename Message>
void install_ranges(const Installer& install, unsigned form) {
  install(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_MarkEx + form, in_default_domain<domain_mark<Message>, Message>);
  install(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangeStartEx + form, in_default_domain<domain_start<Message>, Message>);
  install(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePushEx + form, in_default_domain<domain_push<Message>, Message>);
}

template <typename Message>
void install_names(const Installer& install, unsigned form) {
  install(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_NameOsThreadA + form, name_os_thread<Message>);
  install(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRegisterStringA + form, register_text<Message>);
  install(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainCreateA + form,
          in_default_domain<register_text<Message>, Message>);
  install(NVTX_CB_MODULE_CUDA, NVTX_CBID_CUDA_NameCuStreamA + form, name_stream<Message>);
  install(NVTX_CB_MODULE_CUDART, NVTX_CBID_CUDART_NameCudaStreamA + form, name_stream<Message>);
}

}  // namespace

void announce_nvtx_taken() {
  announce("no_nvtx", "NVTX ranges go to another tool and are missing from the trace. Unset NVTX_INJECTION64_PATH.",
           Effect::None);
}

// Ends before beginnings, as other threads may be in the middle of both.
void inject_plain_nvtx(const void* callbacks) {
  const Installer install(*static_cast<const NvtxExportTableCallbacks*>(callbacks));
  install(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangeEnd, in_default_domain<domain_end, std::uint64_t>);
  install(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePop, &in_default_domain<domain_pop>);
  install_ranges<Attributes>(install, 0);
  install_ranges<const char*>(install, 1);
  install_ranges<const wchar_t*>(install, 2);
}

bool inject_nvtx(NvtxTableGetter get_table) {
  const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(get_table(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr) return false;
  inject_plain_nvtx(callbacks);
  const Installer install(*callbacks);
  install_names<const char*>(install, 0);
  install_names<const wchar_t*>(install, 1);
  install(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainMarkEx, domain_mark<Attributes>);
  install(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangeStartEx, domain_start<Attributes>);
  install(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangeEnd, domain_end);
  install(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangePushEx, domain_push<Attributes>);
  install(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangePop, domain_pop);
  return true;
}

}  // namespace whywait::injector
