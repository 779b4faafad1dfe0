#include "capture/preload/handover.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <span>
#include <string_view>

#include "capture/preload/connection.hpp"
#include "capture/preload/held_file.hpp"
#include "capture/preload/libc.hpp"

namespace pm4::preload {
namespace {

constexpr std::string_view kPreload = "LD_PRELOAD";
/// The last entry of an environment that has additions.
constexpr std::string_view kAdditionsMark = "PM4_CAPTURE_ADDED=1";
/// Enough for a library's name under /proc, or for a variable's name.
constexpr std::size_t kShortText = 32;

std::span<char* const> entries_of(char* const* environment) {
  std::size_t count = 0;
  while (environment != nullptr && environment[count] != nullptr) ++count;
  return {environment, count};
}

/// Unlike getenv(), the dynamic linker takes the last entry of a name.
std::string_view preloads_in(char* const* environment) {
  std::string_view list;
  for (const char* const entry : entries_of(environment)) {
    if (const char* const value = value_in(entry, kPreload)) list = value;
  }
  return list;
}

std::size_t most_entries(char* const* environment, const CaptureControl& control) {
  return entries_of(environment).size() + control.variables.size() + 4;
}

/// An entry for LD_PRELOAD that is being put together, in memory that is large enough.
class PreloadList {
 public:
  explicit PreloadList(char* room) : start_(room), end_(room + kPreload.copy(room, kPreload.size())) {
    *end_ = '\0';
  }

  /// Returns the name, now with a terminator.
  const char* add(std::string_view name) {
    *end_ = is_empty() ? '=' : ':';
    char* const place = end_ + 1;
    end_ = place + name.copy(place, name.size());
    *end_ = '\0';
    return place;
  }
  void remove_last(std::string_view name) { *(end_ -= name.size() + 1) = '\0'; }

  bool is_empty() const { return end_ == start_ + kPreload.size(); }
  char* entry() const { return start_; }
  std::string_view names() const { return is_empty() ? "" : start_ + kPreload.size() + 1; }
  char* past_end() const { return end_ + 1; }

 private:
  char* start_;
  char* end_;
};

std::array<char, kShortText> name_by_descriptor(const HeldFile& library) {
  std::array<char, kShortText> name{};
  std::snprintf(name.data(), name.size(), "/proc/self/fd/%d", library.descriptor);
  return name;
}

/// What a list that was given has of our libraries.
struct Found {
  std::size_t working = 0;  ///< How many of them it names, under any name.
  bool has_dead_name = false;
};

/// Copies the names of other libraries to `others`.
Found sort_preloads(std::string_view given, const CaptureControl& control, PreloadList& others) {
  Found found;
  std::array<bool, std::tuple_size_v<decltype(control.libraries)>> works{};
  while (!given.empty()) {
    const std::string_view name = given.substr(0, given.find_first_of(": "));
    given.remove_prefix(std::min(name.size() + 1, given.size()));
    if (name.empty()) continue;
    const char* const path = others.add(name);
    const auto identity = name.starts_with('/') ? FileIdentity::of(path) : std::nullopt;
    for (std::size_t i = 0; i < works.size(); ++i) {
      const HeldFile& library = control.libraries[i];
      const bool is_own_name = name == library.path.c_str();
      const bool is_alive = is_own_name ? is_visible(library) : identity == library.identity;
      if (library.descriptor < 0 || !(is_alive || is_own_name || name == name_by_descriptor(library).data()))
        continue;
      works[i] |= is_alive;
      found.has_dead_name |= !is_alive;
      others.remove_last(name);
      break;
    }
  }
  found.working = static_cast<std::size_t>(std::ranges::count(works, true));
  return found;
}

bool add_library(const HeldFile& library, PreloadList& list) {
  const auto alias = name_by_descriptor(library);
  const char* const name = is_visible(library) ? library.path.c_str() : alias.data();
  if (FileIdentity::of(name) != library.identity) return false;
  list.add(name);
  return true;
}

/// In another root, libc may be too old for the library, which would keep any program from starting. So it is
/// tried on that root's shell.
bool suits_libc(const Connection& connection, char* preload, char* const* environment) {
  if (FileIdentity::of(connection.libc_path) == connection.libc) return true;
  std::array<const char*, 3> variables{preload};
  for (const char* const entry : entries_of(environment)) {
    if (value_in(entry, "LD_LIBRARY_PATH") != nullptr) variables[1] = entry;
  }
  const std::array<const char*, 4> words{"sh", "-c", ":"};
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);  // A handler of the program's might reap the shell.
  pid_t shell = 0;
  int status = 0;
  if (next::posix_spawn(&shell, "/bin/sh", nullptr, nullptr, const_cast<char**>(words.data()),
                        const_cast<char**>(variables.data())) == 0) {
    waitpid(shell, &status, 0);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return status == 0;
}

bool is_lacking(const char* entry, char* const* environment) {
  const char* const equals = std::strchr(entry, '=');
  return equals != nullptr && find_variable(environment, {entry, equals}) == nullptr &&
         makes_sense(equals + 1);
}

bool is_of_another_run(char* const* environment, const CaptureControl& control) {
  const char* const given = find_variable(environment, CaptureControl::kVariable);
  return given != nullptr && std::ranges::none_of(control.variables, [&](const SharedText& entry) {
           const char* const ours = value_in(entry.c_str(), CaptureControl::kVariable);
           return ours != nullptr && std::strcmp(ours, given) == 0;
         });
}

Handover prepare(const Connection& connection, char* const* environment, void* room) {
  CaptureControl& control = *connection.control;
  if (is_of_another_run(environment, control)) return {environment};
  const bool has_block = hold_on(connection.block) || is_visible(connection.block);
  for (const HeldFile& library : control.libraries) hold_on(library);
  hold_on(control.shim);

  char** const entries = static_cast<char**>(room);
  PreloadList others{reinterpret_cast<char*>(entries + most_entries(environment, control))};
  const Found found = sort_preloads(preloads_in(environment), control, others);
  PreloadList all{others.past_end()};
  const bool can_load =
      add_library(control.libraries[0], all) && suits_libc(connection, all.entry(), environment);
  if (!has_block || !can_load) control.lost_process = true;
  const std::size_t wanted =
      can_load && control.libraries[1].descriptor >= 0 && add_library(control.libraries[1], all) ? 2 : 1;
  if (!others.is_empty()) all.add(others.names());

  const auto lacks = [&](const SharedText& entry) { return is_lacking(entry.c_str(), environment); };
  const bool must_clean = found.has_dead_name || (!can_load && found.working > 0);
  const bool must_add =
      can_load && (must_clean || found.working < wanted || std::ranges::any_of(control.variables, lacks));
  if (!must_clean && !must_add) return {environment};

  char** end = entries;
  for (char* const entry : entries_of(environment)) {
    if (entry != kAdditionsMark && !(must_clean && value_in(entry, kPreload) != nullptr)) *end++ = entry;
  }
  char** const changes = end;
  if (must_clean && !others.is_empty()) *end++ = others.entry();
  if (must_add) {
    for (SharedText& entry : control.variables) {
      if (lacks(entry)) *end++ = entry.bytes.data();
    }
    *end++ = all.entry();
    *end++ = const_cast<char*>(kAdditionsMark.data());
  }
  *end = nullptr;
  return {entries, changes};
}

}  // namespace

std::size_t handover_size(char* const* environment) {
  const Connection* const connection = Connection::get();
  if (connection == nullptr) return 1;
  std::size_t size = most_entries(environment, *connection->control) * sizeof(char*) +
                     2 * (preloads_in(environment).size() + kShortText);
  for (const HeldFile& library : connection->control->libraries) {
    size += std::strlen(library.path.c_str()) + kShortText;
  }
  return size;
}

Handover prepare_handover(char* const* environment, void* room) {
  const Connection* const connection = Connection::get();
  if (connection == nullptr) return {environment};
  const int error = errno;
  const Handover handover = prepare(*connection, environment, room);
  errno = error;
  return handover;
}

void hide_additions(const CaptureControl& control) {
  std::size_t count = entries_of(environ).size();
  if (count < 2 || environ[count - 1] != kAdditionsMark || value_in(environ[count - 2], kPreload) == nullptr)
    return;
  const auto is_ours = [&](std::string_view entry) {
    return std::ranges::any_of(control.variables,
                               [&](const SharedText& ours) { return entry == ours.c_str(); });
  };
  count -= 2;
  while (count > 0 && is_ours(environ[count - 1])) --count;
  environ[count] = nullptr;
}

}  // namespace pm4::preload
