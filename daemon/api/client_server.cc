#include "daemon/api/client_server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/server_posix.h>

#include "daemon/api/services.h"
#include "grpc/health/v1/health.pb.h"

namespace duet {
namespace {

constexpr int kMaxRequestBytes = 16 * kMiB;
// Each open call has a thread.
constexpr int kMaxLocalCalls = 4096;
constexpr int kMaxRemoteCalls = 1024;
constexpr int kShortestPingMilliseconds = 5000;

// For what gRPC has received and not yet handed over. Past it, gRPC slows the senders, and then cancels calls.
std::size_t BufferBytes(std::uint64_t upload_bytes) {
  return std::max<std::uint64_t>(upload_bytes, 8 * kMaxRequestBytes);
}

}  // namespace

ClientServer::ClientServer(Node& node, const std::string& client, std::uint64_t upload_bytes, const Path& socket)
    : caller_(node, client, upload_bytes), quota_(std::make_unique<grpc::ResourceQuota>()) {
  grpc::health::v1::HealthCheckRequest::descriptor();  // Links in what reflection needs to describe the health service.
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  if (!socket.empty()) builder.AddListeningPort(SocketUri(socket.native()), grpc::InsecureServerCredentials());
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  const int most_calls = socket.empty() ? kMaxRemoteCalls : kMaxLocalCalls;
  builder.SetResourceQuota(quota_->SetMaxThreads(most_calls).Resize(BufferBytes(upload_bytes)));
  // Spare threads, so that a call seldom has to start one.
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 8);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, kShortestPingMilliseconds);
  // A small compressed message can stand for one of any size, and gRPC would unpack it before it checks the limit.
  for (const auto algorithm : {GRPC_COMPRESS_DEFLATE, GRPC_COMPRESS_GZIP})
    builder.SetCompressionAlgorithmSupportStatus(algorithm, false);
  for (const auto make :
       {MakeJobsService, MakeOffersService, MakeProgramsService, MakePeersService, MakePoolsService, MakeAuditService})
    builder.RegisterService(services_.emplace_back(make(caller_)).get());
  server_ = builder.BuildAndStart();
  if (!server_) throw SystemError("cannot listen on {} (api.socket)", socket.string());
  const google::protobuf::FileDescriptor& api = *v1::Job::descriptor()->file();
  for (int i = 0; i < api.service_count(); ++i)
    server_->GetHealthCheckService()->SetServingStatus(api.service(i)->full_name(), true);
}

ClientServer::~ClientServer() { Shutdown(std::chrono::system_clock::now()); }

void ClientServer::Adopt(Descriptor connection) { grpc::AddInsecureChannelFromFd(server_.get(), connection.Release()); }

void ClientServer::SetUploadLimit(std::uint64_t bytes) {
  caller_.uploads().set_limit(bytes);
  quota_->Resize(BufferBytes(bytes));
}

void ClientServer::BeginShutdown() { server_->GetHealthCheckService()->Shutdown(); }

void ClientServer::Shutdown(std::chrono::system_clock::time_point deadline) { server_->Shutdown(deadline); }

}  // namespace duet
