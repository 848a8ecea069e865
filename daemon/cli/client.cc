#include "daemon/cli/client.h"

#include <google/protobuf/util/time_util.h>

#include <grpc/support/log.h>
#include <openssl/pem.h>
#include <unistd.h>

#include <cerrno>

#include "daemon/config/config.h"
#include "engine/base/text.h"

namespace duet {
namespace {

// A ping leaves this often, and has this long to be answered.
constexpr int kKeepaliveMilliseconds = 10'000;

std::string SocketOf(const Globals& globals) {
  const std::string& config = globals.config;
  if (!globals.certificate.empty() || !globals.key.empty() || !globals.authority.empty())
    throw BadInput("--tls-certificate, --tls-key and --tls-ca need --server; on the socket, every caller is an admin");
  if (config == kDefaultConfigFile && !std::filesystem::exists(config)) {
    throw Error(Code::kUnreachable, "there is no {}; name the daemon's configuration with --config or DUET_CONFIG",
                config);
  }
  return ApiSocketOf(config);
}

// gRPC would only say that it found no address.
void CheckKeyFits(const Globals& globals, const std::string& certificate_pem, const std::string& key_pem) {
  const auto reader = [](const std::string& pem) {
    return std::unique_ptr<BIO, decltype(&BIO_free)>(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())),
                                                     BIO_free);
  };
  std::string no_password;
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(
      PEM_read_bio_X509(reader(certificate_pem).get(), nullptr, nullptr, no_password.data()), X509_free);
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(reader(key_pem).get(), nullptr, nullptr, no_password.data()), EVP_PKEY_free);
  if (!certificate || !key || X509_check_private_key(certificate.get(), key.get()) != 1)
    throw BadInput("--tls-key: {} is not the unencrypted key of {}", globals.key, globals.certificate);
}

std::shared_ptr<grpc::ChannelCredentials> CredentialsOf(const Globals& globals) {
  const auto pem = [](std::string_view option, const std::string& file, std::string_view label) {
    if (file.empty()) throw BadInput("--server needs --tls-certificate, --tls-key and --tls-ca");
    return Reading(option, [&] {
      std::string text = ReadTextFile(file, kMiB);
      if (text.find(fmt::format("{}-----", label)) == std::string::npos)
        throw BadInput("{} has no {} in PEM", file, label);
      return text;
    });
  };
  const grpc::SslCredentialsOptions options{
      .pem_root_certs = pem("--tls-ca", globals.authority, "CERTIFICATE"),
      .pem_private_key = pem("--tls-key", globals.key, "PRIVATE KEY"),
      .pem_cert_chain = pem("--tls-certificate", globals.certificate, "CERTIFICATE")};
  CheckKeyFits(globals, options.pem_cert_chain, options.pem_private_key);
  return grpc::SslCredentials(options);
}

}  // namespace

Client::Client(const Globals& globals)
    : remote_(!globals.server.empty()),
      place_(remote_ ? Reading("--server", [&] { return ParseAddress(globals.server).ToString(); })
                     : SocketOf(globals)) {
  gpr_set_log_function([](gpr_log_func_args* /*event*/) {});  // A call's status says all that matters.
  grpc_init();  // Never undone: gRPC's own clean-up can wait ten seconds for an idle poller.
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);  // A new client dials at once, whatever an old one met.
  if (remote_) {
    // A machine or a network that fails sends nothing to say so.
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMilliseconds);
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveMilliseconds);
    arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  }
  channel_ = remote_ ? grpc::CreateCustomChannel("dns:" + place_, CredentialsOf(globals), arguments)
                     : grpc::CreateCustomChannel(SocketUri(place_), grpc::InsecureChannelCredentials(), arguments);
}

std::vector<v1::Peer> Client::Peers() const {
  std::vector<v1::Peer> peers;
  ForEachPage(&v1::Peers::Stub::ListPeers, v1::ListPeersRequest(),
              [&](const auto& page) { peers.insert(peers.end(), page.peers().begin(), page.peers().end()); });
  return peers;
}

std::string Client::WhyUnreachable(const grpc::Status& status) const {
  if (remote_ && status.error_message().find("certificate verify failed") != std::string::npos)
    return "its certificate has expired, or --tls-ca did not sign it";
  if (remote_) {
    return fmt::format("{}; if it is running, its log says why it turned this client away",
                       Printable(status.error_message(), 300));
  }
  return access(place_.c_str(), W_OK) != 0 && errno == EACCES ? "permission denied; see api.mode and api.group"
                                                              : "it is not running, or does not answer";
}

void Client::Check(const grpc::Status& status, const grpc::ClientContext& context) const {
  if (status.ok()) return;
  const auto& metadata = context.GetServerTrailingMetadata();
  if (const auto code = metadata.find("duet-error-code"); code != metadata.end()) {
    throw Error(ParseCode({code->second.data(), code->second.size()}).value_or(Code::kInternal), "{}",
                status.error_message());
  }
  switch (status.error_code()) {
    case grpc::RESOURCE_EXHAUSTED:
      throw LimitPassed("{}", status.error_message());
    case grpc::UNAVAILABLE:
    case grpc::CANCELLED:
    case grpc::DEADLINE_EXCEEDED:
      throw Error(Code::kUnreachable, "cannot reach the daemon at {}: {}", place_, WhyUnreachable(status));
    default:
      throw InternalError("{}", status.error_message());
  }
}

std::string PeerResource(const std::string& peer) {
  if (peer.empty()) return "peers/-";
  CheckName("the peer", peer);
  return "peers/" + peer;
}

google::protobuf::Duration DurationOption(std::string_view option, const std::string& text) {
  return google::protobuf::util::TimeUtil::MillisecondsToDuration(
      Reading(option, [&] { return ParseDuration(text); }).count());
}

}  // namespace duet
