// The link's TLS settings: version 1.3 only, a key from both ends, no resumption.
//
// A certificate is only a wrapper for its key, so the handshake takes any. It proves that the other end holds that key,
// and the caller then compares the key's fingerprint with the pinned ones before it sends or believes anything.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/link/identity.h"
#include "engine/base/mutex.h"

struct ssl_ctx_st;

namespace duet {

// The settings for a port's next connection, which may differ from those of its last. Thread-safe.
class TlsSource {
 public:
  virtual ~TlsSource() = default;
  virtual std::shared_ptr<ssl_ctx_st> context() const = 0;
};

class TlsContext final : public TlsSource {
 public:
  explicit TlsContext(const Identity& identity) { SetIdentities(identity, std::nullopt); }

  // New connections present `current`. Peers are shown that this side holds `next` too.
  void SetIdentities(const Identity& current, const std::optional<Identity>& next);

  // The current one first.
  std::vector<Identity> identities() const;
  std::string fingerprint() const { return identities().front().fingerprint(); }
  std::shared_ptr<ssl_ctx_st> context() const override;

 private:
  mutable Mutex mutex_;
  std::vector<Identity> identities_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<ssl_ctx_st> context_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace duet
