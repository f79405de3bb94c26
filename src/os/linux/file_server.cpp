#include "os/file_server.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "os/thread.hpp"

namespace clwhy::os {
namespace {

constexpr size_t key_size = sizeof(FileKey) - 1;

struct Server {
  int socket;
  Path path;
  FileKey key;
};

// An abstract address is reached from inside a chroot too, and vanishes with its socket.
File socket_for(const char* path, decltype(&connect) bind_or_connect) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const char* slash = strrchr(path, '/');
  snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%.100s", slash ? slash + 1 : path);
  File end(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  const auto* at = reinterpret_cast<const sockaddr*>(&address);
  return bind_or_connect(end.descriptor(), at, sizeof address) == 0 ? std::move(end) : File();
}

// A message with room for one descriptor.
struct Parcel {
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  char byte = 0;
  iovec data{&byte, 1};
  msghdr message{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
};

void* answer_requests(void* argument) {
  const Server& server = *static_cast<Server*>(argument);
  for (;;) {
    FileKey given;
    sockaddr_un sender;
    socklen_t sender_size = sizeof sender;
    const ssize_t size = recvfrom(server.socket, given, sizeof given, 0,
                                  reinterpret_cast<sockaddr*>(&sender), &sender_size);
    if (size < 0 && errno != EINTR) return nullptr;
    if (size != key_size) continue;
    int difference = 0;  // takes the same time for every wrong key
    for (size_t i = 0; i < key_size; i++) difference |= given[i] ^ server.key[i];
    const File file = difference ? File() : File::open(server.path, File::Mode::update);
    const int descriptor = file.descriptor();
    Parcel parcel;
    cmsghdr* rights = CMSG_FIRSTHDR(&parcel.message);
    rights->cmsg_len = CMSG_LEN(sizeof descriptor);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
    if (!file) parcel.message.msg_controllen = 0;
    parcel.message.msg_name = &sender;
    parcel.message.msg_namelen = sender_size;
    sendmsg(server.socket, &parcel.message, MSG_DONTWAIT | MSG_NOSIGNAL);
  }
}

}  // namespace

bool make_key(FileKey& key) {
  if (read_front("/dev/urandom", key).size() != key_size) return false;
  for (char& letter : std::span(key, key_size)) letter = static_cast<char>('a' + (letter & 15));
  return true;
}

bool serve_file(const char* path, const char* key) {
  static constinit Server* latest = nullptr;
  if (!latest || strcmp(latest->path, path) != 0) {
    File end = socket_for(path, bind);
    if (!end || !(latest = static_cast<Server*>(malloc(sizeof(Server))))) return false;
    latest->socket = end.release();
    snprintf(latest->path, sizeof latest->path, "%s", path);
    snprintf(latest->key, sizeof latest->key, "%s", key);
  }
  return start_thread(answer_requests, latest);
}

File request_file(const char* path, const char* key) {
  const File end = socket_for(path, connect);
  const sockaddr any_name{.sa_family = AF_UNIX};
  if (!end || bind(end.descriptor(), &any_name, sizeof any_name.sa_family) != 0) return File();
  const timeval patience{2, 0};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(end.descriptor(), SOL_SOCKET, option, &patience, sizeof patience);
  // A request is lost if the server moves to another process while it has it.
  for (int left = 10; left && send(end.descriptor(), key, strlen(key), MSG_NOSIGNAL) > 0; left--) {
    Parcel parcel;
    if (recvmsg(end.descriptor(), &parcel.message, MSG_CMSG_CLOEXEC) < 0) continue;
    const cmsghdr* rights = CMSG_FIRSTHDR(&parcel.message);
    int descriptor = -1;
    if (rights) memcpy(&descriptor, CMSG_DATA(rights), sizeof descriptor);
    File file(descriptor);
    struct stat status {};
    if (fstat(file.descriptor(), &status) == 0 && status.st_uid == 0) return file;
    break;
  }
  return File();
}

}  // namespace clwhy::os
