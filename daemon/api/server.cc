#include "daemon/api/server.h"

#include <grp.h>
#include <grpc/grpc.h>
#include <grpc/support/log.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <vector>

#include "daemon/api/gateway.h"

namespace duet {
namespace {

// Clients and peers can make these libraries complain.
void LogForLibrary(std::string_view library, std::string_view message) {
  static auto* const kThrottle = new LogThrottle();
  kThrottle->Write(Severity::kWarning, fmt::format("{}: {}", library, message));
}

gid_t GroupId(const std::string& name) {
  group entry{};
  group* found = nullptr;
  std::vector<char> buffer(kMiB);
  getgrnam_r(name.c_str(), &entry, buffer.data(), buffer.size(), &found);
  if (found == nullptr) throw BadInput("api.group: there is no group '{}'", name);
  return entry.gr_gid;
}

struct Account {
  std::string name;
  std::optional<std::vector<gid_t>> groups;  // Missing if they cannot be found.
};

// This process's own user has the groups that the process has.
Account AccountOf(uid_t user) {
  passwd entry{};
  passwd* found = nullptr;
  std::vector<char> buffer(kMiB);
  getpwuid_r(user, &entry, buffer.data(), buffer.size(), &found);
  Account account{found != nullptr ? entry.pw_name : std::to_string(user)};
  constexpr int kMostGroups = 65536;
  std::vector<gid_t> groups(kMostGroups + 1, getegid());
  int count = kMostGroups;
  if (user == geteuid()) {
    count = 1 + std::max(getgroups(count, &groups[1]), 0);
  } else if (found == nullptr || getgrouplist(entry.pw_name, entry.pw_gid, groups.data(), &count) < 0) {
    return account;
  }
  account.groups.emplace(groups.begin(), groups.begin() + count);
  return account;
}

// Only a member may give a file to a group. When root runs the check, the daemon's user is taken to be the owner of the
// state folder, and to have the groups that the system lists for it.
void CheckIsInGroup(const std::string& name, const Path& state_dir) {
  const gid_t wanted = GroupId(name);
  uid_t user = geteuid();
  if (struct stat folder{}; user == 0 && stat(state_dir.c_str(), &folder) == 0) user = folder.st_uid;
  if (user == 0) return;
  const Account account = AccountOf(user);
  if (!account.groups || std::ranges::count(*account.groups, wanted) > 0) return;
  throw BadInput("api.group: the user {} is not in the group '{}', and so cannot give it the socket", account.name,
                 name);
}

void SetAccess(const ApiConfig& config) {
  const char* path = config.socket.c_str();
  if ((!config.group.empty() && chown(path, -1, GroupId(config.group)) != 0) || chmod(path, config.mode) != 0) {
    throw SystemError("cannot set who may use {}: {}", path, ErrnoText(errno));
  }
}

}  // namespace

void CheckApiConfig(const ApiConfig& config, const Path& state_dir) {
  if (!config.group.empty()) CheckIsInGroup(config.group, state_dir);
  const Path folder = config.socket.parent_path();
  if (folder != state_dir && !std::filesystem::is_directory(folder))
    throw BadInput("api.socket: there is no folder {}", folder.string());
  if (config.listen) static_cast<void>(ClientTls(config));
}

struct ApiServer::Parts {
  Descriptor lock;  // gRPC would take over a socket that another daemon is serving.
  std::optional<ClientServer> local;
  std::optional<Gateway> gateway;
};

ApiServer::ApiServer(const Config& config, Node& node) : parts_(std::make_unique<Parts>()) {
  gpr_set_log_function([](gpr_log_func_args* event) { LogForLibrary("gRPC", event->message); });
  google::protobuf::SetLogHandler([](google::protobuf::LogLevel /*level*/, const char* /*file*/, int /*line*/,
                                     const std::string& message) { LogForLibrary("protobuf", message); });
  grpc_init();  // Never undone: gRPC's own clean-up can wait ten seconds for an idle poller.
  const std::string path = config.api.socket.string();
  parts_->lock = LockFile(path + ".lock", "the socket " + path);
  parts_->local.emplace(node, std::string(kLocalClient), config.limits.uploads, path);
  SetAccess(config.api);
  if (config.api.listen) parts_->gateway.emplace(config, node);
}

ApiServer::~ApiServer() { parts_->local->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(2)); }

// Without api.listen, an open port stays open until a restart, and lets nobody in.
void ApiServer::Reload(const Config& config, const std::function<void()>& reload_node) {
  std::optional<ClientTls> tls;
  if (config.api.listen) tls.emplace(config.api);
  reload_node();
  parts_->local->SetUploadLimit(config.limits.uploads);
  if (parts_->gateway) parts_->gateway->Reload(config, std::move(tls));
}

void ApiServer::FollowCertificates() {
  if (parts_->gateway) parts_->gateway->FollowFiles();
}

void ApiServer::BeginShutdown() {
  parts_->local->BeginShutdown();
  if (parts_->gateway) parts_->gateway->BeginShutdown();
}

}  // namespace duet
