#include "daemon/api/rpc.h"
#include "daemon/api/services.h"
#include "daemon/link/record_cipher.h"
#include "engine/base/text.h"
#include "engine/crypto/aes.h"
#include "engine/crypto/field.h"
#include "engine/crypto/transpose.h"

namespace duet {
namespace {

void WritePeer(const PeerStatus& status, v1::Peer& message) {
  const PeerConfig& config = status.config;
  message.set_name("peers/" + config.name);
  message.set_peer_id(config.name);
  message.set_pins_next_fingerprint(status.pins_next_identity);
  message.set_suspension(status.suspension);
  if (config.address) message.set_address(config.address->ToString());
  message.mutable_fingerprints()->Add(config.fingerprints.begin(), config.fingerprints.end());
  if (status.keys_created) SetTime(*message.mutable_keys_create_time(), *status.keys_created);
  if (status.link) {
    message.set_up(true);
    message.set_lanes(status.link->lanes);
    message.set_leads(status.link->leads);
    for (const std::string& id : status.link->awaited_ids) message.add_awaited_job_ids(id);
  } else {
    message.set_down_reason(status.down_reason.text);
    message.set_down_cause(std::string(LinkDownReasonName(status.down_reason.cause)));
    message.set_down_advice(std::string(AdviceFor(status.down_reason.cause)));
  }
}

std::string PeerInName(const std::string& name, const ClientConfig& client) {
  std::string peer = ParseResourceName(name, "peers/*").front();
  client.CheckMayUse(peer);
  return peer;
}

class PeersService final : public v1::Peers::Service {
 public:
  explicit PeersService(Caller& caller) : caller_(caller), node_(caller.node()) {}

  grpc::Status GetPeer(grpc::ServerContext* context, const v1::GetPeerRequest* request, v1::Peer* response) override {
    return caller_.Answer(context, request, Role::kReadOnly,
                          [&](const ClientConfig& client) { Read(PeerInName(request->name(), client), *response); });
  }

  grpc::Status RekeyPeer(grpc::ServerContext* context, const v1::RekeyPeerRequest* request,
                         v1::Peer* response) override {
    return caller_.Answer(context, request, Role::kAdmin, [&](const ClientConfig& client) {
      const std::string name = PeerInName(request->name(), client);
      const std::shared_ptr<Pools> pools = node_.PoolsOf(name);
      node_.audit().Post({.event = "keys", .outcome = "REKEY", .client = client.name, .peer = name});
      pools->Rekey();
      Read(name, *response);
    });
  }

  grpc::Status ListPeers(grpc::ServerContext* context, const v1::ListPeersRequest* request,
                         v1::ListPeersResponse* response) override {
    return caller_.Answer(context, request, Role::kReadOnly, [&](const ClientConfig& client) {
      std::size_t room = PageSize(request->page_size());
      for (const PeerStatus& status : node_.Peers()) {
        if (status.config.name < request->page_token() || !client.MayUse(status.config.name)) continue;
        if (room-- == 0) {
          response->set_next_page_token(status.config.name);
          break;
        }
        WritePeer(status, *response->add_peers());
      }
    });
  }

  grpc::Status GetDaemon(grpc::ServerContext* context, const v1::GetDaemonRequest* request,
                         v1::Daemon* response) override {
    return caller_.Answer(context, request, Role::kReadOnly, [&](const ClientConfig& client) {
      response->set_display_name(node_.name());
      response->set_fingerprint(node_.fingerprint());
      response->set_next_fingerprint(node_.next_fingerprint());
      response->set_client(client.name);
      response->set_role(std::string(RoleName(client.role)));
      if (client.role == Role::kAdmin) {
        response->set_reload_error(Printable(node_.reload_error(), kKiB));
        response->set_has_unloaded_changes(node_.HasUnloadedChanges());
      }
      if (const std::optional<Error> full = node_.disk_error()) response->set_disk_error(full->what());
      response->set_version(DUET_VERSION);
      (*response->mutable_kernels())["aes"] = Aes().name;
      (*response->mutable_kernels())["field"] = FieldKernels().back().name;
      (*response->mutable_kernels())["transpose"] = Transposer().name;
      (*response->mutable_kernels())["tls"] = BestRecordCipher().name;
    });
  }

 private:
  void Read(const std::string& name, v1::Peer& message) const {
    for (const PeerStatus& status : node_.Peers()) {
      if (status.config.name == name) WritePeer(status, message);
    }
    if (message.name().empty()) throw NotFound("there is no peer '{}'", Printable(name));
  }

  Caller& caller_;
  Node& node_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakePeersService(Caller& caller) { return std::make_unique<PeersService>(caller); }

}  // namespace duet
