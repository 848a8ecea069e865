// One client of the API. Each has a gRPC server and services of its own, so a call cannot be taken for another's, and
// a client that floods uses up only its own threads and memory. Thread-safe.
#pragma once

#include <google/protobuf/message.h>
#include <grpcpp/server_context.h>

#include <functional>
#include <string>

#include "daemon/jobs/node.h"

namespace duet {

// Of a request that does not count as an upload, so that small calls get through while uploads are at their limit.
inline constexpr std::uint64_t kSmallRequestBytes = 64 * kKiB;

class Caller {
 public:
  Caller(Node& node, std::string name, std::uint64_t upload_bytes);

  Node& node() const { return node_; }
  // Bounds what its open calls hold in memory.
  Budget& uploads() { return uploads_; }

  // The client as it is configured now. Throws PermissionDenied unless it has at least that role. An upload asks again
  // at its end, since it can stay open across a reload.
  ClientConfig Authorize(Role needed) const;
  // Runs a call's body, if the client has at least that role now. An exception becomes a canonical status, with Duet's
  // code in the trailing metadata. `request` is null for a stream of them.
  grpc::Status Answer(grpc::ServerContext* context, const google::protobuf::Message* request, Role needed,
                      const std::function<void(const ClientConfig&)>& body, const char* call = __builtin_FUNCTION());

  // The peers that the client may use: all for a list's `parent` that is empty or "peers/-", and else that one.
  std::vector<std::string> PeersUnder(const std::string& parent, const ClientConfig& client) const;

 private:
  Node& node_;
  const std::string name_;
  Budget uploads_;
  LogThrottle denial_log_;
};

}  // namespace duet
