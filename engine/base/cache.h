// Values by name, up to a size in bytes; the least recently used leave first. Not thread-safe.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <utility>

namespace duet {

template <typename T>
class Cache {
 public:
  explicit Cache(std::uint64_t capacity) : capacity_(capacity) {}

  // Null if absent.
  std::shared_ptr<const T> Find(const std::string& name) {
    const auto found = by_name_.find(name);
    if (found == by_name_.end()) return nullptr;
    by_use_.splice(by_use_.begin(), by_use_, found->second);
    return found->second->value;
  }

  // It replaces one of that name. The newest, and any that are in use, stay even past the capacity, so that their users
  // share them.
  void Insert(const std::string& name, const std::shared_ptr<const T>& value, std::uint64_t bytes) {
    Erase(name);
    by_name_[name] = by_use_.insert(by_use_.begin(), {name, value, bytes});
    bytes_ += bytes;
    TrimTo(capacity_);
  }

  // Drops values that nobody else holds, until it has at most that many bytes. Returns how many it has.
  std::uint64_t TrimTo(std::uint64_t most) {
    for (auto next = by_use_.end(); bytes_ > most && next != by_use_.begin();) {
      const auto entry = std::prev(next);
      if (entry->value.use_count() > 1) {
        next = entry;
      } else {
        Erase(entry->name);
      }
    }
    return bytes_;
  }

  void Erase(const std::string& name) {
    const auto entry = by_name_.extract(name);
    if (entry.empty()) return;
    bytes_ -= entry.mapped()->bytes;
    by_use_.erase(entry.mapped());
  }

 private:
  struct Entry {
    std::string name;
    std::shared_ptr<const T> value;
    std::uint64_t bytes;
  };

  std::uint64_t capacity_;
  std::uint64_t bytes_ = 0;
  std::list<Entry> by_use_;
  std::map<std::string, typename std::list<Entry>::iterator> by_name_;
};

}  // namespace duet
