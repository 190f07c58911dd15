// Tells NVTX of its calls as NCCL does, through NVIDIA's own header: standin_nccl init join 7 4 1 ncclSend 7 64 2 ...

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <string>
#include <string_view>

#include "tests/standin/standin.hpp"

#if __has_include(<nvtx3/nvToolsExtPayload.h>)
#include <nvtx3/nvToolsExtPayload.h>
#endif

#if defined(NVTX3EXT_CBID_nvtxRangePopPayload) && defined(NVTX_PAYLOAD_SCHEMA_ID_STATIC_START)
namespace {

struct Joining {
  std::uint64_t communicator;
  int ranks, rank;
};
struct Transfer {
  std::uint64_t communicator, bytes;
  int peer;
};
enum Schema : std::uint64_t { kJoining = NVTX_PAYLOAD_SCHEMA_ID_STATIC_START, kCollective, kOneToOne };

char** next_word = nullptr;
nvtxDomainHandle_t domain = nullptr;

int number() { return std::atoi(*next_word++); }

void describe(Schema id, std::initializer_list<nvtxPayloadSchemaEntry_t> entries) {
  const nvtxPayloadSchemaAttr_t schema{.entries = entries.begin(), .numEntries = entries.size(), .schemaId = id};
  nvtxPayloadSchemaRegister(domain, &schema);
}

void use_domain(const char* name) {
  domain = nvtxDomainCreateA(name);
  const nvtxPayloadSchemaEntry_t id{.name = "NCCL communicator ID"};
  const nvtxPayloadSchemaEntry_t bytes{.name = "Message size [bytes]", .offset = offsetof(Transfer, bytes)};
  describe(kJoining, {id,
                      {.name = "No. of ranks", .offset = offsetof(Joining, ranks)},
                      {.name = "Rank", .offset = offsetof(Joining, rank)}});
  describe(kCollective, {id, bytes});
  describe(kOneToOne, {id, bytes, {.name = "Peer rank", .offset = offsetof(Transfer, peer)}});
}

void push(const char* name, const nvtxPayloadData_t* payload) {
  nvtxEventAttributes_t range{
      .version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE, .messageType = NVTX_MESSAGE_TYPE_REGISTERED};
  range.message.registered = nvtxDomainRegisterStringA(domain, name);
  if (payload != nullptr) {
    range.payloadType = NVTX_PAYLOAD_TYPE_EXT;
    range.reserved0 = 1;
    range.payload.ullValue = reinterpret_cast<std::uintptr_t>(payload);
  }
  nvtxDomainRangePushEx(domain, &range);
}

/// COMMUNICATOR RANKS RANK
void join() {
  const Joining joining{static_cast<std::uint64_t>(number()), number(), number()};
  const nvtxPayloadData_t payload{kJoining, sizeof joining, &joining};
  push("ncclCommInitRank", nullptr);
  nvtxRangePopPayload(domain, &payload, 1);
}

/// COMMUNICATOR BYTES, and PEER for a send or receive. The payload is `size` bytes long.
void call(std::string_view name, std::size_t size = sizeof(Transfer)) {
  const bool has_peer = name == "ncclSend" || name == "ncclRecv";
  const Transfer transfer{static_cast<std::uint64_t>(number()), static_cast<std::uint64_t>(number()),
                          has_peer ? number() : 0};
  const nvtxPayloadData_t payload{has_peer ? kOneToOne : kCollective, size, &transfer};
  push(std::string(name).c_str(), &payload);
  nvtxDomainRangePop(domain);
}

}  // namespace

int main(int, char** argv) {
  use_domain("NCCL");
  for (next_word = argv + 1; *next_word != nullptr;) {
    const std::string_view step = *next_word++;
    if (step == "init") standin_init();
    if (step == "call") standin_call(*next_word++);
    if (step == "domain") use_domain(*next_word++);
    if (step == "join") join();
    if (step == "cut") call(*next_word++, offsetof(Transfer, bytes) + 1);
    if (step.starts_with("nccl")) call(step);
  }
}
#else
int main() { std::puts("these NVTX headers lack the payload extension"); }
#endif
