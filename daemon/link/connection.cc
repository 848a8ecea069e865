#include "daemon/link/connection.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>
#include <vector>

#include "engine/base/errors.h"

namespace duet {
namespace {

constexpr std::size_t kSmallReadBuffer = 4 * kKiB;
constexpr std::size_t kLargeReadBuffer = 256 * kKiB;

}  // namespace

// The socket and its buffers, as an OpenSSL BIO.
class Connection::Transport {
 public:
  explicit Transport(Descriptor socket) : socket_(std::move(socket)) {}

  BIO* NewBio() {
    static const BIO_METHOD* const kMethod = MakeMethod();
    BIO* bio = BIO_new(kMethod);
    if (bio == nullptr) throw std::bad_alloc();
    BIO_set_data(bio, this);
    BIO_set_init(bio, 1);
    return bio;
  }

  int socket() const { return socket_.get(); }
  std::size_t unsent() const { return out_.size() - out_sent_; }
  const std::string& failure() const { return failure_; }
  void LimitReceiving(std::optional<std::uint64_t> bytes) { allowance_ = bytes; }
  void CountTrafficIn(PeerMetrics& metrics) { metrics_ = &metrics; }

  std::size_t Flush() {
    if (unsent() == 0) return 0;
    const ssize_t sent = send(socket(), &out_[out_sent_], unsent(), MSG_NOSIGNAL);
    if (sent < 0 && (errno == EAGAIN || errno == EINTR)) return 0;
    if (sent < 0) throw LinkLost("the connection broke: {}", ErrnoText(errno));
    if (metrics_ != nullptr) metrics_->sent_bytes.Increment(static_cast<double>(sent));
    out_sent_ += sent;
    if (out_sent_ >= unsent()) out_.erase(0, std::exchange(out_sent_, 0));
    return sent;
  }

 private:
  static BIO_METHOD* MakeMethod() {
    BIO_METHOD* method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "duet");
    BIO_meth_set_write_ex(method, [](BIO* bio, const char* data, std::size_t size, std::size_t* written) noexcept {
      static_cast<Transport*>(BIO_get_data(bio))->out_.append(data, size);
      *written = size;
      return 1;
    });
    BIO_meth_set_read_ex(method, [](BIO* bio, char* data, std::size_t size, std::size_t* read) noexcept {
      auto* self = static_cast<Transport*>(BIO_get_data(bio));
      *read = self->Take(data, size);
      BIO_clear_retry_flags(bio);
      if (*read == 0 && self->failure_.empty()) BIO_set_retry_read(bio);
      return *read > 0 ? 1 : 0;
    });
    // NOLINTNEXTLINE(google-runtime-int): OpenSSL's signature.
    const auto control = [](BIO*, int command, long, void*) noexcept { return command == BIO_CTRL_FLUSH ? 1L : 0L; };
    BIO_meth_set_ctrl(method, control);
    return method;
  }

  std::size_t Take(char* data, std::size_t size) {
    if (in_taken_ == in_filled_) Refill();
    size = std::min(size, in_filled_ - in_taken_);
    std::memcpy(data, in_.data() + in_taken_, size);
    in_taken_ += size;
    return size;
  }

  void Refill() {
    if (allowance_ == 0U) {
      failure_ = "it sent too much without a greeting";
      return;
    }
    if (in_filled_ == in_.size()) in_.resize(kLargeReadBuffer);
    const ssize_t received =
        recv(socket(), in_.data(), std::min<std::uint64_t>(in_.size(), allowance_.value_or(in_.size())), 0);
    if (received == 0) failure_ = "the other end closed the connection";
    if (received < 0 && errno != EAGAIN && errno != EINTR) failure_ = "the connection broke: " + ErrnoText(errno);
    in_taken_ = 0;
    in_filled_ = std::max<ssize_t>(received, 0);
    if (allowance_) *allowance_ -= in_filled_;
    if (metrics_ != nullptr && received > 0) metrics_->received_bytes.Increment(static_cast<double>(received));
  }

  Descriptor socket_;
  PeerMetrics* metrics_ = nullptr;
  std::optional<std::uint64_t> allowance_;
  std::string failure_;
  std::string out_;
  std::size_t out_sent_ = 0;
  std::vector<char> in_ = std::vector<char>(kSmallReadBuffer);
  std::size_t in_filled_ = 0;
  std::size_t in_taken_ = 0;
};

Connection::Connection(const TlsSource& tls, Descriptor socket, Role role)
    : role_(role),
      transport_(std::make_unique<Transport>(std::move(socket))),
      ssl_(SSL_new(tls.context().get()), SSL_free) {
  if (!ssl_) throw SystemError("cannot start TLS: {}", TakeOpenSslError());
  BIO* bio = transport_->NewBio();
  SSL_set_bio(ssl_.get(), bio, bio);
  (role == Role::kDialler ? SSL_set_connect_state : SSL_set_accept_state)(ssl_.get());
}

Connection::~Connection() = default;

bool Connection::Handshake() {
  const int result = SSL_do_handshake(ssl_.get());
  if (result != 1 && SSL_get_error(ssl_.get(), result) == SSL_ERROR_SSL && transport_->failure().empty()) {
    const bool has_none = ERR_GET_REASON(ERR_peek_error()) == SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE;
    const auto verdict = SSL_get_verify_result(ssl_.get());
    const std::string reason = TakeOpenSslError();
    Flush();  // The alert.
    if (has_none) throw Refused("it presented no certificate");
    if (verdict != X509_V_OK) throw Refused("its certificate is not valid: {}", X509_verify_cert_error_string(verdict));
    throw LinkLost("TLS failed: {}", reason);
  }
  if (result != 1) ThrowUnlessBlocked(result);
  Flush();
  return result == 1;
}

std::string Connection::OwnFingerprint() const { return FingerprintOf(SSL_get_privatekey(ssl_.get())); }

std::string Connection::PeerFingerprint() const {
  const X509* certificate = SSL_get0_peer_certificate(ssl_.get());
  if (certificate == nullptr) throw LinkLost("the other end presented no key");
  return FingerprintOf(X509_get0_pubkey(certificate));
}

Digest Connection::Exporter(std::string_view label) const {
  Digest value;
  if (SSL_export_keying_material(ssl_.get(), value.data(), value.size(), label.data(), label.size(), nullptr, 0, 0) !=
      1) {
    throw LinkLost("TLS has no exporter: {}", TakeOpenSslError());
  }
  return value;
}

void Connection::LimitReceiving(std::optional<std::uint64_t> bytes) { transport_->LimitReceiving(bytes); }

void Connection::CountTrafficIn(PeerMetrics& metrics) { transport_->CountTrafficIn(metrics); }

void Connection::Write(Bytes bytes) {
  constexpr std::uint64_t kRecordBytes = SSL3_RT_MAX_PLAIN_LENGTH;
  while (!bytes.empty()) {
    if (records_left_ == 0) {
      if (SSL_key_update(ssl_.get(), SSL_KEY_UPDATE_NOT_REQUESTED) != 1)
        throw LinkLost("TLS cannot change its key: {}", TakeOpenSslError());
      records_left_ = kRecordsPerKey;
    }
    std::size_t written = 0;
    if (SSL_write_ex(ssl_.get(), bytes.data(), std::min(bytes.size(), records_left_ * kRecordBytes), &written) != 1)
      throw LinkLost("TLS failed: {}", TakeOpenSslError());
    records_left_ -= DivideRoundingUp(written, kRecordBytes);
    bytes = bytes.subspan(written);
  }
}

std::size_t Connection::Flush() { return transport_->Flush(); }

std::size_t Connection::unsent() const { return transport_->unsent(); }

std::size_t Connection::Read(MutableBytes bytes) {
  std::size_t filled = 0;
  while (filled < bytes.size()) {
    std::size_t read = 0;
    if (SSL_read_ex(ssl_.get(), &bytes[filled], bytes.size() - filled, &read) != 1) {
      ThrowUnlessBlocked(0);
      break;
    }
    filled += read;
  }
  return filled;
}

bool Connection::ReadFrame(std::string& body) {
  return frames_.Read([this](MutableBytes bytes) { return Read(bytes); }, body);
}

pollfd Connection::PollEntry(bool reading) const {
  const int events = (reading ? POLLIN : 0) | (unsent() > 0 ? POLLOUT : 0);
  return {transport_->socket(), static_cast<decltype(pollfd::events)>(events), 0};
}

void Connection::Interrupt() const { shutdown(transport_->socket(), SHUT_RDWR); }

void Connection::ThrowUnlessBlocked(int result) const {
  if (SSL_get_error(ssl_.get(), result) == SSL_ERROR_WANT_READ) return;
  const std::string reason = TakeOpenSslError();
  throw LinkLost("{}", transport_->failure().empty() ? "TLS failed: " + reason : transport_->failure());
}

}  // namespace duet
