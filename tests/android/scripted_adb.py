"""Stands in for adb and a phone, as `adb help` and adb's sources describe them.

The folder $PHONE has `devices`, as `adb devices` lists them; `tmp`, which is /data/local/tmp;
`bin`, with the phone's own programs; and `log`. If $UNPLUG_AT names a command, the phone leaves
there.
"""

import os
import select
import signal
import sys

PHONE = os.environ["PHONE"]
HOME = "/data/local/tmp"


def here(text):
    return text.replace(HOME, PHONE + "/tmp")


def listed():
    with open(PHONE + "/devices") as file:
        return dict(line.rstrip("\n").split("\t") for line in file)


def choose(serial):
    devices = listed()
    if serial and serial not in devices and serial + ":5555" in devices:
        serial += ":5555"
    if serial and serial not in devices:
        sys.exit(f"error: device '{serial}' not found")
    if not serial and len(devices) != 1:
        sys.exit("error: " + ("more than one device/emulator" if devices
                              else "no devices/emulators found"))
    serial = serial or next(iter(devices))
    if devices[serial] != "device":
        sys.exit(f"error: device {devices[serial]}")
    return serial


def act_as_adbd(command, streams, client_lives, ending):
    """The shell gets a session of its own, and it alone gets SIGHUP when the client goes."""
    os.setsid()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    os.chdir("/")
    shell = os.posix_spawn(
        "/bin/sh", ["sh", "-c", command],
        {"PATH": f"{PHONE}/bin:/usr/bin:/bin", "TMPDIR": here(HOME), "HOME": "/",
         "CLWHY_POOL_DIR": here(HOME)},
        setsid=True, setsigdef=[signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGPIPE])
    os.closerange(0, 3)
    for stream in streams:
        os.close(stream)
    while not (ended := os.waitpid(shell, os.WNOHANG))[0]:
        if select.select([client_lives], [], [], 0.005)[0]:
            os.kill(shell, signal.SIGHUP)
            os.waitpid(shell, 0)
            return
    status = os.waitstatus_to_exitcode(ended[1])
    os.write(ending, bytes([128 - status if status < 0 else status]))


def shell(serial, words):
    """Joins the words with spaces and escapes nothing, as ssh does."""
    while words[0] in ("-T", "-n"):
        words.pop(0)
    stdin, stdout, stderr, lives, ending = (os.pipe() for _ in range(5))
    ours = [stdin[1], stdout[0], stderr[0], lives[1], ending[0]]
    theirs = [stdin[0], stdout[1], stderr[1], lives[0], ending[1]]
    is_adbd = not os.fork()
    for end in ours if is_adbd else theirs:
        os.close(end)
    if is_adbd:
        act_as_adbd(here(" ".join(words)), theirs[:3], lives[0], ending[1])
        os._exit(0)
    routes = {0: stdin[1], stdout[0]: 1, stderr[0]: 2}
    while set(routes) - {0}:
        if serial not in listed():
            sys.exit(255)
        for source in select.select(list(routes), [], [], 0.02)[0]:
            if not (data := os.read(source, 4096)):
                if routes.pop(source) == stdin[1]:
                    os.close(stdin[1])
            else:
                try:
                    os.write(routes[source], data)
                except BrokenPipeError:
                    del routes[source]
    sys.exit(os.read(ending[0], 1)[0])


def copy(source, target):
    """Makes a new file that all may read. From Windows, none is executable."""
    if os.path.isdir(target):
        target += "/" + os.path.basename(source)
    try:
        with open(source, "rb") as file:
            data = file.read()
    except OSError as error:
        print(f"adb: error: failed to stat remote object '{source}': {error.strerror}")
        sys.exit(1)
    if os.path.exists(target):
        os.unlink(target)
    with open(target, "wb") as file:
        file.write(data)
    os.chmod(target, 0o644)
    print(f"{source}: 1 file copied.")


def main(words):
    serial = os.environ.get("ANDROID_SERIAL")
    if words[0] == "-s":
        _, serial, *words = words
    command, *words = words
    with open(PHONE + "/log", "a") as log:
        print(serial, command, file=log)
    if command == os.environ.get("UNPLUG_AT"):
        os.truncate(PHONE + "/devices", 0)
    if command == "devices":
        print("* daemon not running; starting now at tcp:5037", file=sys.stderr)
        lines = ["List of devices attached", *map("\t".join, listed().items()), ""]
        print(*lines, sep="\r\n", end="\r\n")  # as adb.exe does
        return
    serial = choose(serial)
    if command == "get-serialno":
        print(serial)
    elif command == "shell":
        shell(serial, words)
    elif command == "push":
        for source in words[:-1]:
            copy(source, here(words[-1]))
    elif command == "pull":
        copy(here(words[0]), words[1])
    else:
        sys.exit(f"adb: unknown command {command}")


main(sys.argv[1:])
