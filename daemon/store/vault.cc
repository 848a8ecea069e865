#include "daemon/store/vault.h"

#include <openssl/evp.h>
#include <sodium.h>

#include <algorithm>
#include <array>
#include <memory>

#include "engine/base/errors.h"
#include "engine/crypto/random.h"

namespace duet {
namespace {

// The file is this line, which holds its format's version, and then 32 bytes.
constexpr std::string_view kKeyHeader = "duet storage key 1\n";
constexpr std::size_t kNonceSize = crypto_aead_xchacha20poly1305_ietf_NPUBBYTES;
constexpr std::size_t kTagSize = crypto_aead_xchacha20poly1305_ietf_ABYTES;
static_assert(Vault::kOverhead == kNonceSize + kTagSize);

Secret<Digest> ReadMasterKey(const Path& path) {
  std::string bytes = ReadFile(path, kMiB);
  SecretArray<Digest> key(1);
  const bool valid = bytes.starts_with(kKeyHeader) && bytes.size() == kKeyHeader.size() + sizeof(Digest);
  if (valid) std::ranges::copy(AsBytes(bytes).subspan(kKeyHeader.size()), key[0].begin());
  Wipe(bytes.data(), bytes.size());
  if (!valid)
    throw SystemError(
        "{} is not a storage key of format 1: it is damaged, from a newer release, or not one that duetd made",
        path.string());
  return Secret(key[0]);
}

SystemError Damaged(std::string_view context) {
  return SystemError("the stored {} cannot be decrypted: it is damaged", context);
}

// OpenSSL's ChaCha20-Poly1305 is over twice as fast as libsodium's. XChaCha is that cipher under a key that is made
// from the first 16 bytes of the nonce.
class XChaCha {
 public:
  enum Direction : std::uint8_t { kOpen = 0, kSeal = 1 };

  XChaCha(Direction direction, const Digest& seal_key, Bytes long_nonce, std::string_view context) {
    SecretArray<std::uint8_t> key(crypto_core_hchacha20_OUTPUTBYTES);
    crypto_core_hchacha20(key.data(), long_nonce.data(), seal_key.data(), nullptr);
    std::array<std::uint8_t, 12> nonce{};
    std::copy_n(&long_nonce[crypto_core_hchacha20_INPUTBYTES], 8, &nonce[4]);
    static const EVP_CIPHER* const kCipher = EVP_CIPHER_fetch(nullptr, "ChaCha20-Poly1305", nullptr);
    Require(cipher_ && EVP_CipherInit_ex2(cipher_.get(), kCipher, key.data(), nonce.data(), direction, nullptr) == 1);
    Update(AsBytes(context), nullptr);
  }

  // OpenSSL counts bytes in an int.
  void Update(Bytes in, std::uint8_t* out) {
    for (std::size_t done = 0; done < in.size(); done += kGiB) {
      int written = 0;
      Require(EVP_CipherUpdate(cipher_.get(), out != nullptr ? out + done : nullptr, &written, &in[done],
                               static_cast<int>(std::min<std::size_t>(kGiB, in.size() - done))) == 1);
    }
  }

  void FinishSealing(MutableBytes tag) {
    int written = 0;
    Require(EVP_CipherFinal_ex(cipher_.get(), tag.data(), &written) == 1 &&
            EVP_CIPHER_CTX_ctrl(cipher_.get(), EVP_CTRL_AEAD_GET_TAG, kTagSize, tag.data()) == 1);
  }

  // Returns whether the tag is right.
  bool FinishOpening(Bytes sealed_tag) {
    std::array<std::uint8_t, kTagSize> tag{};
    std::ranges::copy(sealed_tag, tag.begin());
    Require(EVP_CIPHER_CTX_ctrl(cipher_.get(), EVP_CTRL_AEAD_SET_TAG, kTagSize, tag.data()) == 1);
    int written = 0;
    return EVP_CipherFinal_ex(cipher_.get(), tag.data(), &written) == 1;
  }

 private:
  static void Require(bool worked) {
    if (!worked) throw InternalError("OpenSSL cannot run ChaCha20-Poly1305");
  }

  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> cipher_{EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free};
};

}  // namespace

void Vault::CreateKeyFile(const Path& path) {
  SecretBytes bytes(kKeyHeader.size() + sizeof(Digest));
  FillRandom(bytes);
  std::ranges::copy(kKeyHeader, bytes.begin());
  WriteFileAtomically(path, AsText(bytes), kPrivateFile);
}

Vault::Vault(const Path& key_file) : Vault(ReadMasterKey(key_file)) {}

Vault::Vault(const Secret<Digest>& master)
    : seal_key_(Hasher("duet seal key", *master).Finish()), hash_key_(Hasher("duet hash key", *master).Finish()) {}

std::vector<std::uint8_t> Vault::Seal(Bytes plain, std::string_view context) const {
  std::vector<std::uint8_t> sealed(plain.size() + kOverhead);
  FillRandom(std::span(sealed).first(kNonceSize));
  XChaCha cipher(XChaCha::kSeal, *seal_key_, sealed, context);
  cipher.Update(plain, &sealed[kNonceSize]);
  cipher.FinishSealing(std::span(sealed).last(kTagSize));
  return sealed;
}

SecretBytes Vault::Open(Bytes sealed, std::string_view context) const {
  SecretBytes plain(std::max(sealed.size(), kOverhead) - kOverhead);
  OpenInto(sealed, context, plain);
  return plain;
}

void Vault::OpenInto(Bytes sealed, std::string_view context, MutableBytes plain) const {
  if (sealed.size() != plain.size() + kOverhead) throw Damaged(context);
  XChaCha cipher(XChaCha::kOpen, *seal_key_, sealed, context);
  cipher.Update(sealed.subspan(kNonceSize, plain.size()), plain.data());
  if (!cipher.FinishOpening(sealed.last(kTagSize))) throw Damaged(context);
}

// The tag alone, as RFC 8439 §2.8 makes it.
void Vault::Verify(Bytes sealed, std::string_view context) const {
  if (sealed.size() < kOverhead) throw Damaged(context);
  SecretArray<std::uint8_t> key(crypto_onetimeauth_KEYBYTES);
  crypto_stream_xchacha20(key.data(), key.size(), sealed.data(), seal_key_->data());
  static EVP_MAC* const kMac = EVP_MAC_fetch(nullptr, "Poly1305", nullptr);
  const std::unique_ptr<EVP_MAC_CTX, void (*)(EVP_MAC_CTX*)> mac(EVP_MAC_CTX_new(kMac), EVP_MAC_CTX_free);
  std::array<std::uint8_t, kTagSize> tag{};
  const auto add_padded = [&](Bytes bytes) {
    return EVP_MAC_update(mac.get(), bytes.data(), bytes.size()) == 1 &&
           EVP_MAC_update(mac.get(), tag.data(), (0 - bytes.size()) % kTagSize) == 1;
  };
  const std::array<std::uint64_t, 2> sizes = {context.size(), sealed.size() - kOverhead};
  std::size_t written = 0;
  if (!mac || EVP_MAC_init(mac.get(), key.data(), key.size(), nullptr) != 1 || !add_padded(AsBytes(context)) ||
      !add_padded(sealed.subspan(kNonceSize, sizes[1])) || !add_padded(AsBytes(sizes)) ||
      EVP_MAC_final(mac.get(), tag.data(), &written, tag.size()) != 1) {
    throw InternalError("OpenSSL cannot run Poly1305");
  }
  if (crypto_verify_16(tag.data(), sealed.last(kTagSize).data()) != 0) throw Damaged(context);
}

}  // namespace duet
