#include "daemon/link/tls.h"

#include <openssl/ssl.h>
#include <openssl/x509.h>

#include "daemon/link/record_cipher.h"
#include "engine/base/bytes.h"
#include "engine/base/errors.h"

namespace duet {
namespace {

void CheckTls(bool succeeded) {
  if (!succeeded) throw SystemError("cannot set up TLS: {}", TakeOpenSslError());
}

std::unique_ptr<X509, decltype(&X509_free)> SelfSigned(EVP_PKEY* key) {
  std::unique_ptr<X509, decltype(&X509_free)> certificate(X509_new(), X509_free);
  X509* raw = certificate.get();
  CheckTls(raw != nullptr);
  X509_NAME* name = X509_get_subject_name(raw);
  CheckTls(X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, AsBytes("duet").data(), -1, -1, 0) == 1 &&
           X509_set_issuer_name(raw, name) == 1 &&
           ASN1_TIME_set_string(X509_getm_notBefore(raw), "20000101000000Z") == 1 &&
           ASN1_TIME_set_string(X509_getm_notAfter(raw), "99991231235959Z") == 1 && X509_set_pubkey(raw, key) == 1 &&
           X509_sign(raw, key, nullptr) > 0);
  return certificate;
}

int TakeAnyCertificate(X509_STORE_CTX* /*chain*/, void* /*data*/) { return 1; }

std::shared_ptr<SSL_CTX> NewLinkContext(const Identity& identity) {
  constexpr int kLargestCertificate = 4096;
  std::shared_ptr<SSL_CTX> owned(SSL_CTX_new_ex(nullptr, BestRecordCipher().properties, TLS_method()), SSL_CTX_free);
  SSL_CTX* context = owned.get();
  CheckTls(context != nullptr);
  CheckTls(SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) == 1 &&
           SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256") == 1 &&
           SSL_CTX_set1_sigalgs_list(context, "ed25519") == 1 && SSL_CTX_set_num_tickets(context, 0) == 1 &&
           SSL_CTX_use_certificate(context, SelfSigned(identity.key()).get()) == 1 &&
           SSL_CTX_use_PrivateKey(context, identity.key()) == 1);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_max_cert_list(context, kLargestCertificate);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  SSL_CTX_set_cert_verify_callback(context, TakeAnyCertificate, nullptr);
  return owned;
}

}  // namespace

void TlsContext::SetIdentities(const Identity& current, const std::optional<Identity>& next) {
  std::shared_ptr<SSL_CTX> context = NewLinkContext(current);
  const Lock lock(mutex_);
  context_.swap(context);
  identities_ = {current};
  if (next) identities_.push_back(*next);
}

std::vector<Identity> TlsContext::identities() const {
  const Lock lock(mutex_);
  return identities_;
}

std::shared_ptr<SSL_CTX> TlsContext::context() const {
  const Lock lock(mutex_);
  return context_;
}

}  // namespace duet
